from .api import count, evaluate, load_examples, train, untrained_model
from .batch import count_files
from .detections import Detections
from .dots import Dots, Example
from .errors import Cancelled, UnclumpError
from .image import Image
from .io.dots import read_dots
from .io.images import open_image
from .io.models import load_model, save_model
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
    "Model",
    "UnclumpError",
    "count",
    "count_files",
    "evaluate",
    "load_examples",
    "load_model",
    "open_image",
    "read_dots",
    "save_model",
    "train",
    "untrained_model",
    "write_overlay",
]
