"""The canvas: pans and zooms by itself, and hands every other gesture to the current tool."""

from __future__ import annotations

from typing import Protocol

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QFocusEvent, QKeyEvent, QMouseEvent, QPainter, QResizeEvent, QTransform, QWheelEvent
from PySide6.QtWidgets import QFrame, QGraphicsScene, QGraphicsView

from unclump.geometry import Rect
from unclump_desktop.canvas.curvelets import CurveletsLayer
from unclump_desktop.canvas.marks import MarksLayer
from unclump_desktop.canvas.picture import PictureLayer
from unclump_desktop.canvas.results import ResultsLayer

_MOST_ZOOM = 48.0
_NOTCH = 1.25  # the zoom of one step of the wheel
_SLIP = 6  # screen pixels that the pointer may move within a click
_REACH = 12  # screen pixels within which a click finds a dot


class Tool(Protocol):
    """Points are in the image's pixels."""

    def click(self, point: np.ndarray, reach: float) -> None: ...

    def remove(self, point: np.ndarray, reach: float) -> None: ...

    def drag(self, start: np.ndarray, end: np.ndarray, done: bool) -> None: ...

    def finish(self, keep: bool) -> None:
        """End what is half drawn."""


class Canvas(QGraphicsView):
    def __init__(self) -> None:
        super().__init__()
        self.picture, self.results, self.marks = PictureLayer(), ResultsLayer(), MarksLayer()
        self.curvelets = CurveletsLayer()
        self._layers = (self.picture, self.curvelets, self.results, self.marks)
        self.tool: Tool | None = None
        self._scene = QGraphicsScene(self)
        for layer in self._layers:
            self._scene.addItem(layer)
        self.setScene(self._scene)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setBackgroundBrush(QColor(38, 40, 44))
        self.setRenderHint(QPainter.RenderHint.Antialiasing)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setViewportUpdateMode(QGraphicsView.ViewportUpdateMode.FullViewportUpdate)
        self.setAcceptDrops(False)  # drops go to the window
        self._fitted, self._space_held = True, False
        self._pressed: QPointF | None = None
        self._panning = self._dragging = False
        self._strayed = 0.0  # screen pixels; a drag that ends where it began is no click
        self._show_cursor()

    @property
    def zoom(self) -> float:
        return self.transform().m11()

    def set_frame(self, frame: Rect) -> None:
        """Make room for an image. One of the same size as the last keeps the view."""
        if frame != self.picture.frame:
            for layer in self._layers:
                layer.set_frame(frame)
            self.fit()

    def fit(self) -> None:
        self._look(self._fitting_zoom(), self.picture.boundingRect().center(), QPointF(self.viewport().rect().center()))
        self._fitted = True

    def zoom_by(self, factor: float, at: QPointF | None = None) -> None:
        """Zoom, keeping still the point under a position on the screen."""
        at = QPointF(self.viewport().rect().center()) if at is None else at
        zoom = float(np.clip(self.zoom * factor, min(self._fitting_zoom() / 2, 1), _MOST_ZOOM))
        self._look(zoom, QPointF(*self.point_at(at)), at)

    def point_at(self, position: QPointF) -> np.ndarray:
        """The point of the image under a position on the screen."""
        point = self.viewportTransform().inverted()[0].map(position)
        return np.array([point.x(), point.y()])

    def _fitting_zoom(self) -> float:
        frame, size = self.picture.frame, self.viewport().size()
        return min(0.98 * size.width() / max(frame.width, 1), 0.98 * size.height() / max(frame.height, 1), _MOST_ZOOM)

    def _look(self, zoom: float, point: QPointF, position: QPointF) -> None:
        """Show a point of the image at a position on the screen."""
        x, y = 0.9 * self.viewport().width() / zoom, 0.9 * self.viewport().height() / zoom
        self.setSceneRect(self.picture.boundingRect().adjusted(-x, -y, x, y))  # an edge can reach the far side
        self.setTransform(QTransform.fromScale(zoom, zoom))
        self._scroll(self.viewportTransform().map(point) - position)
        self._fitted = False

    def _scroll(self, by: QPointF) -> None:
        for bar, step in ((self.horizontalScrollBar(), by.x()), (self.verticalScrollBar(), by.y())):
            bar.setValue(bar.value() + round(step))

    def _show_cursor(self) -> None:
        shapes = Qt.CursorShape
        idle = shapes.OpenHandCursor if self._space_held else shapes.CrossCursor
        self.viewport().setCursor(shapes.ClosedHandCursor if self._panning else idle)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self._fitted:
            self.fit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(_NOTCH ** (event.angleDelta().y() / 120), event.position())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        button, alt = event.button(), event.modifiers() & Qt.KeyboardModifier.AltModifier
        if button == Qt.MouseButton.MiddleButton or self._space_held:
            self._pressed, self._panning = event.position(), True
        elif button == Qt.MouseButton.LeftButton and not alt:
            self._pressed = event.position()
        elif self.tool and button in (Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton):
            self.tool.remove(self.point_at(event.position()), _REACH / self.zoom)
        self._show_cursor()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """The second click of a double click would put two dots on one object."""
        if event.button() != Qt.MouseButton.LeftButton or self._space_held:
            self.mousePressEvent(event)
        elif self.tool:
            self.tool.finish(keep=True)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pressed is None:
            return
        if self._panning:
            self._scroll(self._pressed - event.position())
            self._pressed, self._fitted = event.position(), False
        elif self.tool and (self._dragging or (event.position() - self._pressed).manhattanLength() > _SLIP):
            gap = event.position() - self._pressed
            self._dragging, self._strayed = True, max(self._strayed, abs(gap.x()), abs(gap.y()))
            self.tool.drag(self.point_at(self._pressed), self.point_at(event.position()), done=False)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self.tool and self._pressed is not None and not self._panning:
            start, end = self.point_at(self._pressed), self.point_at(event.position())
            if self._dragging:
                self.tool.drag(start, end, done=True)
            if max(self._strayed, np.abs(end - start).max() * self.zoom) <= 2 * _SLIP:
                self.tool.click(start, _REACH / self.zoom)
        self._pressed, self._panning, self._dragging, self._strayed = None, False, False, 0.0
        self._show_cursor()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.tool and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Escape):
            self.tool.finish(keep=event.key() != Qt.Key.Key_Escape)
        elif not self._hold(event, True):
            super().keyPressEvent(event)

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if not self._hold(event, False):
            super().keyReleaseEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._space_held = False
        self._show_layers(True)
        self._show_cursor()
        super().focusOutEvent(event)

    def _hold(self, event: QKeyEvent, held: bool) -> bool:
        """Space pans and H hides, for as long as they are held."""
        if event.key() == Qt.Key.Key_Space and not event.isAutoRepeat():
            self._space_held = held
            self._show_cursor()
        elif event.key() == Qt.Key.Key_H and not event.isAutoRepeat():
            self._show_layers(not held)
        return event.key() in (Qt.Key.Key_Space, Qt.Key.Key_H)

    def _show_layers(self, visible: bool) -> None:
        for layer in self._layers[1:]:
            layer.setVisible(visible)
