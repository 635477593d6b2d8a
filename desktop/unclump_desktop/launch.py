"""Starting the window, and getting the engines ready while the user chooses images."""

from __future__ import annotations

import sys
import threading
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from unclump_desktop.window import Window

_TURN = 0.0005  # seconds for which Python lets a worker keep the window waiting
_SHOWN = 50  # milliseconds


def run(paths: Sequence[Path]) -> int:
    """Show the window, with these images, folders and projects open, until it is closed."""
    application = QApplication(sys.argv[:1])
    application.setApplicationName("Unclump")
    window = start(paths)
    status = application.exec()
    window.deleteLater()
    return status


def start(paths: Sequence[Path]) -> Window:
    sys.setswitchinterval(_TURN)
    window = Window()
    window.show()

    def go_on() -> None:
        window.files.open(paths)
        window.prepare()
        threading.Thread(target=_warm_up, daemon=True).start()

    QTimer.singleShot(_SHOWN, window, go_on)
    return window


def _warm_up() -> None:
    """Load the engines' kernels or, on the very first start, compile them."""
    import numpy as np

    import unclump
    from unclump.geometry import DIRECTIONS

    y, x = np.mgrid[:96, :96] % 48 - 24
    discs = unclump.Image.from_array(np.where(np.hypot(x, y) < 12, 200, 40).astype(np.uint8))
    unclump.measure(discs, unclump.count(discs, diameter=24))
    for module in ("unclump.project.finder", "unclump.project.running", "unclump.regions.training", "pyqtgraph"):
        import_module(module)
    unclump.match(discs, unclump.Template(24 + 12 * DIRECTIONS, discs))
