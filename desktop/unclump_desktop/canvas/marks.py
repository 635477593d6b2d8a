"""The layer of the user's own dots and areas."""

from __future__ import annotations

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter

from unclump.geometry import Rect
from unclump_desktop.canvas.layer import BLACK, WHITE, Layer, draw_dots, pen, polygon
from unclump_desktop.state import Entry

_DOT = (255, 70, 70)
_IDLE_DOT = (170, 170, 170)  # outside every area, so not learned from


class MarksLayer(Layer):
    def __init__(self) -> None:
        super().__init__()
        self._dots, self._inside = np.zeros((0, 2)), np.zeros(0, bool)
        self._areas: tuple[np.ndarray, ...] = ()
        self._draft: Rect | None = None

    def show_marks(self, entry: Entry) -> None:
        self._dots, self._areas = entry.marks.dots.points, entry.marks.areas or ()
        self._inside = entry.example.covers(self._dots)
        self.update()

    def show_draft(self, rect: Rect | None) -> None:
        """The area that is being dragged."""
        self._draft = rect
        self.update()

    def draw(self, painter: QPainter, seen: Rect, zoom: float) -> None:
        for ring in (*self._areas, *([self._draft.ring] if self._draft else [])):
            for ink in (pen(BLACK, 3), pen(WHITE, 1.5, Qt.PenStyle.DashLine)):
                painter.setPen(ink)
                painter.drawPolygon(polygon(ring))
        near = seen.grown(int(8 / zoom)).holds(self._dots)
        draw_dots(painter, self._dots[near & self._inside], _DOT, 6)
        draw_dots(painter, self._dots[near & ~self._inside], _IDLE_DOT, 6)
