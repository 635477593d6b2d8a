"""TIFF in its usual forms: plain, BigTIFF, tiled, pyramids, ImageJ hyperstacks and OME."""

from __future__ import annotations

import logging
import math
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import tifffile
from tifffile import PHOTOMETRIC

from unclump import source
from unclump.errors import UnclumpError
from unclump.geometry import Rect
from unclump.io.images.metadata import calibration_of, channel_names_of, interval_of
from unclump.orientation import Orientation
from unclump.source import COLOURS, MAX_FRAMES, Source, kept

MAX_PIECE_BYTES = 2_000_000_000  # of one compressed strip or tile, which has to be decoded whole
_SMALL_STACK_BYTES = 32_000_000  # decoded whole
_MOST_UNNAMED_CHANNELS = 16
_RAMP = 0.8  # a palette with this much of a grey ramp is grey; its colours are for a microscope's annotations
_LOOKED_UP = (PHOTOMETRIC.PALETTE, PHOTOMETRIC.MINISWHITE)
_EXTRAS = ("thumbnail", "label", "macro", "overview")

for _decoder in ("tifffile", "imagecodecs"):
    logging.getLogger(_decoder).setLevel(logging.CRITICAL)  # their failures reach the user as errors


def _opened(path: Path) -> tifffile.TiffFile:
    # Each file of an OME set would otherwise stand for the whole set, which would be counted once for each.
    return tifffile.TiffFile(path, _multifile=False)


def open_tiff(path: Path) -> Source:
    with _opened(path) as tiff:
        if not tiff.is_lsm and len(tiff.pages) > 16 * MAX_FRAMES:
            raise UnclumpError(f"{path} has {len(tiff.pages):,} pages; the limit is {MAX_FRAMES:,} frames")
        pictures = _pictures(path, tiff)
        series = tiff.series[pictures[0]]
        page, shape, axes = series.keyframe, series.shape, _axes(series.axes, series.shape)
        where = {
            kind: [at for at, name in enumerate(axes) if name == kind] for kind in "YXTCZ"
        }  # which axes are of each kind
        height, width, times, channels, depth = (math.prod(shape[at] for at in where[kind]) for kind in "YXTCZ")
        single = times * depth == 1 and len(pictures) == 1
        small = series.nbytes <= (source.WHOLE_BYTES if single else min(_SMALL_STACK_BYTES, source.WHOLE_BYTES))
        array_of = lru_cache(4)(lambda picture: _array(path, picture, small))

        def stored(time: int, plane: int, rect: Rect) -> np.ndarray:
            window: dict[int, Any] = {where["Y"][0]: rect.slices[0], where["X"][0]: rect.slices[1]}
            for kind, number in (("T", time), ("Z", plane % depth)):
                places = np.unravel_index(number, [shape[at] for at in where[kind]])
                window |= {at: slice(int(place), int(place) + 1) for at, place in zip(where[kind], places, strict=True)}
            pixels = array_of(pictures[plane // depth])()[
                tuple(window.get(at, slice(None)) for at in range(len(shape)))
            ]
            order = [at for kind in "YXTZC" for at in where[kind]]
            return pixels.transpose(order).reshape(rect.height, rect.width, channels)

        colouring, shown, dtype = _colouring(path, tiff, page, channels, single)
        corner = Rect(0, 0, width, height).within(Rect(0, 0, 1024, 1024))
        is_colour = shown in (3, 4) and page.photometric not in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE)
        interval, is_palette = interval_of(tiff), page.photometric in _LOOKED_UP and channels == 1
        described = Source(
            path,
            "OME-TIFF" if tiff.is_ome else "ImageJ TIFF" if tiff.is_imagej else "TIFF",
            (width, height),
            shown,
            dtype,
            lambda time, plane, rect: colouring(stored(time, plane, rect)),
            times=times,
            planes=depth * len(pictures),
            is_depth="Z" in series.axes,
            by_rectangle=not small,
            orientation=Orientation.of(page.tags.valueof("Orientation")),
            calibration=calibration_of(tiff, page),
            channel_names=COLOURS if is_colour else channel_names_of(tiff),
            indices=(lambda: stored(0, 0, Rect(0, 0, width, height))[..., 0]) if is_palette else None,
        )
        _check_whole(path, tiff, pictures)
    return replace(
        described,
        has_alpha=shown == channels and _is_alpha(page, lambda: stored(0, 0, corner)[..., -1]),
        seconds=[interval * time for time in range(times)] if interval and times > 1 else None,
    )


def _pictures(path: Path, tiff: tifffile.TiffFile) -> list[int]:
    """The series that are pictures in their own right. Thumbnails, labels and the levels of a pyramid are not."""
    if not tiff.series:
        raise ValueError("it holds no picture")
    sizes = np.array([(series.keyframe.imagewidth, series.keyframe.imagelength) for series in tiff.series])

    def is_extra(series: tifffile.TiffPageSeries, shares: np.ndarray) -> bool:
        marked = series.keyframe.is_reduced or series.name.lower() in _EXTRAS
        is_preview = shares.prod() < 0.1 or (shares.max() < 0.51 and np.ptp(shares) < 0.02)
        return series.keyframe.is_mask or (shares.prod() < 1 and (marked or is_preview))

    shares = sizes / sizes[sizes.prod(1).argmax()]
    pictures = [number for number, series in enumerate(tiff.series) if not is_extra(series, shares[number])]
    if len({(tiff.series[number].shape, tiff.series[number].dtype) for number in pictures}) > 1:
        raise UnclumpError(f"{path} holds {len(pictures)} pictures of different sizes; save each as a file of its own")
    return pictures


def _axes(axes: str, shape: tuple[int, ...]) -> str:
    """Each axis as Y, X, T, C for channels, or Z for any other kind of plane."""
    if axes in ("QYX", "QQY") and shape[2] <= _MOST_UNNAMED_CHANNELS < shape[0]:
        return "YXC"  # an array with its channels last, saved with no names
    return "".join(name if name in "YXT" else "C" if name in "CS" else "Z" for name in axes)


def _array(path: Path, picture: int, small: bool) -> Callable[[], Any]:
    if small:

        def whole() -> np.ndarray:
            with _opened(path) as tiff:
                return tiff.series[picture].asarray(maxworkers=1)

        return kept(whole)
    import zarr

    with _opened(path) as tiff:
        series = tiff.series[picture]
        if series.dataoffset is not None and series.keyframe.is_final:
            order, start, shape = np.dtype(tiff.byteorder + series.dtype.char), series.dataoffset, series.shape
            return lambda: np.memmap(path, order, "r", start, shape)
        array = zarr.open(series.aszarr(level=0), mode="r")
    return lambda: array


def _colouring(
    path: Path, tiff: tifffile.TiffFile, page: tifffile.TiffPage, channels: int, single: bool
) -> tuple[Callable[[np.ndarray], np.ndarray], int, np.dtype]:
    """What turns stored samples into brightnesses, and the number and the type of those."""
    kind, dtype, white = page.photometric, np.dtype(page.dtype).newbyteorder("="), 2**page.bitspersample - 1
    byte = np.dtype(np.uint8)
    if kind == PHOTOMETRIC.PALETTE and channels == 1 and (single or not tiff.is_imagej):  # a stack's is for display
        palette = np.asarray(page.colormap).T
        palette = (palette >> 8 if palette.max() > 255 else palette).astype(byte)
        is_grey, ramp = (palette == palette[:, :1]).all(1), np.arange(len(palette))
        if is_grey.all() or (is_grey & (palette[:, 0] == ramp)).mean() > _RAMP:
            palette = np.where(is_grey, palette[:, 0], ramp).astype(byte)[:, None]
        return lambda pixels: palette[pixels[..., 0].astype(np.intp)], palette.shape[1], byte
    if dtype.kind == "b":
        return lambda pixels: (pixels ^ (kind == PHOTOMETRIC.MINISWHITE)) * np.uint8(255), channels, byte
    if kind == PHOTOMETRIC.MINISWHITE and dtype.kind == "u":
        return lambda pixels: (white - pixels).astype(dtype), channels, dtype
    if kind == PHOTOMETRIC.SEPARATED and channels >= 4 and dtype.kind == "u":
        return lambda ink: np.rint((white - ink[..., :3]) * (1 - ink[..., 3:4] / white)).astype(dtype), 3, dtype
    if kind == PHOTOMETRIC.YCBCR and page.compression not in (6, 7, 33003, 33005, 33007, 34712, 34892):  # no JPEG
        return lambda pixels: cv2.cvtColor(pixels[..., [0, 2, 1]], cv2.COLOR_YCrCb2RGB), 3, dtype
    if kind in (PHOTOMETRIC.CIELAB, PHOTOMETRIC.ICCLAB, PHOTOMETRIC.ITULAB, PHOTOMETRIC.CFA):
        raise UnclumpError(f"{path} holds {PHOTOMETRIC(kind).name} colour, which Unclump does not read; save it as RGB")
    if dtype.kind == "f" and "GDAL_NODATA" in page.tags:
        return lambda pixels: np.where(pixels == page.nodata, np.nan, pixels).astype(dtype), channels, dtype
    return lambda pixels: np.asarray(pixels, dtype), channels, dtype


def _is_alpha(page: tifffile.TiffPage, some: Callable[[], np.ndarray]) -> bool:
    """An extra band is often data, such as near infrared, even if it is called alpha; then it has many values."""
    colours = 1 if page.photometric in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE) else 3
    if page.samplesperpixel != colours + 1 or not page.extrasamples or np.dtype(page.dtype).kind != "u":
        return False
    opaque = (band := some()) == 2**page.bitspersample - 1
    return bool(opaque.all() or (page.extrasamples[0] and (opaque | (band == 0)).mean() > 0.8))


def _check_whole(path: Path, tiff: tifffile.TiffFile, pictures: list[int]) -> None:
    """Refuse a file that is cut short: the library would hand over the planes that are left, or zeros."""
    file, series = tiff.filehandle, tiff.series[pictures[-1]]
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
