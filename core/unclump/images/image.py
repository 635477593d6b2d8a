"""An image whose pixels are read a rectangle at a time."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import shapely

from unclump.data.geometry import Rect
from unclump.data.units import PixelSize
from unclump.images import source as sources
from unclump.images.arrays import UNNAMED, Array, array_source
from unclump.images.databar import find_data_bar
from unclump.images.pixel_cache import cached_pixels
from unclump.images.reading import AS_STORED, Reading
from unclump.images.source import Source, check_limits

Fetch = Callable[[Rect], np.ndarray]  # (height, width, channels) of a rectangle inside an image


@dataclass(frozen=True, eq=False, repr=False)
class Image:
    """One frame of a file or an array, of any number of channels and any depth. `open_image` makes one.

    Attributes
    ----------
    name : str
        What messages call it.
    width, height : int
        In pixels, as it is displayed.
    channels : int
        How many were chosen to find objects in. Colour is in RGB order.
    dtype : numpy.dtype
        The type of its stored values.
    pixel_size_um : tuple of float or None
        A pixel's width and height in micrometres.
    frame : int
        Its frame in the file, from 0.
    reading : Reading
        How it was read.
    """

    name: str
    width: int
    height: int
    channels: int
    dtype: np.dtype
    fetch: Fetch
    pixel_size_um: PixelSize | None = None
    frame: int = 0
    source: Source | None = None
    reading: Reading = AS_STORED
    find_bar: Callable[[], Rect | None] | None = None
    unpicked: Image | None = None  # the same frame with every channel, if only some were chosen
    counted: shapely.Geometry | None = None  # where objects will count, if not everywhere; the rest is to have no say

    def __post_init__(self) -> None:
        check_limits(self.name, self.width, self.height, self.channels, self.dtype)

    def __repr__(self) -> str:
        scale = ", {:.4g} x {:.4g} um a pixel".format(*self.pixel_size_um) if self.pixel_size_um else ""
        return f"<Image {self.name!r}: {self.width} x {self.height} pixels, {self.channels} x {self.dtype}{scale}>"

    @classmethod
    def of(cls, source: Source, reading: Reading = AS_STORED, frame: int = 0) -> Image:
        """One frame of a source. Its pixels are decoded when they are first read."""
        planes, picks = source.planes_of(reading, frame)[1], source.picks(reading)
        dtype = np.dtype(np.float32) if reading.stack == "mean" and len(planes) > 1 else source.dtype
        name = f"{source.name}, frame {frame}" if source.frames(reading) > 1 else source.name
        pixel_size = reading.pixel_size or source.pixel_size_um

        def holding(channels: int, fetch: Fetch) -> Image:
            size = source.rect.width * source.rect.height * channels * dtype.itemsize
            fetch = (
                _decoded_once(fetch, source.rect) if size <= sources.WHOLE_BYTES or not source.by_rectangle else fetch
            )
            return cls(name, *source.size, channels, dtype, fetch, pixel_size, frame, source, reading)

        image = every = holding(source.channel_count(reading), partial(source.compose, reading, frame))
        if reading.channels:
            image = replace(holding(len(picks), lambda rect: every.fetch(rect)[..., picks]), unpicked=every)
        return (
            image if reading.keep_data_bar else replace(image, find_bar=cache(partial(_data_bar, source, image.fetch)))
        )

    @classmethod
    def from_array(
        cls,
        pixels: Array,
        name: str = UNNAMED,
        pixel_size_um: float | PixelSize | None = None,
        *,
        channel_axis: int | None = None,
    ) -> Image:
        """An image of an array, with a name and a pixel size.

        Parameters
        ----------
        pixels : array
            NumPy, zarr or Dask, of shape (height, width) or (height, width, channels).
        name : str
            What messages call it.
        pixel_size_um : float or tuple of float, optional
            A pixel's side, or its width and height, in micrometres.
        channel_axis : int, optional
            The axis of channels, if that is not the last.

        Returns
        -------
        Image
            It reads the array, and does not change it.
        """
        size = Reading(pixel_size_um=pixel_size_um).pixel_size
        return cls.of(array_source(pixels, name, channel_axis, pixel_size_um=size))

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
    def may_lack_values(self) -> bool:
        return self.dtype.kind == "f" or bool(self.source and self.source.marks_missing)

    def missing(self, rect: Rect) -> np.ndarray:
        """Which pixels of a rectangle have no value in any channel, or are transparent."""
        if self.source and self.source.marks_missing:
            return self.source.missing(self.reading, self.frame, rect)
        return np.asarray(~np.isfinite(self.fetch(rect)).any(2))

    def read(self, rect: Rect | None = None) -> np.ndarray:
        """The pixels. A missing value reads as the median or, where most are missing, as the lowest.

        Parameters
        ----------
        rect : Rect, optional
            Only this rectangle.

        Returns
        -------
        numpy.ndarray
            Shape (height, width, channels), float32, in the file's own values.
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
            unpicked=None,
            counted=None if rect.left or rect.top else self.counted,
            width=rect.width,
            height=rect.height,
            fetch=lambda part: self.fetch(part.seen_from(origin)),
        )

    def in_memory(self) -> Image:
        """The same image, decoded now and held. A video's frames are slow to decode out of order."""
        pixels = self.fetch(self.rect)
        return replace(self, fetch=lambda rect: pixels[rect.slices])


def _decoded_once(fetch: Fetch, frame: Rect) -> Fetch:
    whole = cached_pixels(lambda: np.ascontiguousarray(fetch(frame)))
    return lambda rect: whole()[rect.slices]


def _data_bar(source: Source, fetch: Fetch) -> Rect | None:
    if rows := source.calibration.scan_height:
        return Rect(0, rows, *source.size) if rows < source.size[1] else None
    return find_data_bar(source.rect, fetch) if source.times == 1 else None
