"""An image whose pixels are read a rectangle at a time."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from unclump.data.geometry import Rect
from unclump.data.units import PixelSize
from unclump.errors import UnclumpError
from unclump.images.reading import AS_STORED, Reading

if TYPE_CHECKING:
    from unclump.images.source import Source

MAX_PIXELS = 4_000_000_000
MAX_CHANNELS = 64


@dataclass(frozen=True, eq=False)
class Image:
    """One plane of any number of channels and any depth. Colour is in RGB order."""

    name: str
    width: int
    height: int
    channels: int
    dtype: np.dtype
    fetch: Callable[[Rect], np.ndarray]  # (height, width, channels) of a rectangle inside the image
    pixel_size_um: PixelSize | None = None
    frame: int = 0
    source: Source | None = None  # the file that holds it
    reading: Reading = AS_STORED  # and how that was read
    find_bar: Callable[[], Rect | None] | None = None

    def __post_init__(self) -> None:
        if not 0 < self.width * self.height <= MAX_PIXELS:
            raise UnclumpError(f"{self.name} is {self.width} x {self.height}; the limit is {MAX_PIXELS:,} pixels")
        if not 0 < self.channels <= MAX_CHANNELS:
            raise UnclumpError(f"{self.name} has {self.channels} channels; the limit is {MAX_CHANNELS}")
        if self.dtype.kind not in "buif":
            raise UnclumpError(f"{self.name} holds {self.dtype} values, which are not brightnesses")

    @classmethod
    def from_array(
        cls, pixels: np.ndarray, name: str = "the image", pixel_size_um: float | PixelSize | None = None
    ) -> Image:
        """An image of a (height, width) or (height, width, channels) array."""
        if pixels.ndim not in (2, 3):
            raise UnclumpError(f"{name} has shape {pixels.shape}, not (height, width) or (height, width, channels)")
        planes = np.atleast_3d(pixels)
        height, width, channels = planes.shape
        size = Reading(pixel_size_um=pixel_size_um).pixel_size
        return cls(name, width, height, channels, planes.dtype, lambda rect: planes[rect.slices], size)

    @property
    def rect(self) -> Rect:
        return Rect(0, 0, self.width, self.height)

    @property
    def path(self) -> Path | None:
        return self.source.path if self.source else None

    @property
    def data_bar(self) -> Rect | None:
        """The panel of text that its microscope drew on it."""
        return self.find_bar() if self.find_bar else None

    @property
    def scene(self) -> Image:
        """The part that is searched: all that lies above the data bar."""
        return self.cut(self.rect._replace(bottom=self.data_bar.top)) if self.data_bar else self

    @property
    def channel_numbers(self) -> list[int]:
        """Which of its file's channels it holds, from 1."""
        return [pick + 1 for pick in (self.source.picks(self.reading) if self.source else range(self.channels))]

    def read(self, rect: Rect | None = None) -> np.ndarray:
        """A rectangle, or all, as (height, width, channels) float32.

        A missing value reads as the median or, where most are missing and only objects are left, as the lowest.
        """
        pixels = self.fetch(rect or self.rect).astype(np.float32, order="C")
        if self.dtype.kind == "f" and not (finite := np.isfinite(pixels)).all():
            pixels[~finite] = np.quantile(pixels[finite], 0.5 * (finite.mean() > 0.5)) if finite.any() else 0
        return pixels

    def cut(self, rect: Rect) -> Image:
        """A rectangle of the image, as an image."""
        origin = Rect(-rect.left, -rect.top, 0, 0)
        return replace(
            self,
            source=None,
            find_bar=None,
            width=rect.width,
            height=rect.height,
            fetch=lambda part: self.fetch(part.seen_from(origin)),
        )
