"""Starting the window."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from unclump_desktop.warming import warming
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
        warming.start()

    QTimer.singleShot(_SHOWN, window, go_on)
    return window
