"""NumPy, zarr and Dask arrays as sources of images. A large one is read only a rectangle at a time."""

from typing import Any, Protocol

import numpy as np

from unclump.data.geometry import Rect
from unclump.data.units import PixelSize
from unclump.errors import UnclumpError
from unclump.files import decoding
from unclump.images.source import MAX_CHANNELS, RGB_NAMES, Calibration, Source

UNNAMED = "the image"
_SURELY_CHANNELS = 4  # a last axis this short is never a width


class Array(Protocol):
    """Anything that is sliced as NumPy's arrays are."""

    @property
    def shape(self) -> tuple[Any, ...]: ...

    @property
    def dtype(self) -> Any: ...

    def __getitem__(self, key: Any, /) -> Any: ...


def is_array(value: object) -> bool:
    return isinstance(getattr(value, "dtype", None), np.dtype) and hasattr(value, "shape")


def array_source(
    array: Array,
    name: str = UNNAMED,
    channel_axis: int | None = None,
    is_stack: bool = False,
    pixel_size_um: PixelSize | None = None,
) -> Source:
    """The axes, but for that of channels, are ([time,] [planes,] height, width). `is_stack` says that it has planes."""
    if not is_array(array):
        raise UnclumpError(f"an image must be a path, or a NumPy, zarr or Dask array; not a {type(array).__name__}")
    shape, masked = tuple(array.shape), np.ma.isMaskedArray(array)
    channel_axes = _channel_axes(shape, name, channel_axis, is_stack)
    others = [axis for axis in range(len(shape)) if axis not in channel_axes]
    if not 2 <= len(others) <= 4 or not all(side > 0 for side in shape):
        raise UnclumpError(f"{name} has shape {shape}, not (height, width) with any planes and channels")
    *leading, rows, columns = others
    times, planes = [1, 1, *(shape[axis] for axis in leading)][-2:]
    channels = shape[channel_axes[0]] if channel_axes else 1

    def decode(time: int, plane: int, rect: Rect) -> np.ndarray:
        window = dict(zip((rows, columns), rect.slices, strict=True))
        window |= {axis: slice(at, at + 1) for axis, at in zip(leading[::-1], (plane, time), strict=False)}
        with decoding(name, "whole"):
            part = array[tuple(window.get(axis, slice(None)) for axis in range(len(shape)))]
            pixels = part.astype(np.float32).filled(np.nan) if masked else np.asarray(part)
        return pixels.transpose(*others, *channel_axes).reshape(rect.height, rect.width, channels)

    return Source(
        None,
        "array",
        (shape[columns], shape[rows]),
        channels,
        np.dtype(np.float32) if masked else array.dtype,
        decode,
        times,
        planes,
        by_rectangle=True,
        calibration=Calibration(pixel_size_um),
        channel_names=RGB_NAMES if channels == len(RGB_NAMES) else (),
        array_name=name,
    )


def _channel_axes(shape: tuple[int, ...], name: str, given: int | None, is_stack: bool) -> list[int]:
    """The axis of channels, if there is one. Unless it is given, it must plainly be the last."""
    if len(shape) < 3:
        return []
    if given is not None:
        if not -len(shape) <= given < len(shape):
            raise UnclumpError(f"{name} has shape {shape}, so it has no channel_axis {given}")
        return [given % len(shape)]
    if shape[-1] <= max(_SURELY_CHANNELS, min(MAX_CHANNELS, min(shape[-3:-1]) / 2)):
        return [len(shape) - 1]
    if len(shape) == 3 and (is_stack or shape[0] == 1):
        return []
    raise UnclumpError(
        f"{name} has shape {shape}, which is ambiguous; say which axis holds its channels, as with channel_axis=0"
        + ', or how to read its planes, as with reading=Reading(stack="max")' * (len(shape) == 3)
    )
