"""Pixels, images and points at another scale."""

from collections.abc import Callable

import cv2
import numpy as np
import shapely

from unclump.data.geometry import Rect
from unclump.data.rings import EVEN_STEPS
from unclump.images.image import Image
from unclump.imaging.tiling import grid, strips
from unclump.parallel import parallel_map

_SAMPLE_SQUARES, _SAMPLE_SIDE = 96, 96
_NARROWED_VALUES = 50_000_000  # with more, each strip is made shorter at once, to the nearest row
_CHUNK_VALUES = 12_000_000  # that one core reads at once


def rescale_points(points: np.ndarray, zoom: float | np.ndarray) -> np.ndarray:
    """Where points lie in an image that is `zoom` times as large. They are x, y rows, or x + iy."""
    half = 0.5 + 0.5j if np.iscomplexobj(points) else 0.5
    return (points + half) * zoom - half


def per_four_channels(function: Callable[[np.ndarray], np.ndarray], pixels: np.ndarray) -> np.ndarray:
    """Apply an OpenCV function, which may take four channels at most, to any number."""
    parts = [np.atleast_3d(function(pixels[..., first : first + 4])) for first in range(0, pixels.shape[2], 4)]
    return parts[0] if len(parts) == 1 else np.dstack(parts)


def resize(pixels: np.ndarray, width: int, height: int) -> np.ndarray:
    """A (height, width, channels) array at another size: averaged when smaller, cubic when larger."""
    if pixels.shape[:2] == (height, width):
        return pixels
    method = cv2.INTER_AREA if width * height < pixels.shape[0] * pixels.shape[1] else cv2.INTER_CUBIC
    return per_four_channels(lambda some: cv2.resize(some, (width, height), interpolation=method), pixels)


def resized_mask(mask: np.ndarray, width: int, height: int) -> np.ndarray:
    return resize(mask[..., None].astype(np.float32), width, height)[..., 0] > 0.5


def read_resized(image: Image, width: int, height: int) -> np.ndarray:
    """A whole image at another size, read strip by strip."""
    bands = strips(image.rect, image.channels)
    if len(bands) == 1:
        return resize(image.read(), width, height)
    shrink = min(1, height / image.height) if image.height * width * image.channels > _NARROWED_VALUES else 1
    rows = [max(1, round(band.bottom * shrink) - round(band.top * shrink)) for band in bands]
    narrowed = [resize(image.read(band), width, count) for band, count in zip(bands, rows, strict=True)]
    return resize(np.concatenate(narrowed), width, height)


def read_sample(image: Image, zoom: float) -> np.ndarray:
    """Squares from all over an image that is too large to hold, at a zoom and in a column, which tell its exposure."""
    width, height = (min(max(round(_SAMPLE_SIDE / zoom), 1), side) for side in (image.width, image.height))
    room = np.array([image.width - width, image.height - height])

    def square_at(corner: np.ndarray) -> np.ndarray:
        left, top = corner.tolist()
        return read_resized(image.cut(Rect(left, top, left + width, top + height)), _SAMPLE_SIDE, _SAMPLE_SIDE)

    corners = (np.arange(1, _SAMPLE_SQUARES + 1)[:, None] * EVEN_STEPS % 1 * room).astype(int)
    if (
        image.counted is not None
        and (kept := shapely.contains_xy(image.counted, corners + np.array([width, height]) / 2)).any()
    ):
        corners = corners[kept]
    return np.concatenate(parallel_map(square_at, corners[np.argsort(corners[:, 1])]))


def read_zoomed(image: Image, rect: Rect, block: int, span: int) -> np.ndarray:
    """A rectangle of an image at the scale at which `span` pixels become `block`. It must start on whole blocks.

    Rectangles that overlap agree, as they would not if each were resized by itself.
    """
    out = np.empty((rect.height, rect.width, image.channels), np.float32)
    blocks = max(1, _CHUNK_VALUES // (image.channels * span**2))
    down = min(-(-rect.height // block), blocks)

    def fill(part: Rect) -> None:
        whole = Rect(*(-(-side // block) * span for side in part))
        pixels = image.read(whole.within(image.rect))
        lack = (0, whole.height - len(pixels)), (0, whole.width - pixels.shape[1]), (0, 0)
        pixels = np.pad(pixels, lack, "edge") if np.any(lack) else pixels
        pixels = resize(pixels, whole.width // span * block, whole.height // span * block)
        out[part.seen_from(rect).slices] = pixels[: part.height, : part.width]

    parallel_map(fill, grid(rect, blocks // down * block, down * block))
    return out


class Reducer:
    """Reads one image whole at several sizes, each from the last one if that is at least twice as large."""

    def __init__(self, image: Image) -> None:
        self._image, self._last = image, np.zeros((0, 0, 0), np.float32)

    def read(self, width: int, height: int) -> np.ndarray:
        enough = 1.9 * width <= self._last.shape[1] <= self._image.width
        self._last = resize(self._last, width, height) if enough else read_resized(self._image, width, height)
        return self._last
