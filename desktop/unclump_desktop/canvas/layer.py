"""What every layer of the canvas has in common."""

from __future__ import annotations

import math

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF
from PySide6.QtWidgets import QGraphicsItem, QStyleOptionGraphicsItem, QWidget

from unclump.display import Colour
from unclump.geometry import Rect

BLACK, WHITE = (0, 0, 0), (255, 255, 255)


class Layer(QGraphicsItem):
    """One item that covers the image and draws only what is in view: far faster than an item per object."""

    def __init__(self) -> None:
        super().__init__()
        self.frame = Rect(0, 0, 0, 0)
        self.setFlag(QGraphicsItem.GraphicsItemFlag.ItemUsesExtendedStyleOption)

    def set_frame(self, frame: Rect) -> None:
        self.prepareGeometryChange()
        self.frame = frame

    def boundingRect(self) -> QRectF:
        return QRectF(-0.5, -0.5, self.frame.width, self.frame.height)

    def paint(self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None) -> None:
        area, zoom = option.exposedRect, painter.worldTransform().m11()
        seen = Rect(int(area.left()), int(area.top()), math.ceil(area.right()), math.ceil(area.bottom()))
        self.draw(painter, seen.grown(2).within(self.frame), zoom)

    def draw(self, painter: QPainter, seen: Rect, zoom: float) -> None:
        """Draw the pixels `seen`, which are `zoom` screen pixels wide."""
        raise NotImplementedError


def pen(colour: Colour, width: float, style: Qt.PenStyle = Qt.PenStyle.SolidLine) -> QPen:
    """A pen whose width is in screen pixels."""
    result = QPen(QColor(*colour), width, style, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin)
    result.setCosmetic(True)
    return result


def polygon(points: np.ndarray) -> QPolygonF:
    return QPolygonF([QPointF(x, y) for x, y in points.tolist()])


def draw_dots(painter: QPainter, points: np.ndarray, colour: Colour, width: float) -> None:
    """Round dots with a dark edge, which show on any image."""
    x, y = np.ascontiguousarray(points.T, float)
    for ink in (pen(BLACK, width + 2), pen(colour, width)):
        painter.setPen(ink)
        painter.drawPointsNp(x, y)
