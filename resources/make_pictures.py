"""Remake the pictures in docs/ from the built-in examples: python resources/make_pictures.py"""

from __future__ import annotations

import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import PIL.Image
import PIL.ImageQt
from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication

from unclump.demo import cells, tools
from unclump.dots import Dots
from unclump.geometry import Rect
from unclump.rings import to_points
from unclump_desktop.state import Marks, Step
from unclump_desktop.window import Window

DOCS = Path(__file__).parents[1] / "docs"
AREA = Rect(30, 30, 330, 290)
STEP_SIZE = 560, 420


def wait_until(condition: Callable[[], object]) -> None:
    while not condition():
        loop = QEventLoop()
        QTimer.singleShot(20, loop.quit)
        loop.exec()


def opened(folder: Path, images: dict[str, np.ndarray]) -> Window:
    folder.mkdir()
    for name, pixels in images.items():
        PIL.Image.fromarray(pixels).save(folder / name)
    window = Window()
    window.show()
    window.document.open([folder])
    wait_until(lambda: window.document.session.entries)
    return window


def visit_all(window: Window) -> None:
    """Wait for each image's count, and come back to the first."""
    document = window.document
    for _ in document.session.entries:
        wait_until(lambda: not (document.working.busy or document.counting.busy))
        document.session.step(1)
    wait_until(lambda: not window.stage.loading.busy)


def by_dots(folder: Path) -> None:
    slides = [cells(seed) for seed in (1, 2, 3)]
    window = opened(folder, {slide.image.name: slide.image.fetch(slide.image.rect) for slide in slides})
    session, points = window.document.session, slides[0].dots.points
    session.edit(session.entries[0], Marks(Dots(points[AREA.holds(points)]), (AREA.ring,)))
    window.document.train()
    visit_all(window)
    window.grab().save(str(DOCS / "window.png"))


def by_outline(folder: Path) -> None:
    piles = [tools(seed)[0] for seed in (1, 2, 3)]
    window = opened(folder, {f"pile-{number}.png": pile.pixels for number, pile in enumerate(piles, 1)})
    window.document.add_outline(to_points(piles[0].wanted[-1][0]))
    visit_all(window)
    window.grab().save(str(DOCS / "outline.png"))

    canvas, sheet = window.stage.canvas, PIL.Image.new("RGB", (2 * STEP_SIZE[0], 2 * STEP_SIZE[1]))
    canvas.marks.hide()
    for number, step in enumerate(Step):
        window.document.session.show_step(step)
        shown = canvas.viewport().grab(canvas.mapFromScene(canvas.picture.boundingRect()).boundingRect())
        picture = PIL.ImageQt.fromqpixmap(shown).resize(STEP_SIZE, PIL.Image.Resampling.LANCZOS)
        sheet.paste(picture, (number % 2 * STEP_SIZE[0], number // 2 * STEP_SIZE[1]))
    sheet.save(DOCS / "steps.png", optimize=True)


if __name__ == "__main__":
    application = QApplication([])
    with tempfile.TemporaryDirectory() as scratch:
        by_dots(Path(scratch, "cells"))
        by_outline(Path(scratch, "piles"))
