"""An image as it is looked at. Nothing here reaches an engine."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from unclump.data.geometry import Rect, values_at
from unclump.display import to_rgb
from unclump.images.image import Image
from unclump.imaging.resampling import per_four_channels, rescale_points
from unclump.imaging.tiling import grid
from unclump.progress import Progress, each
from unclump.project.values import FrameId

_MOST_BYTES = 500_000_000  # of the finest level; a larger image is shown reduced
_SMALLEST_SIDE = 256
_TILE = 2048
_SAMPLE_SIDE = 300


class Display(NamedTuple):
    black: float = 0.0  # as shares of a picture's usual range
    white: float = 1.0
    channel: int | None = None  # the one that is shown alone, from 0
    opacity: float = 1.0
    beside: bool = False  # the bare image is shown beside its overlay
    hidden: bool = False


@dataclass(frozen=True, eq=False)
class Pyramid:
    """The image's own values, in a pyramid."""

    frame_id: FrameId
    rect: Rect
    levels: list[np.ndarray]  # each half the size of the one before
    spans: np.ndarray  # (channels, 2): the values between which nearly all of each channel lies
    channel_names: list[str]
    data_bar: Rect | None
    seconds: float | None

    @classmethod
    def of(cls, frame_id: FrameId, image: Image, progress: Progress) -> Pyramid:
        dtype = image.dtype if image.dtype in (np.uint8, np.uint16) else np.dtype(np.float32)
        size = image.width * image.height * image.channels * dtype.itemsize
        step = 2 ** max(0, math.ceil(math.log(size / _MOST_BYTES, 4)))
        finest = np.empty((-(-image.height // step), -(-image.width // step), image.channels), dtype)
        for tile in each(grid(image.rect, _TILE), "Opening", progress):
            pixels = (image.read if dtype.kind == "f" else image.fetch)(tile)[::step, ::step]
            finest[tile.top // step :, tile.left // step :][: len(pixels), : pixels.shape[1]] = pixels
        levels = [finest]
        while max(levels[-1].shape[:2]) > _SMALLEST_SIDE and min(levels[-1].shape[:2]) > 1:
            levels.append(per_four_channels(_halved, levels[-1]))
        stride, source = max(finest.shape[:2]) // _SAMPLE_SIDE + 1, image.source
        sample = finest[: -(-image.scene.height // step) : stride, ::stride].reshape(-1, image.channels)
        names = list(source.channel_names if source else ())[: image.channels]
        names += [f"channel {number + 1}" for number in range(len(names), image.channels)]
        timed = source and source.seconds and source.seconds[source.planes_of(image.reading, frame_id.frame)[0]]
        seconds = timed if isinstance(timed, float) else None
        return cls(
            frame_id, image.rect, levels, np.quantile(sample, [0.001, 0.9995], 0).T, names, image.data_bar, seconds
        )

    def level_for(self, zoom: float) -> np.ndarray:
        """The smallest that is nearly as sharp as the screen."""
        return next((one for one in self.levels[::-1] if one.shape[1] >= 0.8 * zoom * self.rect.width), self.levels[0])

    def coloured(self, pixels: np.ndarray, display: Display) -> np.ndarray:
        """A part of a level, as bytes of red, green and blue."""
        low, high = self._usual(display)
        black, white = (
            low + (high - low) * share for share in (display.black, max(display.white, display.black + 0.01))
        )
        return to_rgb(pixels[..., self._shown(display)], (black, white))

    def stretched(self, display: Display) -> Display:
        """Pixels with the contrast that fills the screen's range."""
        (low, high), spans = self._usual(display), self.spans[self._shown(display)]
        black, white = ((float(value) - low) / (high - low) for value in (spans.min(), spans.max()))
        return display._replace(black=black, white=white)

    def value_at(self, point: np.ndarray) -> np.ndarray:
        finest = self.levels[0]
        return values_at(finest, rescale_points(point, finest.shape[1] / self.rect.width))

    def _shown(self, display: Display) -> slice:
        alone = display.channel is not None and display.channel < len(self.spans)
        return slice(display.channel, (display.channel or 0) + 1) if alone else slice(3)

    def _usual(self, display: Display) -> tuple[float, float]:
        """Eight-bit images are shown as they are."""
        if self.levels[0].dtype == np.uint8:
            return 0.0, 255.0
        spans = self.spans[self._shown(display)]
        low, high = float(spans.min()), float(spans.max())
        return low, high if high > low else low + 1


def _halved(pixels: np.ndarray) -> np.ndarray:
    return cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
