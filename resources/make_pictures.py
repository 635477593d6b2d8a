"""Remake the pictures in docs/ from the built-in examples: python resources/make_pictures.py"""

from __future__ import annotations

import os
import tempfile
from pathlib import Path

import PIL.Image
import PIL.ImageQt
from PySide6.QtCore import QEventLoop, QPoint, QRect, QTimer
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QApplication

from unclump_desktop.state.examples import EXAMPLES
from unclump_desktop.state.session import Stage, Step
from unclump_desktop.window import Window

DOCS = Path(__file__).parents[1] / "docs"
SIZE, STAGE_SIZE = (1280, 740), (560, 420)


def settle(window: Window) -> None:
    calm = 0
    while calm < 2:
        loop = QEventLoop()
        QTimer.singleShot(200, loop.quit)
        loop.exec()
        calm = 0 if window.document.busy else calm + 1


def do(window: Window, *commands: str) -> None:
    for name in commands:
        window.commands[name].trigger()
        settle(window)


def picture_of(pixmap: QPixmap) -> PIL.Image.Image:
    return PIL.ImageQt.fromqpixmap(pixmap).convert("RGB")


def shoot(window: Window, name: str) -> None:
    settle(window)
    picture_of(window.grab()).save(DOCS / f"{name}.png", optimize=True)


def stages(window: Window, name: str, *shown: Stage) -> None:
    """Four stages of an engine, two by two."""
    sheet, session = PIL.Image.new("RGB", (2 * STAGE_SIZE[0], 2 * STAGE_SIZE[1])), window.document.session
    session.set(step=Step.CHECK)
    for number, stage in enumerate(shown):
        session.set(stage=stage)
        settle(window)
        assert session.picture
        first, last = window.view.to_screen(session.picture.rect.ring[::2]).astype(int).tolist()
        picture = picture_of(window.prepare().stage.canvas.grab(QRect(QPoint(*first), QPoint(*last))))
        corner = number % 2 * STAGE_SIZE[0], number // 2 * STAGE_SIZE[1]
        sheet.paste(picture.resize(STAGE_SIZE, PIL.Image.Resampling.LANCZOS), corner)
    sheet.save(DOCS / f"{name}.png", optimize=True)
    session.set(stage=Stage.RESULT)


def main() -> None:
    window, (cells, _, pile) = Window(), EXAMPLES
    window.resize(*SIZE)
    window.show()
    do(window, "light")
    window.replace(cells.make())
    shoot(window, "window")
    do(window, "run", "next clump")
    shoot(window, "check")
    window.replace(pile.make())
    do(window, "dark")
    shoot(window, "outline")
    stages(window, "steps", Stage.CURVELETS, Stage.VOTES, Stage.PARTITION, Stage.RESULT)
    do(window, "light", "run")
    window.prepare().sheets.setCurrentIndex(2)
    shoot(window, "results")
    window.close()


if __name__ == "__main__":
    application = QApplication([])
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["UNCLUMP_HOME"] = scratch
        main()
