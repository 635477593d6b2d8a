"""Remake docs/window.png from the built-in example: python resources/make_screenshot.py"""

from __future__ import annotations

import tempfile
from collections.abc import Callable
from pathlib import Path

import PIL.Image
from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication

from unclump.demo import cells
from unclump.dots import Dots
from unclump.geometry import Rect
from unclump_desktop.state import Marks
from unclump_desktop.window import Window

AREA = Rect(30, 30, 330, 290)


def wait_until(condition: Callable[[], object]) -> None:
    while not condition():
        loop = QEventLoop()
        QTimer.singleShot(20, loop.quit)
        loop.exec()


def main(folder: Path) -> None:
    slides = [cells(seed) for seed in (1, 2, 3)]
    for slide in slides:
        PIL.Image.fromarray(slide.image.fetch(slide.image.rect)).save(folder / slide.image.name)
    window = Window()
    document, session = window.document, window.document.session
    window.show()
    document.open([folder])
    wait_until(lambda: session.entries)
    points = slides[0].dots.points
    session.edit(session.entries[0], Marks(Dots(points[AREA.holds(points)]), (AREA.ring,)))
    document.train()
    for _ in slides:
        wait_until(lambda: not (document.working.busy or document.counting.busy))
        session.step(1)
    wait_until(lambda: not window.stage.loading.busy)
    window.grab().save(str(Path(__file__).parents[1] / "docs" / "window.png"))


if __name__ == "__main__":
    application = QApplication([])
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
