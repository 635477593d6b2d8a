from .api import count, evaluate, match, matcher_for, train, untrained_model
from .batch import count_files, match_files
from .contours.matcher import Matcher
from .contours.template import Template
from .detections import Detections
from .dots import Dots, Example
from .errors import Cancelled, UnclumpError
from .image import Image
from .io.companions import load_examples
from .io.dots import read_areas, read_dots
from .io.images import open_frames, open_image
from .io.inspection import inspect
from .io.models import load_model, save_model
from .io.overlay import write_overlay
from .io.templates import read_template, read_templates, write_template
from .measuring.report import Measurements, measure
from .measuring.rules import Rules
from .project.running import run_project
from .reading import Reading
from .regions.camera import Camera
from .regions.model import Model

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
