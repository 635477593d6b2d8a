"""A layer that is drawn once, so that panning draws only the strips that come into view."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QRect, QRectF, QSize, Qt
from PySide6.QtGui import QPainter, QPixmap

from unclump_desktop.canvas.ink import Ink
from unclump_desktop.canvas.viewport import Viewport


class LayerCache:
    def __init__(self) -> None:
        self._pixmap, self._shift = QPixmap(), np.zeros(2, int)
        self._key: object = None

    def drawn(self, key: object, draw: Callable[[Ink], None], view: Viewport, size: QSize, ratio: float) -> QPixmap:
        """The layer's picture, drawn afresh if the `key` to what it shows has changed."""
        shift, key = np.rint(view.shift * ratio).astype(int), (key, view.zoom, size, ratio)
        if key != self._key:
            self._pixmap = QPixmap(size * ratio)
            self._pixmap.fill(Qt.GlobalColor.transparent)
            self._pixmap.setDevicePixelRatio(ratio)
            bare = [self._pixmap.rect()]
        else:
            (dx, dy), whole = (shift - self._shift).tolist(), self._pixmap.rect()
            self._pixmap.scroll(dx, dy, whole)
            width, height = whole.width(), whole.height()
            side = QRect(0 if dx > 0 else width + dx, 0, abs(dx), height)
            end = QRect(0, 0 if dy > 0 else height + dy, width, abs(dy))
            bare = [strip & whole for strip in (side, end) if not strip.isEmpty()]
        self._key, self._shift = key, shift
        for strip in bare:
            self._draw(strip, draw, view.zoom, ratio)
        return self._pixmap

    def _draw(self, strip: QRect, draw: Callable[[Ink], None], zoom: float, ratio: float) -> None:
        area = QRectF(strip.x() / ratio, strip.y() / ratio, strip.width() / ratio, strip.height() / ratio)
        with QPainter(self._pixmap) as painter:
            painter.setClipRect(area)
            painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Source)
            painter.fillRect(area, Qt.GlobalColor.transparent)
            painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_SourceOver)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            draw(Ink(painter, zoom, self._shift / ratio, area, ratio))
