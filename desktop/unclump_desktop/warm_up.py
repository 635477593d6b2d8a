"""Getting the engines ready while the user chooses images."""

import gc
import threading
from importlib import import_module

import numpy as np

import unclump
from unclump.data.geometry import DIRECTIONS
from unclump.evaluation import match
from unclump.progress import on_compiling


def _warm_up() -> None:
    """Load the kernels or, on the very first start, compile them."""
    on_compiling.append(compiling.set)
    y, x = np.mgrid[:96, :96] % 48 - 24
    discs = unclump.Image.from_array(np.where(np.hypot(x, y) < 12, 200, 40).astype(np.uint8))
    unclump.measure(discs, unclump.count(discs, diameter=24))
    import_module("unclump.project.detectors")
    match(DIRECTIONS, DIRECTIONS, 1.0)
    for module in ("unclump.project.running", "unclump.api.matching", "unclump.engines.regions.training", "pyqtgraph"):
        import_module(module)
    unclump.match(discs, unclump.Template(24 + 12 * DIRECTIONS, discs))
    gc.freeze()  # the libraries' objects need never be searched for garbage


compiling = threading.Event()
warming = threading.Thread(target=_warm_up, daemon=True)
