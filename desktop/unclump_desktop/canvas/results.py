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
_FILL = 28  # of 255


class ResultsLayer(Layer):
    def __init__(self) -> None:
        super().__init__()
        self.found: Detections | None = None

    def show_found(self, found: Detections | None) -> None:
        if found is not self.found:
            self.found = found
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
                    self._shapes[index] = reduce(QPolygonF.subtracted, map(polygon, found.outlines.rings(index)))
                painter.drawPolygon(self._shapes[index])
            if found.placements:
                self._draw_stretches(painter, found, some, colour)
        if not crowded:
            for kind in np.unique(found.classes):
                draw_dots(painter, found.centres[near & (found.classes == kind)], class_colour(kind), 2.5)
            if not found.placements:
                self._draw_digits(painter, found, np.unique(found.clumps[near & (self._shades > 0)]))

    def _draw_stretches(self, painter: QPainter, found: Detections, some: np.ndarray, colour: Colour) -> None:
        inks = pen(colour, 2), pen(colour, 1.5, Qt.PenStyle.DashLine)
        for index in some.tolist():
            if index not in self._stretches:
                self._stretches[index] = [(polygon(line), hidden) for line, hidden in found.stretches(index)]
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
