"""Remake the icon, and the pictures in docs/ from the built-in examples: python resources/make_pictures.py"""

import os
import tempfile
from pathlib import Path

import PIL.Image
import PIL.ImageQt
from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QPixmap
from PySide6.QtWidgets import QApplication

from unclump.display import TUPLE_COLOURS
from unclump_desktop.selftest.window import settle
from unclump_desktop.state.examples import EXAMPLES
from unclump_desktop.state.session import Stage, Step
from unclump_desktop.window import Window
from unclump_resources import ICON

DOCS = Path(__file__).parents[1] / "docs"
SIZE, STAGE_SIZE, ICON_SIDE = (1280, 740), (560, 420), 512


def icon() -> None:
    """Three discs that overlap, each with its dot, in the colours of the paper's tuples."""
    picture = QImage(ICON_SIDE, ICON_SIDE, QImage.Format.Format_ARGB32)
    picture.fill(Qt.GlobalColor.transparent)
    with QPainter(picture) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.scale(ICON_SIDE / 100, ICON_SIDE / 100)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(20, 30, 50))
        painter.drawRoundedRect(4, 4, 92, 92, 20, 20)
        for x, y, radius, shade in ((39, 39, 22, 1), (66, 49, 17, 0), (46, 68, 16, 3)):
            painter.setPen(QPen(QColor(*TUPLE_COLOURS[shade]), 4.5))
            painter.setBrush(QColor(*TUPLE_COLOURS[shade], 60))
            painter.drawEllipse(QPoint(x, y), radius, radius)
            painter.setPen(QPen(QColor("white"), 7, c=Qt.PenCapStyle.RoundCap))
            painter.drawPoint(x + (x > 60) * 3, y + (y > 60) * 2)
    picture.save(str(ICON))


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
    montage, session = PIL.Image.new("RGB", (2 * STAGE_SIZE[0], 2 * STAGE_SIZE[1])), window.document.session
    session.set(step=Step.CHECK)
    for number, stage in enumerate(shown):
        session.set(stage=stage)
        settle(window)
        assert session.pyramid
        first, last = window.view.to_screen(session.pyramid.rect.ring[::2]).astype(int).tolist()
        picture = picture_of(window.prepare().stage.canvas.grab(QRect(QPoint(*first), QPoint(*last))))
        corner = number % 2 * STAGE_SIZE[0], number // 2 * STAGE_SIZE[1]
        montage.paste(picture.resize(STAGE_SIZE, PIL.Image.Resampling.LANCZOS), corner)
    montage.save(DOCS / f"{name}.png", optimize=True)
    session.set(stage=Stage.RESULT)


def main() -> None:
    icon()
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
    window.prepare().result_tabs.setCurrentIndex(2)
    shoot(window, "results")
    window.close()


if __name__ == "__main__":
    application = QApplication([])
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["UNCLUMP_HOME"] = scratch
        main()
