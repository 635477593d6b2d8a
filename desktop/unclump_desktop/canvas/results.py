"""The layer of what was found: outlines and centres, with a clump's digit or a match's hidden parts dashed."""

from __future__ import annotations

from functools import reduce

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPolygonF

from unclump.detections import Detections
from unclump.display import TUPLE_COLOURS, Colour, class_colour, shades_of
from unclump.geometry import Rect
from unclump_desktop.canvas.layer import BLACK, WHITE, Layer, draw_dots, pen, polygon

_MOST_OUTLINES = 2500  # in view; with more, each object is a point of its colour
_MOST_BOLD = 60  # matches in view; wide lines are many times slower to draw
_FINEST = 4.0  # screen pixels between vertices
_FILL = 28  # of 255


class ResultsLayer(Layer):
    def __init__(self) -> None:
        super().__init__()
        self.found: Detections | None = None

    def show_found(self, found: Detections | None) -> None:
        if found is not self.found:
            self.found = found
            self._stride = 1
            self._shapes: dict[int, QPolygonF] = {}
            self._stretches: dict[int, list[tuple[QPolygonF, bool]]] = {}
            if found:
                self._boxes, self._shades = found.outlines.boxes(), shades_of(found)
            self.update()

    def draw(self, painter: QPainter, seen: Rect, zoom: float) -> None:
        if not (found := self.found):
            return
        near = (self._boxes[:, 2:] >= seen[:2]).all(1) & (self._boxes[:, :2] <= seen[2:]).all(1)
        crowded = near.sum() > _MOST_OUTLINES
        if found.placements:
            self._thin_out(found, zoom)
        for shade, colour in enumerate(TUPLE_COLOURS):
            some = np.flatnonzero(near & (self._shades == shade))
            if crowded:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
                draw_dots(painter, found.centres[some], colour, 1)
                continue
            painter.setPen(Qt.PenStyle.NoPen if found.placements else pen(colour, 1.5))
            painter.setBrush(QColor(*colour, _FILL))
            for index in some.tolist():
                if index not in self._shapes:
                    self._shapes[index] = reduce(QPolygonF.subtracted, map(self._polygon, found.outlines.rings(index)))
                painter.drawPolygon(self._shapes[index])
            if found.placements:
                self._draw_stretches(painter, found, some, colour, bold=near.sum() <= _MOST_BOLD)
        if not crowded:
            for kind in np.unique(found.classes):
                draw_dots(painter, found.centres[near & (found.classes == kind)], class_colour(kind), 2.5)
            if not found.placements:
                self._draw_digits(painter, found, np.unique(found.clumps[near & (self._shades > 0)]))

    def _thin_out(self, found: Detections, zoom: float) -> None:
        """A match has a vertex at nearly every pixel. Draw only those that the screen can tell apart."""
        spacing = zoom * np.linalg.norm(np.diff(found.outlines.vertices[:8], axis=0), axis=1).mean()
        stride = 2 ** int(np.log2(np.clip(_FINEST / spacing, 1, 16)))
        if stride != self._stride:
            self._stride, self._shapes, self._stretches = stride, {}, {}

    def _polygon(self, points: np.ndarray) -> QPolygonF:
        return polygon(np.vstack([points[: -1 : self._stride], points[-1:]]))

    def _draw_stretches(
        self, painter: QPainter, found: Detections, some: np.ndarray, colour: Colour, bold: bool
    ) -> None:
        inks = pen(colour, 2 if bold else 1), pen(colour, 1.5 if bold else 1, Qt.PenStyle.DashLine)
        for index in some.tolist():
            if index not in self._stretches:
                self._stretches[index] = [(self._polygon(line), hidden) for line, hidden in found.stretches(index)]
            for line, hidden in self._stretches[index]:
                painter.setPen(inks[hidden])
                painter.drawPolyline(line)

    def _draw_digits(self, painter: QPainter, found: Detections, clumps: np.ndarray) -> None:
        to_screen, font = painter.worldTransform(), painter.font()
        font.setBold(True)
        painter.save()
        painter.setFont(font)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setWorldMatrixEnabled(False)
        for size, (x, y) in zip(found.clump_sizes[clumps], found.clump_centres[clumps], strict=True):
            at = to_screen.map(QPointF(x, y)) + QPointF(7, -7)
            for colour, dx, dy in ((BLACK, 1, 1), (BLACK, -1, -1), (BLACK, 1, -1), (BLACK, -1, 1), (WHITE, 0, 0)):
                painter.setPen(QColor(*colour))
                painter.drawText(at + QPointF(dx, dy), str(size))
        painter.restore()
