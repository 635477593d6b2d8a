"""Teaching by an outline: drag around an object, or click its corners."""

from __future__ import annotations

import numpy as np

from unclump.geometry import depth_in
from unclump_desktop.canvas.view import Canvas
from unclump_desktop.document import Document

_SHORTEST_DRAG = 13  # screen pixels; a shorter one is a click


class OutlineTool:
    def __init__(self, document: Document, canvas: Canvas) -> None:
        self._document, self._canvas = document, canvas
        self._corners: list[np.ndarray] = []
        self._stroke: list[np.ndarray] = []

    def click(self, point: np.ndarray, reach: float) -> None:
        """Add a corner, or close the outline at the first."""
        if len(self._corners) > 2 and np.linalg.norm(point - self._corners[0]) <= reach / 1.5:
            self.finish(keep=True)
        else:
            self._corners.append(point)
            self._show()

    def remove(self, point: np.ndarray, reach: float) -> None:
        """Take back the last corner or, if there is none, the template under the pointer."""
        session = self._document.session
        if self._corners:
            self._corners.pop()
            self._show()
        elif under := [t for t in session.drawn_here if depth_in(t.outline, point[None])[0] >= -reach]:
            session.use_templates(template for template in session.templates if template is not under[-1])

    def drag(self, start: np.ndarray, end: np.ndarray, done: bool) -> None:
        """A stroke by itself is a whole outline. After corners, it carries their line on."""
        self._stroke = [*(self._stroke or [start]), end]
        if done:
            stroke, self._stroke, whole = self._stroke, [], not self._corners
            if np.abs(np.subtract(stroke, start)).max() * self._canvas.zoom >= _SHORTEST_DRAG:
                self._corners += stroke
                if whole:
                    self.finish(keep=True)
        self._show()

    def finish(self, keep: bool) -> None:
        corners, self._corners, self._stroke = self._corners, [], []
        self._show()
        if keep and len(corners) > 1:
            self._document.add_outline(np.array(corners))

    def _show(self) -> None:
        self._canvas.marks.show_line(np.array(self._corners + self._stroke).reshape(-1, 2))
