"""The image layer: a pyramid, of which only the part in view is drawn."""

from __future__ import annotations

import math

import cv2
import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter

from unclump.display import display_levels, to_rgb
from unclump.geometry import Rect
from unclump.image import Image
from unclump.progress import Progress, each
from unclump_desktop.canvas.layer import Layer

_MOST_PIXELS = 120_000_000  # of the finest level; a larger image is shown reduced
_SMALLEST_SIDE = 512
_TILE = 2048


def pyramid(image: Image, progress: Progress) -> list[np.ndarray]:
    """RGB pictures of the whole image, each half the size of the one before."""
    levels, step = display_levels(image), 2 ** max(0, math.ceil(math.log(image.width * image.height / _MOST_PIXELS, 4)))
    finest = np.zeros((-(-image.height // step), -(-image.width // step), 3), np.uint8)
    for tile in each(list(image.rect.tiles(_TILE)), "Opening", progress):
        pixels = to_rgb(image.read(tile)[::step, ::step], levels)
        finest[tile.top // step :, tile.left // step :][: len(pixels), : pixels.shape[1]] = pixels
    pictures = [finest]
    while max(pictures[-1].shape) > _SMALLEST_SIDE and min(pictures[-1].shape[:2]) > 1:
        pictures.append(cv2.resize(pictures[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    return pictures


class PictureLayer(Layer):
    def __init__(self) -> None:
        super().__init__()
        self.pictures: list[np.ndarray] = []

    def show_pictures(self, pictures: list[np.ndarray]) -> None:
        self.pictures = pictures
        self.update()

    def draw(self, painter: QPainter, seen: Rect, zoom: float) -> None:
        if not self.pictures:
            return
        sharp_enough = [
            p for p in self.pictures if p.shape[1] >= self.frame.width * zoom * painter.device().devicePixelRatioF()
        ]
        picture = sharp_enough[-1] if sharp_enough else self.pictures[0]
        sx, sy = picture.shape[1] / self.frame.width, picture.shape[0] / self.frame.height
        part = Rect(int(seen.left * sx), int(seen.top * sy), math.ceil(seen.right * sx), math.ceil(seen.bottom * sy))
        pixels = np.ascontiguousarray(picture[part.slices])
        height, width = pixels.shape[:2]
        if width and height:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, zoom < 4)
            target = QRectF(part.left / sx - 0.5, part.top / sy - 0.5, width / sx, height / sy)
            painter.drawImage(target, QImage(pixels.data, width, height, 3 * width, QImage.Format.Format_RGB888))
