"""Find, count and outline objects that touch and overlap.

    import unclump

    model = unclump.train(unclump.load_examples("dotted", dots="dots"))
    found = unclump.count("new.tif", model)
    print(len(found), found.centres)

Each name is imported when it is first used, so importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

if TYPE_CHECKING:
    from unclump.api import count, evaluate, load_examples, train, untrained_model
    from unclump.batch import count_files
    from unclump.detections import Detections
    from unclump.dots import Dots, Example
    from unclump.errors import Cancelled, UnclumpError
    from unclump.image import Image
    from unclump.io.dots import read_dots
    from unclump.io.images import open_image
    from unclump.io.models import load_model, save_model
    from unclump.io.results import write_overlay
    from unclump.regions.camera import Camera
    from unclump.regions.model import Model

__all__ = [
    "Camera", "Cancelled", "Detections", "Dots", "Example", "Image", "Model", "UnclumpError", "count", "count_files",
    "evaluate", "load_examples", "load_model", "open_image", "read_dots", "save_model", "train", "untrained_model",
    "write_overlay",
]  # fmt: skip
_HOMES = ("errors", "api", "batch", "io.models", "io.results")


def __getattr__(name: str) -> object:
    if name in __all__:
        for home in _HOMES:
            if hasattr(module := import_module(f"unclump.{home}"), name):
                return getattr(module, name)
    raise AttributeError(f"module 'unclump' has no attribute {name!r}")
