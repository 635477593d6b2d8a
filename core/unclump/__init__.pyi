from .api import count, evaluate, load_examples, match, matcher_for, train, untrained_model
from .batch import count_files, match_files
from .contours.matcher import Matcher
from .contours.template import Template
from .detections import Detections
from .dots import Dots, Example
from .errors import Cancelled, UnclumpError
from .image import Image
from .io.dots import read_dots
from .io.images import open_image
from .io.models import load_model, save_model
from .io.outlines import read_template, write_template
from .io.results import write_overlay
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
    "Model",
    "Template",
    "UnclumpError",
    "count",
    "count_files",
    "evaluate",
    "load_examples",
    "load_model",
    "match",
    "match_files",
    "matcher_for",
    "open_image",
    "read_dots",
    "read_template",
    "save_model",
    "train",
    "untrained_model",
    "write_overlay",
    "write_template",
]
