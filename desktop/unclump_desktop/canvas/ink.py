"""Drawing arrays of the image's coordinates, in few calls. Widths are in screen pixels."""

import struct
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from PySide6.QtCore import QByteArray, QDataStream, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QImage, QPainter, QPainterPath, QPen, QPixmap

from unclump.data.geometry import Rect
from unclump.display import Colour

BLACK, WHITE, AMBER, GREY = (0, 0, 0), (255, 255, 255), (255, 196, 40), (165, 172, 182)
HAIRLINE = 0.0  # many times faster than any other width
_ELEMENT = np.dtype([("kind", ">i4"), ("point", ">f8", 2)])
_FORMATS = {3: QImage.Format.Format_RGB888, 4: QImage.Format.Format_RGBA8888}


def image_of(pixels: np.ndarray) -> QImage:
    """A QImage of contiguous RGB or RGBA bytes, which must outlive it."""
    height, width, channels = pixels.shape
    return QImage(pixels.data, width, height, channels * width, _FORMATS[channels])


@dataclass(frozen=True, eq=False)
class Ink:
    painter: QPainter
    zoom: float
    shift: np.ndarray
    area: QRectF  # of the screen, that is being drawn
    ratio: float  # of the screen's own pixels to those that Qt counts

    def seen(self, margin: float = 0.0) -> np.ndarray:
        """The least x and y and the greatest x and y of the image in the area, with a margin of screen pixels."""
        area = self.area.adjusted(-margin, -margin, margin, margin)
        corners = np.array([[area.left(), area.top()], [area.right(), area.bottom()]])
        return ((corners - self.shift) / self.zoom).ravel()

    def near(self, points: np.ndarray, margin: float) -> np.ndarray:
        (left, top, right, bottom), (x, y) = self.seen(margin), points.T
        return (x >= left) & (x <= right) & (y >= top) & (y <= bottom)

    def plane(self, shape: tuple[int, ...], frame: Rect, colours: Callable[[Rect], np.ndarray], smooth: bool) -> None:
        """The part in view of an array that covers the frame. `colours` gives the bytes of a part."""
        scale = np.tile([shape[1] / frame.width, shape[0] / frame.height], 2)
        part = Rect(*((self.seen() + 0.5) * scale).astype(int).tolist()).grown(3).within(Rect(0, 0, shape[1], shape[0]))
        if part.width and part.height:
            corners = self._screen((np.array(part) / scale - 0.5).reshape(2, 2))
            pixels = np.ascontiguousarray(colours(part))
            self.painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, smooth)
            self.painter.drawImage(QRectF(QPointF(*corners[0]), QPointF(*corners[1])), image_of(pixels))

    def strokes(self, points: np.ndarray, down: np.ndarray, colour: Colour, width: float, dashed: bool = False) -> None:
        """A line from each point to the next, where the pen is `down` on the way there."""
        used = down | np.append(down[1:], False)
        if not used.any():
            return
        path, pen = self._path(points[used], down[used]), QPen(QColor(*colour), width)
        pen.setCapStyle(Qt.PenCapStyle.FlatCap)
        if dashed:
            pen.setDashPattern(np.multiply([5, 4], 1 / width if width else self.ratio).tolist())
        self.painter.strokePath(path, pen)
        if width == HAIRLINE and self.ratio > 1.4:
            self.painter.strokePath(path.translated(0.7 / self.ratio, 0.7 / self.ratio), pen)

    def line(self, points: np.ndarray, colour: Colour, closed: bool = False, dashed: bool = False) -> None:
        """Draw a line with a dark edge, so that it shows on any image."""
        points = np.vstack([points, points[:1]]) if closed else points
        down = np.arange(len(points)) > 0
        self.painter.setOpacity(0.55)
        self.strokes(points, down, BLACK, 3.4)
        self.painter.setOpacity(1)
        self.strokes(points, down, colour, 1.6, dashed)

    def fill(self, rings: Iterable[np.ndarray], colour: QColor) -> None:
        """What lies inside an odd number of the rings."""
        if rings := list(rings):
            down = np.concatenate([np.arange(len(ring)) > 0 for ring in rings])
            self.painter.fillPath(self._path(np.concatenate(rings), down), colour)

    def dots(self, points: np.ndarray, colour: Colour, width: float, edged: bool = True) -> None:
        """Round ones with a dark edge, or else squares, which are far faster."""
        x, y = np.ascontiguousarray(self._screen(points[self.near(points, width + 2)]).T)
        cap = Qt.PenCapStyle.RoundCap if edged else Qt.PenCapStyle.SquareCap
        self.painter.setRenderHint(QPainter.RenderHint.Antialiasing, edged)
        for own, size in [(BLACK, width + 2)] * edged + [(colour, width)] if len(x) else ():
            self.painter.setPen(QPen(QColor(*own), size, Qt.PenStyle.SolidLine, cap))
            self.painter.drawPointsNp(x, y)
        self.painter.setRenderHint(QPainter.RenderHint.Antialiasing)

    def signs(self, points: np.ndarray, shape: np.ndarray, colour: Colour, width: float) -> None:
        """The same lines, of (lines, points, 2) screen pixels, around each point."""
        lines = points[self.near(points, float(np.abs(shape).max()) + width)][:, None, None] + shape / self.zoom
        down = np.broadcast_to(np.arange(shape.shape[1]) > 0, lines.shape[:3]).ravel()
        self.strokes(lines.reshape(-1, 2), down, colour, width)

    def label(self, point: np.ndarray, text: str, colour: Colour = WHITE, by: tuple[float, float] = (3, -17)) -> None:
        """Draw a label whose top left corner lies `by` so many screen pixels from the point."""
        x, y = np.rint((self._screen(point) + by) * self.ratio) / self.ratio
        self.painter.drawPixmap(QPointF(x, y), lettering(text, colour, self.ratio))

    def _screen(self, points: np.ndarray) -> np.ndarray:
        return points * self.zoom + self.shift

    def _path(self, points: np.ndarray, down: np.ndarray) -> QPainterPath:
        """A path, made from the form in which Qt stores one: a call for each point is a hundred times slower."""
        elements, path = np.empty(len(points), _ELEMENT), QPainterPath()
        elements["kind"], elements["point"] = down, self._screen(points)
        stored = QByteArray(struct.pack(">i", len(points)) + elements.tobytes() + bytes(8))
        QDataStream(stored) >> path
        return path


@lru_cache(256)
def lettering(text: str, colour: Colour, ratio: float) -> QPixmap:
    """Bold text with a dark edge."""
    font, path = QFont(), QPainterPath()
    font.setPixelSize(12)
    font.setBold(True)
    path.addText(2, 13, font, text)
    pixmap = QPixmap(round((path.boundingRect().right() + 3) * ratio), round(18 * ratio))
    pixmap.setDevicePixelRatio(ratio)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.strokePath(path, QPen(QColor(0, 0, 0, 200), 3, j=Qt.PenJoinStyle.RoundJoin))
        painter.fillPath(path, QColor(*colour))
    return pixmap
