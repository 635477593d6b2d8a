"""The formats of image files. Each reader is a module whose `open_source(path, progress)` gives a `Source`."""

from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import numpy as np

from unclump.data.geometry import Rect
from unclump.errors import UnclumpError
from unclump.files import decoding
from unclump.images.source import Source
from unclump.progress import Progress, silent


class ImageReader(NamedTuple):
    module: str  # in this package; it is imported when a file needs it
    suffixes: str
    signatures: tuple[bytes, ...] = ()  # if it has any, it reads just the files that start so, whatever their suffix
    holds: str = "an image"


READERS = (  # the first also tries any file that no other claims
    ImageReader("pictures", ".png .jpg .jpeg .jpe .jfif .bmp .webp .gif"),
    ImageReader("tiff", ".tif .tiff .btf .tf8 .lsm .stk .svs .qptiff", (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")),
    ImageReader("video", ".mp4 .mov .m4v .avi .mkv .webm .mpg .mpeg .wmv .mts", holds="a video"),
)
SUFFIXES = tuple(suffix for reader in READERS for suffix in reader.suffixes.split())
_SIGNATURE_BYTES = 16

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
    """Whether a file's suffix is an image's, be its format read or not."""
    return name.lower().endswith((*SUFFIXES, *UNREAD))


def open_file(path: str | Path, progress: Progress = silent) -> Source:
    """A file's description. Only a video is decoded, to count its frames."""
    path = Path(path).absolute()
    suffix = path.suffix.lower()
    with decoding(path, "an image"), path.open("rb") as file:
        start = file.read(_SIGNATURE_BYTES)
    if suffix in UNREAD and suffix not in SUFFIXES:
        name, remedy = UNREAD[suffix]
        raise UnclumpError(f"{path} is in the {name} format, which Unclump does not read; {remedy}")
    if not start:
        raise UnclumpError(f"{path} is empty")
    signed = [reader for reader in READERS if start.startswith(reader.signatures)]
    named = [reader for reader in READERS if suffix in reader.suffixes.split() and not reader.signatures]
    reader = (signed or named or READERS)[0]
    with decoding(path, reader.holds):
        source: Source = import_module(f"{__name__}.{reader.module}").open_source(path, progress)

    def decode(time: int, plane: int, rect: Rect) -> np.ndarray:
        with decoding(path, "whole"):
            return source.decode(time, plane, rect).reshape(rect.height, rect.width, source.channels)

    return replace(source, decode=decode)
