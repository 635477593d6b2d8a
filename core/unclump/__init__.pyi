from .api import count, evaluate, match, matcher_for, train, untrained_model
from .data.detections import Detections
from .data.dots import Dots, Example
from .engines.contours.matcher import Matcher
from .engines.contours.template import Template
from .engines.regions.camera import Camera
from .engines.regions.model import Model
from .errors import Cancelled, UnclumpError
from .images.image import Image
from .images.readers import open_frames, open_image
from .images.reading import Reading
from .io.annotations.dots import read_areas, read_dots
from .io.annotations.sidecars import load_examples
from .io.exports.overlay import write_overlay
from .io.inspection import inspect
from .io.stored.model import load_model, save_model
from .io.templates import read_template, read_templates, write_template
from .measuring.report import Measurements, measure
from .measuring.rules import Rules
from .pipeline.batch import count_files, match_files
from .project.running import run_project

__version__: str
__all__ = [
    "Camera",
    "Cancelled",
    "Detections",
    "Dots",
    "Example",
    "Image",
    "Matcher",
    "Measurements",
    "Model",
    "Reading",
    "Rules",
    "Template",
    "UnclumpError",
    "count",
    "count_files",
    "evaluate",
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
