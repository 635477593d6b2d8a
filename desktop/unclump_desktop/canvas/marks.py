"""The layer of the user's own dots, areas and outlines."""

from __future__ import annotations

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter

from unclump.geometry import Rect
from unclump_desktop.canvas.layer import BLACK, WHITE, Layer, draw_dots, pen, polygon
from unclump_desktop.state import Entry, Session, Teaching

_DOT = (255, 70, 70)
_IDLE_DOT = (170, 170, 170)  # outside every area, so not learned from


class MarksLayer(Layer):
    def __init__(self) -> None:
        super().__init__()
        self._dots, self._inside = np.zeros((0, 2)), np.zeros(0, bool)
        self._areas: tuple[np.ndarray, ...] = ()
        self._draft: Rect | None = None
        self._templates: list[np.ndarray] = []
        self._line = np.zeros((0, 2))

    def show_marks(self, session: Session, entry: Entry) -> None:
        """Those of the present way of teaching."""
        marks, dotting = entry.marks, session.teaching is Teaching.DOTS
        self._dots, self._areas = (marks.dots.points, marks.areas or ()) if dotting else (np.zeros((0, 2)), ())
        self._inside = entry.example.covers(self._dots)
        self._templates = [] if dotting else [ring for t in session.drawn_here for ring in (t.outline, *t.holes)]
        self.update()

    def show_line(self, points: np.ndarray) -> None:
        """The outline that is being drawn."""
        self._line = points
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
        for ink in (pen(BLACK, 4), pen(WHITE, 2)):
            painter.setPen(ink)
            painter.drawPolyline(polygon(self._line))
            for ring in self._templates:
                painter.drawPolygon(polygon(ring))
        draw_dots(painter, self._line[:1], _DOT, 8)
        near = seen.grown(int(8 / zoom)).holds(self._dots)
        draw_dots(painter, self._dots[near & self._inside], _DOT, 6)
        draw_dots(painter, self._dots[near & ~self._inside], _IDLE_DOT, 6)
