"""Opening image files. The decoding is the libraries'."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np

from unclump.data.geometry import Rect
from unclump.errors import UnclumpError
from unclump.files import decoding
from unclump.images.image import Image
from unclump.images.reading import AS_STORED, Reading
from unclump.images.source import Source
from unclump.progress import Progress, silent

_TIFFS = (".tif", ".tiff", ".btf", ".tf8", ".lsm", ".stk", ".svs", ".qptiff")
_PICTURES = (".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".bmp", ".webp", ".gif")
_VIDEOS = (".mp4", ".mov", ".m4v", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".wmv", ".mts")
SUFFIXES = _TIFFS + _PICTURES + _VIDEOS
_TIFF_MARKS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")

_BY_FIJI = "open it in Fiji (Plugins > Bio-Formats) and save it as TIFF, or convert it to OME-TIFF with bfconvert"
_BY_EXPORT = "export it as JPEG or TIFF from a photo program"
UNREAD = {
    ".czi": ("Zeiss CZI", _BY_FIJI),
    ".zvi": ("Zeiss ZVI", _BY_FIJI),
    ".nd2": ("Nikon ND2", _BY_FIJI),
    ".lif": ("Leica LIF", _BY_FIJI),
    ".dm3": ("Gatan DM3", _BY_FIJI),
    ".dm4": ("Gatan DM4", _BY_FIJI),
    ".mrc": ("MRC", _BY_FIJI),
    ".ims": ("Imaris", _BY_FIJI),
    ".dcm": ("DICOM", _BY_FIJI),
    ".ndpi": ("Hamamatsu NDPI", _BY_FIJI),
    **{suffix: (f"Olympus {suffix[1:].upper()}", _BY_FIJI) for suffix in (".oib", ".oir", ".vsi")},
    **{suffix: (suffix[1:].upper(), _BY_EXPORT) for suffix in (".heic", ".heif", ".avif", ".jp2")},
    **dict.fromkeys((".cr2", ".cr3", ".nef", ".arw", ".dng", ".orf"), ("camera raw", _BY_EXPORT)),
}


def is_image(name: str) -> bool:
    """By its suffix, whether or not the format is one that is read."""
    return name.lower().endswith((*SUFFIXES, *UNREAD))


def open_source(path: str | Path, progress: Progress = silent) -> Source:
    """A file's description. Only a video is decoded, to count its frames."""
    path = Path(path).absolute()
    suffix = path.suffix.lower()
    with decoding(path, "a video" if suffix in _VIDEOS else "an image"):
        with path.open("rb") as file:
            mark = file.read(4)
        if suffix in UNREAD:
            name, remedy = UNREAD[suffix]
            raise UnclumpError(f"{path} is in the {name} format, which Unclump does not read; {remedy}")
        if not mark:
            raise UnclumpError(f"{path} is empty")
        if mark in _TIFF_MARKS:
            from unclump.images.readers.tiff import open_tiff

            source = open_tiff(path)
        elif suffix in _VIDEOS:
            from unclump.images.readers.video import open_video

            source = open_video(path, progress)
        else:
            from unclump.images.readers.pictures import open_picture

            source = open_picture(path)

    def decode(time: int, plane: int, rect: Rect) -> np.ndarray:
        with decoding(path, "whole"):
            return source.decode(time, plane, rect).reshape(rect.height, rect.width, source.channels)

    return replace(source, decode=decode)


def open_image(
    path: str | Path, reading: Reading = AS_STORED, frame: int | None = None, default_reading: Reading = AS_STORED
) -> Image:
    """One image of a file, as it is displayed. A file of several frames needs a `frame`, from 0."""
    source = open_source(path)
    reading = source.settled(reading, default_reading)
    if frame is None and (frames := source.frames(reading)) > 1:
        raise UnclumpError(f"{path} has {frames:,} frames; say which one, from 0")
    return source.image(reading, frame or 0)


def open_frames(path: str | Path, reading: Reading = AS_STORED) -> list[Image]:
    """An image for each time point of a file."""
    source = open_source(path)
    return [source.image(reading, frame) for frame in range(source.frames(reading))]


def read_plane(path: str | Path) -> np.ndarray:
    """A mask or a map, as one (height, width) array."""
    return open_image(path).read().max(2)
