"""Opening whatever a user gives as an image: a path, an array, or an `Image`."""

from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np

from unclump.errors import NoSuchChannel, UnclumpError
from unclump.images.arrays import UNNAMED, Array, array_source
from unclump.images.image import Image
from unclump.images.readers import open_file
from unclump.images.reading import AS_STORED, Reading
from unclump.images.source import Source

ImageLike = Image | Array | str | Path


def open_source(
    image: ImageLike | Source, reading: Reading = AS_STORED, channel_axis: int | None = None, name: str = UNNAMED
) -> Source:
    """The source of a path or an array. An `Image` stands for its own pixels alone."""
    if isinstance(image, Source):
        return image
    if isinstance(image, Image):
        return array_source(image.fetch(image.rect), image.name, -1, pixel_size_um=image.pixel_size_um)
    if isinstance(image, str | PathLike):
        return open_file(Path(image))
    return array_source(image, name, channel_axis, is_stack=reading.stack is not None)


def open_image(
    path: ImageLike,
    reading: Reading = AS_STORED,
    frame: int | None = None,
    *,
    channel_axis: int | None = None,
    default_reading: Reading = AS_STORED,
) -> Image:
    """Open one frame of a file or an array, as it is displayed.

    Parameters
    ----------
    path : path, array or Image
        An array is NumPy, zarr or Dask, of shape ([time,] [planes,] height, width[, channels]).
    reading : Reading
        The channels, the plane or projection, and the pixel size.
    frame : int, optional
        The time point, from 0. It is needed if there are several.
    channel_axis : int, optional
        An array's axis of channels, if that is not the last.
    default_reading : Reading
        The choices to use where `reading` makes none, such as a model's `default_reading`.

    Returns
    -------
    Image
        Its pixels are decoded when they are first read.
    """
    if isinstance(path, Image):
        return _reopened(path, reading, frame, default_reading)
    source = open_source(path, reading, channel_axis)
    reading = source.settled(reading, default_reading)
    if frame is None and (frames := source.frames(reading)) > 1:
        raise UnclumpError(f"{source.label} has {frames:,} frames; say which one, from 0")
    return Image.of(source, reading, frame or 0)


def open_frames(path: ImageLike, reading: Reading = AS_STORED, *, channel_axis: int | None = None) -> list[Image]:
    """Open every time point of a file or an array.

    Parameters
    ----------
    path : path, array or Image
        For an array of shape (time, height, width), read it with `Reading(stack="time")`.
    reading : Reading
        The channels, the plane or projection, and the pixel size.
    channel_axis : int, optional
        An array's axis of channels, if that is not the last.

    Returns
    -------
    list of Image
        One for each frame.
    """
    source = open_source(path, reading, channel_axis)
    return [Image.of(source, reading, frame) for frame in range(source.frames(reading))]


def read_map(image: ImageLike) -> np.ndarray:
    """A mask or a map as one (height, width) array."""
    return image if isinstance(image, np.ndarray) and image.ndim == 2 else open_image(image).read().max(2)


def _reopened(image: Image, reading: Reading, frame: int | None, default_reading: Reading) -> Image:
    """An image with further choices laid over those that it was opened with. Without any, it is returned as it is."""
    if not image.source:
        return image if reading == AS_STORED else replace(Image.of(open_source(image), reading), frame=image.frame)
    own, frame = image.reading, image.frame if frame is None else frame
    chosen = replace(own, **{name: choice for name, choice in vars(reading).items() if choice})
    with suppress(NoSuchChannel):
        image.source.picks(remembered := image.source.settled(chosen, Reading(default_reading.channels)))
        chosen = remembered
    return image if (chosen, frame) == (own, image.frame) else Image.of(image.source, chosen, frame)
