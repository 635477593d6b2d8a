"""TIFF in its usual forms: plain, BigTIFF, tiled, pyramids, ImageJ hyperstacks and OME."""

import logging
import math
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
lazy import zarr

from unclump.data.geometry import Rect
from unclump.data.orientation import Orientation
from unclump.errors import UnclumpError
from unclump.images import source
from unclump.images.pixel_cache import cached_pixels
from unclump.images.readers.colours import GREYS, LOOKED_UP, colouring_of, is_alpha
from unclump.images.readers.metadata import calibration_of, channel_names_of, interval_of
from unclump.images.source import MAX_FRAMES, RGB_NAMES, Source
from unclump.parallel import cores
from unclump.progress import Progress

MAX_PIECE_BYTES = 2_000_000_000  # of one compressed strip or tile, which has to be decoded whole
_SMALL_STACK_BYTES = 32_000_000  # decoded whole
_MOST_UNNAMED_CHANNELS = 16
_EXTRAS = ("thumbnail", "label", "macro", "overview")
_SAMPLE = Rect(0, 0, 1024, 1024)  # of an extra band, to tell whether it is alpha

for _decoder in ("tifffile", "imagecodecs"):
    logging.getLogger(_decoder).setLevel(logging.CRITICAL)  # their failures reach the user as errors


def _opened(path: Path) -> tifffile.TiffFile:
    # Each file of an OME set would otherwise stand for the whole set, which would be counted once for each.
    return tifffile.TiffFile(path, _multifile=False)


def open_source(path: Path, progress: Progress) -> Source:
    with _opened(path) as tiff:
        if len(tiff.pages) > _MOST_UNNAMED_CHANNELS * MAX_FRAMES:
            raise UnclumpError(f"{path} has {len(tiff.pages):,} pages; the limit is {MAX_FRAMES:,} frames")
        pictures = _pictures(path, tiff)
        samples, page, interval = _Samples(pictures), pictures[0].keyframe, interval_of(tiff)
        # The palette of an ImageJ stack is only the colour that a channel is displayed in.
        colouring, channels, dtype = colouring_of(path, page, samples.channels, samples.single or not tiff.is_imagej)
        is_indexed = page.photometric in LOOKED_UP and samples.channels == 1
        described = Source(
            path,
            "OME-TIFF" if tiff.is_ome else "ImageJ TIFF" if tiff.is_imagej else "TIFF",
            (samples.rect.width, samples.rect.height),
            channels,
            dtype,
            lambda time, plane, rect: colouring(samples.read(time, plane, rect)),
            times=samples.times,
            planes=samples.depth * len(pictures),
            is_depth="Z" in pictures[0].axes,
            by_rectangle=not samples.small,
            orientation=Orientation.of(page.tags.valueof("Orientation")),
            calibration=calibration_of(tiff, page),
            channel_names=RGB_NAMES if channels > 2 and page.photometric not in GREYS else channel_names_of(tiff),
            no_data=int(page.nodata) if dtype.kind in "ui" and "GDAL_NODATA" in page.tags else None,
            indices=(lambda: samples.read(0, 0, samples.rect)[..., 0]) if is_indexed else None,
        )
        _check_whole(path, tiff, pictures[-1])
    return replace(
        described,
        has_alpha=channels == samples.channels
        and is_alpha(page, lambda: samples.read(0, 0, samples.rect.within(_SAMPLE))[..., -1]),
        seconds=[interval * time for time in range(samples.times)] if interval and samples.times > 1 else None,
    )


class _Samples:
    """The stored values of some series of one shape, whose planes follow on from each other."""

    def __init__(self, pictures: Sequence[tifffile.TiffPageSeries]) -> None:
        first, self._lock = pictures[0], threading.Lock()
        self._shape, kinds = first.shape, _axes(first.axes, first.shape)
        self._axes = {kind: [at for at, name in enumerate(kinds) if name == kind] for kind in "YXTZC"}
        height, width, self.times, self.depth, self.channels = (math.prod(self._sides(kind)) for kind in self._axes)
        self.rect, self.single = Rect(0, 0, width, height), self.times * self.depth * len(pictures) == 1
        self.small = first.nbytes <= min(source.WHOLE_BYTES, math.inf if self.single else _SMALL_STACK_BYTES)
        self._arrays = [self._array(number, series) for number, series in enumerate(pictures)]

    def read(self, time: int, plane: int, rect: Rect) -> np.ndarray:
        window = [slice(None)] * len(self._shape)
        window[self._axes["Y"][0]], window[self._axes["X"][0]] = rect.slices
        for kind, number in (("T", time), ("Z", plane % self.depth)):
            for at, place in zip(self._axes[kind], np.unravel_index(number, self._sides(kind)), strict=True):
                window[at] = slice(int(place), int(place) + 1)
        pixels = self._arrays[plane // self.depth]()[tuple(window)]
        order = [at for axes in self._axes.values() for at in axes]
        return pixels.transpose(order).reshape(rect.height, rect.width, self.channels)

    def _sides(self, kind: str) -> list[int]:
        return [self._shape[at] for at in self._axes[kind]]

    def _whole(self, series: Any) -> np.ndarray:
        """The file stays closed between reads, so that any number may be open."""
        with self._lock, series.parent.filehandle as file:
            file.open()
            return series.asarray(maxworkers=1)

    def _array(self, number: int, series: Any) -> Callable[[], Any]:
        """A small series' pixels or, for a large one, an array that decodes only what is sliced from it."""
        path = Path(series.parent.filehandle.path)
        if self.small:
            return cached_pixels(partial(self._whole, series))
        if series.dataoffset is not None and series.keyframe.is_final:
            dtype = np.dtype(series.parent.byteorder + series.dtype.char)
            offset = series.dataoffset
            return lambda: np.memmap(path, dtype, "r", offset, series.shape)

        def sliceable() -> Any:
            with _opened(path) as own:  # its store reopens the file as it likes
                return zarr.open(_pictures(path, own)[number].aszarr(level=0, maxworkers=cores()), mode="r")

        return cache(sliceable)


def _pictures(path: Path, tiff: tifffile.TiffFile) -> list[tifffile.TiffPageSeries]:
    """The series that are pictures in their own right. Thumbnails, labels and the levels of a pyramid are not."""
    if not tiff.series:
        raise ValueError("it holds no picture")
    sizes = np.array([(series.keyframe.imagewidth, series.keyframe.imagelength) for series in tiff.series])

    def is_extra(series: tifffile.TiffPageSeries, shares: np.ndarray) -> bool:
        marked = series.keyframe.is_reduced or series.name.lower() in _EXTRAS
        is_preview = shares.prod() < 0.1 or (shares.max() < 0.51 and np.ptp(shares) < 0.02)
        return series.keyframe.is_mask or (shares.prod() < 1 and (marked or is_preview))

    shares = sizes / sizes[sizes.prod(1).argmax()].clip(1)
    pictures = [series for series, own in zip(tiff.series, shares, strict=True) if not is_extra(series, own)]
    if len({(series.shape, series.dtype) for series in pictures}) > 1:
        raise UnclumpError(f"{path} holds {len(pictures)} pictures of different sizes; save each as a file of its own")
    return pictures


def _axes(axes: str, shape: tuple[int, ...]) -> str:
    """Each axis as Y, X, T, C for channels, or Z for any other kind of plane."""
    if axes in ("QYX", "QQY") and shape[2] <= _MOST_UNNAMED_CHANNELS < shape[0]:
        return "YXC"  # an array with its channels last, saved with no names
    return "".join(name if name in "YXT" else "C" if name in "CS" else "Z" for name in axes)


def _check_whole(path: Path, tiff: tifffile.TiffFile, series: tifffile.TiffPageSeries) -> None:
    """Refuse a file that is cut short: the library would hand over the planes that are left, or zeros."""
    file = tiff.filehandle
    page, last = series.keyframe, series[len(series) - 1]
    promised = (tiff.imagej_metadata or {}).get("images", 1) if len(tiff.series) == 1 else 1
    link = tiff.pages.next_page_offset or 0  # where the last page that was found says that there are no more
    if (
        last is None
        or None in series.pages
        or series.size < promised * page.size
        or np.add(last.dataoffsets, last.databytecounts, dtype=float).max() > file.size
        or (page.compression == 1 and not page.is_tiled and series.size * page.bitspersample > 8 * file.size)
        or (
            series.kind in ("generic", "uniform", "shaped") and file.seek(link) and any(file.read(tiff.tiff.offsetsize))
        )
    ):
        raise UnclumpError(f"{path} is damaged: it is cut short")
    if page.compression != 1 and math.prod(page.chunks) * series.dtype.itemsize > MAX_PIECE_BYTES:
        raise UnclumpError(f"{path} has a strip over the limit of {MAX_PIECE_BYTES // 10**9} GB; save it in tiles")
