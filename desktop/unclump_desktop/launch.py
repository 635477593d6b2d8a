"""Starting the window."""

import sys
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QEvent, QTimer, Signal
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication

from unclump_desktop.warm_up import warming
from unclump_desktop.window import Window

_TURN = 0.0005  # seconds for which Python lets a worker keep the window waiting
_SHOWN = 50  # milliseconds


class Application(QApplication):
    asked_to_open = Signal(list)  # by macOS, which passes no arguments

    def __init__(self) -> None:
        super().__init__(sys.argv[:1])
        self.setApplicationName("Unclump")
        self.setDesktopFileName("unclump")

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent) and event.file():
            self.asked_to_open.emit([Path(event.file())])
        return super().event(event)


def run(paths: Sequence[Path]) -> int:
    """Show the window, with these images, folders and projects open, until it is closed."""
    application, window = Application(), start(paths)
    application.asked_to_open.connect(lambda more: window.files.open(more))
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
