"""What the mouse and the held keys mean on a canvas."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QNativeGestureEvent, QSinglePointEvent, QWheelEvent
from PySide6.QtWidgets import QAbstractSpinBox, QApplication, QLineEdit

from unclump_desktop.canvas.view import Canvas
from unclump_desktop.tools.base import Pointer, Tool

_Type, _Button, _Modifier = QEvent.Type, Qt.MouseButton, Qt.KeyboardModifier
_ZOOM_PER_NOTCH = 1.25


class Gestures(QObject):
    pointed = Signal(object)  # a point of the image, or None
    escaped = Signal()

    def __init__(self, canvas: Canvas, tool: Callable[[], Tool]) -> None:
        super().__init__(canvas)
        self._canvas, self._tool = canvas, tool
        self._start: Pointer | None = None  # where the left button went down
        self._grip: np.ndarray | None = None  # on the screen, while panning
        self._dragging = self._space = False
        canvas.sketch = lambda ink: tool().draw(ink)
        canvas.setMouseTracking(True)
        canvas.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        canvas.setCursor(Qt.CursorShape.CrossCursor)
        canvas.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        kind = event.type()
        if isinstance(event, QMouseEvent):
            if kind in (_Type.MouseButtonPress, _Type.MouseButtonDblClick):
                self._press(event)
            elif kind == _Type.MouseMove:
                self._move(event)
            elif kind == _Type.MouseButtonRelease:
                self._release(event)
        elif isinstance(event, QWheelEvent):
            self._canvas.view.zoom_by(_ZOOM_PER_NOTCH ** (event.angleDelta().y() / 120), _at(event))
        elif isinstance(event, QNativeGestureEvent) and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
            self._canvas.view.zoom_by(1 + event.value(), _at(event))
        elif isinstance(event, QKeyEvent) and not event.isAutoRepeat():
            return self._key(event)
        elif kind == _Type.FocusOut:
            for key in (Qt.Key.Key_Space, Qt.Key.Key_H):
                self._hold(key, False)
        elif kind == _Type.Enter and not isinstance(QApplication.focusWidget(), QLineEdit | QAbstractSpinBox):
            self._canvas.setFocus()
        elif kind == _Type.Leave:
            self.pointed.emit(None)
        return False

    def _key(self, event: QKeyEvent) -> bool:
        """Enter closes what is half drawn, before it can stand for any command."""
        kind, key = event.type(), event.key()
        if key in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self._tool().is_open:
            if kind == _Type.KeyPress:
                self._tool().close()
                self._canvas.update()
            event.accept()
            return True
        if kind == _Type.KeyPress and key == Qt.Key.Key_Escape:
            self.escaped.emit()
        elif kind != _Type.ShortcutOverride:
            self._hold(key, kind == _Type.KeyPress)
        return False

    def _hold(self, key: int, down: bool) -> None:
        session = self._canvas.session
        if key == Qt.Key.Key_Space and self._space != down:
            self._space = down
            self._canvas.setCursor(Qt.CursorShape.OpenHandCursor if down else Qt.CursorShape.CrossCursor)
        elif key == Qt.Key.Key_H and session.display.hidden != down:
            session.set(display=session.display._replace(hidden=down))

    def _pointer(self, event: QMouseEvent) -> Pointer:
        view, pyramid = self._canvas.view, self._canvas.pyramid
        assert pyramid
        point, shift = view.to_image(_at(event)), bool(event.modifiers() & _Modifier.ShiftModifier)
        within = point.clip(-0.5, np.subtract(pyramid.rect[2:], 0.5))
        return Pointer(within, 1 / view.zoom, shift, bool((within == point).all()))

    def _press(self, event: QMouseEvent) -> None:
        button, modifiers = event.button(), event.modifiers()
        if button == _Button.MiddleButton or (button == _Button.LeftButton and self._space):
            self._grip = _at(event)
        elif not self._canvas.ready or modifiers & (_Modifier.ControlModifier | _Modifier.MetaModifier):
            return  # a Mac makes a right click of Ctrl+click, which must never destroy
        elif button == _Button.RightButton or (button == _Button.LeftButton and modifiers & _Modifier.AltModifier):
            self._tool().remove(self._pointer(event))
        elif button == _Button.LeftButton and event.type() == _Type.MouseButtonDblClick and self._tool().is_open:
            self._tool().close()
        elif button == _Button.LeftButton:
            self._start, self._dragging = self._pointer(event), False
        self._canvas.update()

    def _move(self, event: QMouseEvent) -> None:
        if self._grip is not None:
            self._canvas.view.pan(_at(event) - self._grip)
            self._grip = _at(event)
        elif self._canvas.ready:
            now, tool = self._pointer(event), self._tool()
            self.pointed.emit(now.point if now.inside else None)
            if start := self._start:
                self._dragging |= bool(np.linalg.norm(now.point - start.point) > tool.slack * now.pixel)
            if start and self._dragging:
                tool.drag(start, now)
            else:
                tool.hover(now)
            self._canvas.update()

    def _release(self, event: QMouseEvent) -> None:
        start, self._start, self._grip = self._start, None, None
        if start and self._canvas.ready:
            if self._dragging:
                self._tool().drop(start, self._pointer(event))
            elif start.inside:
                self._tool().click(start)
            self._canvas.update()

    def interrupt(self) -> None:
        """Forget a drag that is under way."""
        self._start = None


def _at(event: QSinglePointEvent) -> np.ndarray:
    return np.array([event.position().x(), event.position().y()])
