from .api.batches import count_files, match_files
from .api.counting import count, untrained_model
from .api.matching import match, matcher_for
from .api.reporting import export, measure, write_overlay
from .api.scoring import evaluate
from .api.training import train
from .data.detections import Detections, Placements
from .data.dots import Dots
from .data.outlines import Outlines
from .engines.base import Detector
from .engines.contours.matcher import Matcher
from .engines.contours.template import Template
from .engines.regions.camera import Camera
from .engines.regions.model import Model
from .errors import Cancelled, UnclumpError
from .evaluation import Score
from .examples import Example
from .images.image import Image
from .images.opening import open_frames, open_image
from .images.reading import Reading
from .io.annotations.dots import read_areas, read_dots
from .io.annotations.examples import load_examples
from .io.exports.results import Row
from .io.inspection import inspect
from .io.stored.model import load_model, save_model
from .io.templates import read_template, read_templates, write_template
from .measuring.measurements import Measurements
from .measuring.rules import Rules
from .project.running import run_project

__version__: str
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
