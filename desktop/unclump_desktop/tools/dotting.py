"""Teaching by dots: drag an area, and click each object in it."""

from __future__ import annotations

import numpy as np

from unclump.geometry import Rect
from unclump_desktop.canvas.view import Canvas
from unclump_desktop.state import Session

_SMALLEST_AREA = 16  # screen pixels a side; a shorter drag is a slip of the hand


class DotTool:
    def __init__(self, session: Session, canvas: Canvas) -> None:
        self._session, self._canvas = session, canvas

    def click(self, point: np.ndarray, reach: float) -> None:
        if (entry := self._session.current) and entry.image.rect.holds(point):
            self._session.edit(entry, entry.marks.with_dot(point))

    def remove(self, point: np.ndarray, reach: float) -> None:
        """Remove the dot under the pointer or, failing that, the area whose edge is."""
        if entry := self._session.current:
            marks = entry.marks.without_dot(point, reach)
            self._session.edit(entry, entry.marks.without_area(point, reach) if marks is entry.marks else marks)

    def drag(self, start: np.ndarray, end: np.ndarray, done: bool) -> None:
        if entry := self._session.current:
            corners = np.ceil([np.minimum(start, end), np.maximum(start, end)]).astype(int)
            rect = Rect(*corners.ravel().tolist()).within(entry.image.rect)
            self._canvas.marks.show_draft(None if done else rect)
            if done and min(rect.width, rect.height) * self._canvas.zoom >= _SMALLEST_AREA:
                self._session.edit(entry, entry.marks.with_area(rect))

    def finish(self, keep: bool) -> None:
        self._canvas.marks.show_draft(None)
