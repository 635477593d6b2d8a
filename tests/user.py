"""Someone at the window, with a mouse and keys. Dialogs are answered by typing and clicking too."""

import time
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEventLoop, QPoint, Qt, QTimer
from PySide6.QtGui import QImage, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QFileDialog, QLineEdit, QMessageBox

from unclump_desktop.window import Window

LEFT, RIGHT, MIDDLE = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton, Qt.MouseButton.MiddleButton
PLAIN, SHIFT = Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.ShiftModifier
CONTROL, ALT = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.AltModifier


def wait_until(condition, seconds=120):
    """Not QTest's, which holds Python's lock and so starves the workers."""
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        loop = QEventLoop()
        QTimer.singleShot(5, loop.quit)
        loop.exec()


class User:
    def __init__(self, window=None, size=(1366, 700)):
        QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
        self.window, self.replies, self.questions = window or Window(), [], []
        self._timer = QTimer(interval=10, timeout=self._reply)
        self._timer.start()
        self.window.resize(*size)
        self.window.show()
        self.activate()

    document = property(lambda self: self.window.document)
    session = property(lambda self: self.document.session)
    project = property(lambda self: self.session.project)
    stage = property(lambda self: self.window.workspace.stage)
    steps = property(lambda self: self.window.workspace.steps)
    result_tabs = property(lambda self: self.window.workspace.result_tabs)
    canvas = property(lambda self: self.stage.canvas)
    found = property(lambda self: self.session.result.found)
    advice = property(lambda self: self.stage.advice.text.text())
    count = property(lambda self: self.steps.count.text())
    clipboard = property(lambda self: QApplication.clipboard().text())
    dialog = property(lambda self: QApplication.activeModalWidget())
    box = property(lambda self: self.dialog.findChild(QLineEdit))
    states = property(lambda self: [status.state.value for status in self.session.overview.file_statuses.values()])

    @property
    def notice(self):
        bar = self.stage.notice if self.session.frame_id else self.window.start.notice
        return bar.text.text() if bar.isVisible() else ""

    def activate(self, window=None):
        (window := window or self.window).activateWindow()
        wait_until(window.isActiveWindow, 10)

    def wait(self):
        QApplication.processEvents()
        wait_until(lambda: not self.document.busy)
        QApplication.processEvents()
        return self

    def at(self, point):
        return QPoint(*np.rint(self.window.view.to_screen(np.array(point, float))).astype(int).tolist())

    def click(self, point, button=LEFT, keys=PLAIN):
        QTest.mouseClick(self.canvas, button, keys, self.at(point))

    def move(self, point):
        QTest.mouseMove(self.canvas, self.at(point))

    def drag(self, start, end, button=LEFT, keys=PLAIN, through=()):
        points = [self.at(point) for point in (start, *through, end)]
        QTest.mousePress(self.canvas, button, keys, points[0])
        for point in points[1:]:
            QTest.mouseMove(self.canvas, point)
        QTest.mouseRelease(self.canvas, button, keys, points[-1])

    def trace(self, ring):
        self.drag(ring[0], ring[-1], through=ring[1:-1])

    def key(self, *keys):
        for key in keys:
            self.activate()
            target, combination = self.canvas if self.session.frame_id else self.window, QKeySequence(key)[0]
            target.setFocus()
            QTest.keyClick(target, combination.key(), combination.keyboardModifiers())
        return self

    def type(self, box, text):
        self.activate(box.window())
        box.setFocus()
        QTest.keyClick(box, Qt.Key.Key_A, CONTROL)
        QTest.keyClicks(box, text)
        QTest.keyClick(box, Qt.Key.Key_Return)

    def press(self, text, within=None):
        """The button on show whose text starts so."""
        buttons = (within or self.window).findChildren(QAbstractButton)
        button = next(one for one in buttons if one.isVisible() and one.text().replace("&", "").startswith(text))
        assert button.isEnabled(), f"{text} is disabled"
        QTest.mouseClick(button, LEFT, pos=QPoint(8, button.height() // 2))
        return self

    def tab(self, text):
        bar = self.result_tabs.tabBar()
        index = next(index for index in range(bar.count()) if bar.tabText(index) == text)
        QTest.mouseClick(bar, LEFT, pos=bar.tabRect(index).center())
        return self.wait()

    def menu(self, *path):
        menu = self.window.menuBar()
        for text in path:
            action = next(one for one in menu.actions() if one.text().replace("&", "").startswith(text))
            assert action.isEnabled(), f"{text} is disabled"
            inner = action.menu()
            QTest.mouseClick(menu, LEFT, pos=menu.actionGeometry(action).center())
            if menu := inner:
                wait_until(menu.isVisible, 5)
        return self

    def will(self, *replies):
        """Answer the next dialogs: with a path, or with a button's text."""
        self.replies += replies
        return self

    def open(self, folder):
        return self.will(Path(folder)).key("Ctrl+Shift+O").wait()

    def leave(self):
        self.replies = ["Discard"]
        self.window.close()
        self._timer.stop()
        self.window.deleteLater()

    def screen(self, canvas=None):
        picture = (canvas or self.canvas).grab().toImage().convertToFormat(QImage.Format.Format_RGBA8888)
        return np.frombuffer(picture.constBits(), np.uint8).reshape(picture.height(), -1, 4)[..., :3].astype(int)

    def _reply(self):
        dialog = QApplication.activeModalWidget()
        if not isinstance(dialog, QFileDialog | QMessageBox) or dialog.parent().window() is not self.window:
            return
        if not dialog.isActiveWindow():
            return dialog.activateWindow()
        reply = self.replies.pop(0) if self.replies else "Cancel"
        self.questions.append(dialog.text() if isinstance(dialog, QMessageBox) else dialog.windowTitle())
        if isinstance(reply, Path):
            box = dialog.findChild(QLineEdit, "fileNameEdit")
            box.setFocus()
            box.setText(str(reply.absolute()))  # as if pasted, since the dialog completes what is typed
            if dialog.selectedFiles() != [str(reply.absolute())]:
                dialog.reject()
                raise AssertionError(f"the dialog would give {dialog.selectedFiles()}")
            QTest.keyClick(box, Qt.Key.Key_Return)
        else:
            self.press(reply, dialog)
