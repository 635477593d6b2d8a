"""What is settled about the process before any library is loaded."""

import gc
import os
import sys


def tune_process() -> None:
    # Unclump shares out its own work; a second pool of threads inside NumPy only slows it.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports and results make millions of small objects but few cycles; looking for them takes a tenth of a count.
    gc.set_threshold(200_000)


def has_display() -> bool:
    """Qt aborts without one."""
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")))
