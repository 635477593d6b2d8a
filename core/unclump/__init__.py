"""Find, count and outline objects that touch and overlap.

    import unclump

    model = unclump.train(unclump.load_examples("dotted", dots="dots"))
    found = unclump.count("new.tif", model)
    print(len(found), found.centres)
    copies = unclump.match("bin.png", "clip.json")

Each name is imported when it is first used, so importing the package costs nothing.
"""

from unclump.version import __version__ as __version__
lazy from unclump.api.batches import count_files, match_files
lazy from unclump.api.counting import count, untrained_model
lazy from unclump.api.matching import match, matcher_for
lazy from unclump.api.reporting import export, measure, write_overlay
lazy from unclump.api.scoring import evaluate
lazy from unclump.api.training import train
lazy from unclump.data.detections import Detections, Placements
lazy from unclump.data.dots import Dots
lazy from unclump.data.outlines import Outlines
lazy from unclump.engines.base import Detector
lazy from unclump.engines.contours.matcher import Matcher
lazy from unclump.engines.contours.template import Template
lazy from unclump.engines.regions.camera import Camera
lazy from unclump.engines.regions.model import Model
lazy from unclump.errors import Cancelled, UnclumpError
lazy from unclump.evaluation import Score
lazy from unclump.examples import Example
lazy from unclump.images.image import Image
lazy from unclump.images.opening import open_frames, open_image
lazy from unclump.images.reading import Reading
lazy from unclump.io.annotations.dots import read_areas, read_dots
lazy from unclump.io.annotations.examples import load_examples
lazy from unclump.io.exports.results import Row
lazy from unclump.io.inspection import inspect
lazy from unclump.io.stored.model import load_model, save_model
lazy from unclump.io.templates import read_template, read_templates, write_template
lazy from unclump.measuring.measurements import Measurements
lazy from unclump.measuring.rules import Rules
lazy from unclump.project.running import run_project

__all__ = [
    "Camera",
    "Cancelled",
    "Detections",
    "Detector",
    "Dots",
    "Example",
    "Image",
    "Matcher",
    "Measurements",
    "Model",
    "Outlines",
    "Placements",
    "Reading",
    "Row",
    "Rules",
    "Score",
    "Template",
    "UnclumpError",
    "count",
    "count_files",
    "evaluate",
    "export",
    "inspect",
    "load_examples",
    "load_model",
    "match",
    "match_files",
    "matcher_for",
    "measure",
    "open_frames",
    "open_image",
    "read_areas",
    "read_dots",
    "read_template",
    "read_templates",
    "run_project",
    "save_model",
    "train",
    "untrained_model",
    "write_overlay",
    "write_template",
]
