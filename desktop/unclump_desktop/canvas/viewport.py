"""Which part of the image is in view. Canvases that share one are linked."""

import numpy as np
from PySide6.QtCore import QObject, Signal

from unclump.data.geometry import Rect

_MARGIN = 12  # screen pixels around a fitted image
_CLOSEST, _FARTHEST = 64.0, 0.5  # screen pixels to one of the image's; and the share of the zoom that fits
_PLAIN = 12  # screen pixels across an object
_KEPT = 60  # screen pixels of the image that always stay in view


class Viewport(QObject):
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.zoom, self.shift = 1.0, np.zeros(2)  # the shift is where the image's point 0, 0 is on the screen
        self._size, self._image, self._fitted = np.ones(2), Rect(0, 0, 1, 1), True

    def to_screen(self, points: np.ndarray) -> np.ndarray:
        return points * self.zoom + self.shift

    def to_image(self, points: np.ndarray) -> np.ndarray:
        return (points - self.shift) / self.zoom

    @property
    def seen(self) -> Rect:
        corners = np.rint(self.to_image(np.array([[0, 0], self._size])) + 0.5).astype(int)
        return Rect(*corners.ravel().tolist()).within(self._image)

    def show_image(self, rect: Rect) -> None:
        """One of the same size keeps the view."""
        if rect != self._image:
            self._image = rect
            self.fit()

    def resize(self, width: int, height: int) -> None:
        middle, self._size = self.to_image(self._size / 2), np.array([width, height], float)
        if self._fitted:
            self.fit()
        else:
            self.centre(middle)

    def fit(self) -> None:
        self.centre(self._image.ring.mean(0), self._fitting)
        self._fitted = True

    def centre(self, point: np.ndarray, zoom: float | None = None) -> None:
        self._hold(point, self._size / 2, zoom or self.zoom)

    def frame(self, box: np.ndarray, share: float) -> None:
        """Centre on a box, which then fills that share of the view."""
        zoom = share * float((self._size / np.maximum(box[2:] - box[:2], 1)).min())
        self.centre((box[:2] + box[2:]) / 2, max(zoom, self._fitting))

    def reveal(self, box: np.ndarray) -> None:
        """Bring a box into view, large enough to be seen, unless it is."""
        zoom, middle = max(self.zoom, _PLAIN / float((box[2:] - box[:2]).max() + 1)), (box[:2] + box[2:]) / 2
        if zoom > self.zoom or not self.seen.holds(middle[None])[0]:
            self.centre(middle, zoom)

    def pan(self, by: np.ndarray) -> None:
        self._hold(np.zeros(2), self.shift + by, self.zoom)

    def zoom_by(self, factor: float, at: np.ndarray | None = None) -> None:
        at = self._size / 2 if at is None else at
        self._hold(self.to_image(at), at, self.zoom * factor)

    @property
    def _fitting(self) -> float:
        return min(float((np.maximum(self._size - 2 * _MARGIN, 1) / self._image[2:]).min()), _CLOSEST)

    def _hold(self, point: np.ndarray, at: np.ndarray, zoom: float) -> None:
        """Put a point of the image at one of the screen."""
        self.zoom, self._fitted = float(np.clip(zoom, _FARTHEST * self._fitting, _CLOSEST)), False
        extent = np.multiply(self._image[2:], self.zoom)
        kept = np.minimum(extent, _KEPT)
        self.shift = np.clip(at - point * self.zoom, kept - extent, self._size - kept)
        self.changed.emit()
