"""The layer of a match's earlier steps: curvelets, in the colours of their labels."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor, QPainter

from unclump.detections import Detections
from unclump.display import TUPLE_COLOURS, shades_of
from unclump.geometry import Rect
from unclump_desktop.canvas.layer import WHITE, Layer, draw_dots, pen, polygon
from unclump_desktop.state import Step

if TYPE_CHECKING:
    from unclump.contours.stages import Stages

_NOISE = (165, 172, 182)
_VEIL = QColor(0, 0, 0, 130)  # over the image, so that thin lines stand out
_MOST_LINES = 8000  # in view; with more, each is a point
_RING = 7  # screen pixels


class CurveletsLayer(Layer):
    def __init__(self) -> None:
        super().__init__()
        self._stages: Stages | None = None

    def show_step(self, stages: Stages | None, found: Detections | None, step: Step) -> None:
        self._stages = None
        if stages and found is not None and step is not Step.SHAPES:
            self._stages = stages
            labels = stages.voted if step is Step.VOTES else np.arange(len(stages.voted))
            self._shades = np.where(labels < 0, -1, labels % len(TUPLE_COLOURS))
            if step is Step.PARTITION:
                self._shades = np.append(shades_of(found), -1)[stages.labels]
            self._circled = stages.ambiguous & (step is Step.VOTES)
            self._middles = stages.points[(stages.starts[:-1] + stages.starts[1:]) // 2]
        self.update()

    def draw(self, painter: QPainter, seen: Rect, zoom: float) -> None:
        if not (stages := self._stages):
            return
        painter.fillRect(self.boundingRect(), _VEIL)
        near = seen.grown(int(100 / zoom) + 20).holds(self._middles)
        for shade, colour in enumerate([_NOISE, *TUPLE_COLOURS], -1):
            some = np.flatnonzero(near & (self._shades == shade))
            if near.sum() > _MOST_LINES:
                draw_dots(painter, self._middles[some], colour, 1)
                continue
            painter.setPen(pen(colour, 1 if shade < 0 else 2))
            for index in some.tolist():
                painter.drawPolyline(polygon(stages.points[stages.starts[index] : stages.starts[index + 1]]))
        painter.setPen(pen(WHITE, 1.2))
        for x, y in self._middles[near & self._circled][:_MOST_LINES].tolist():
            painter.drawEllipse(QPointF(x, y), _RING / zoom, _RING / zoom)
