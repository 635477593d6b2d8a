"""Someone at the window, with a mouse and keys."""

from pathlib import Path

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QAction, QImage
from PySide6.QtWidgets import QFileDialog, QMessageBox

from unclump_desktop.window import Window

LEFT, RIGHT, MIDDLE = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton, Qt.MouseButton.MiddleButton
CONTROL = Qt.KeyboardModifier.ControlModifier
Answer = QMessageBox.StandardButton
LONG = 120_000


class User:
    def __init__(self, qtbot, monkeypatch):
        self.bot, self.patch, self.window = qtbot, monkeypatch, Window()
        self.canvas, self.document = self.window.stage.canvas, self.window.document
        self.session = self.document.session
        with qtbot.waitActive(self.window):
            self.window.show()

    @property
    def line(self):
        return self.window.stage.line.text()

    @property
    def marks(self):
        return self.session.current.marks

    def at(self, point):
        return self.canvas.viewportTransform().map(QPointF(*point)).toPoint()

    def click(self, point, button=LEFT):
        self.bot.mouseClick(self.canvas.viewport(), button, pos=self.at(point))

    def drag(self, start, end, button=LEFT, through=()):
        self.bot.mousePress(self.canvas.viewport(), button, pos=self.at(start))
        for point in (*through, end):
            self.bot.mouseMove(self.canvas.viewport(), self.at(point))
        self.bot.mouseRelease(self.canvas.viewport(), button, pos=self.at(end))

    def key(self, key, modifier=Qt.KeyboardModifier.NoModifier):
        self.bot.keyClick(self.canvas, key, modifier)

    def choose(self, folder):
        self.patch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(Path(folder).resolve()))

    def answer(self, button):
        self.patch.setattr(QMessageBox, "question", lambda *_: button)

    def menu(self, text):
        next(a for a in self.window.findChildren(QAction) if a.text().replace("&", "").startswith(text)).trigger()

    def open(self, folder):
        assert "Open" in self.line
        self.choose(folder)
        self.menu("Open a folder")
        self.bot.waitUntil(lambda: bool(self.canvas.picture.pictures))

    def leave(self):
        self.answer(Answer.Discard)
        self.window.close()

    def wait_for_count(self):
        self.bot.waitUntil(lambda: not self.document.working.busy and not self.document.counting.busy, timeout=LONG)

    def screen(self):
        picture = self.canvas.viewport().grab().toImage().convertToFormat(QImage.Format.Format_RGBA8888)
        return np.frombuffer(picture.constBits(), np.uint8).reshape(picture.height(), -1, 4)[..., :3].astype(int)
