"""Opening TIFF, PNG and JPEG files."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from unclump.errors import UnclumpError
from unclump.geometry import Rect
from unclump.image import Image
from unclump.io.files import reading

SUFFIXES = (".tif", ".tiff", ".png", ".jpg", ".jpeg")
MAX_DECODED_PIXELS = 1_000_000_000  # of a PNG or JPEG, which has to be decoded whole
_WHOLE_TIFF_BYTES = 256_000_000  # a larger TIFF is read a rectangle at a time
_MOST_UNNAMED_CHANNELS = 16
_TIFF_MARKS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_ORIENTATION = 274  # the EXIF tag; values from 5 up swap width and height

for _decoder in ("tifffile", "imagecodecs"):
    logging.getLogger(_decoder).setLevel(logging.CRITICAL)  # their failures reach the user as errors


def open_image(path: str | Path) -> Image:
    """An image whose pixels are decoded when first read. Transparency is left out, and EXIF rotation applied."""
    path = Path(path)
    with reading(path, "a TIFF, PNG or JPEG image"):
        with path.open("rb") as file:
            is_tiff = file.read(4) in _TIFF_MARKS
        shape, dtype, fetch = _tiff(path) if is_tiff else _picture(path)

    def guarded(rect: Rect) -> np.ndarray:
        with reading(path, "a whole image"):
            return np.atleast_3d(fetch(rect))

    return Image(path.name, shape[1], shape[0], shape[2], dtype, guarded, path=path.absolute())


def read_plane(path: str | Path) -> np.ndarray:
    """A mask or a map, as one (height, width) array."""
    return open_image(path).read().max(2)


def find_images(paths: Iterable[str | Path]) -> dict[str, Path]:
    """The files, and the images in and under the folders, each named by its path from their common folder."""
    files: dict[Path, None] = {}
    roots = []
    for given in paths:
        path = Path(os.path.abspath(given))  # noqa: PTH100 - resolving would rename linked files
        if not path.exists():
            raise UnclumpError(f"{given} does not exist")
        roots.append(path if path.is_dir() else path.parent)
        found = sorted(_images_under(path)) if path.is_dir() else [path]
        if not found:
            raise UnclumpError(f"{given} holds no TIFF, PNG or JPEG images")
        files |= dict.fromkeys(found)
    if not files:
        raise UnclumpError("no images were given")
    return dict(zip(names_of(list(files), roots), files, strict=True))


def names_of(files: Sequence[Path], folders: Sequence[Path] = ()) -> list[str]:
    """Each file's path from the deepest folder that holds them all, and all of `folders`."""
    common = os.path.commonpath([*folders, *(file.parent for file in files)])
    return [file.relative_to(common).as_posix() for file in files]


def _images_under(folder: Path) -> Iterable[Path]:
    for place, folders, names in os.walk(folder):
        results = {"overlays"} if {"objects", "overlays"} <= set(folders) else set()
        folders[:] = [name for name in folders if not name.startswith(".") and name not in results]
        yield from (Path(place, name) for name in names if name.lower().endswith(SUFFIXES) and name[0] != ".")


_Opened = tuple[tuple[int, ...], np.dtype, Callable[[Rect], np.ndarray]]


@lru_cache(maxsize=5)  # one more than a batch has workers
def _remembered(decode: Callable[[], Any]) -> Any:
    """Only the last few images stay decoded, however many are open."""
    return decode()


def _picture(path: Path) -> _Opened:
    import PIL.Image
    import PIL.ImageOps

    PIL.Image.MAX_IMAGE_PIXELS = None
    with PIL.Image.open(path, formats=("PNG", "JPEG")) as header:
        width, height = header.size
        if width * height > MAX_DECODED_PIXELS:
            raise UnclumpError(f"{path} is over the limit of {MAX_DECODED_PIXELS:,} pixels; save it as a tiled TIFF")
        if header.format == "PNG" and getattr(header, "n_frames", 1) > 1:
            raise UnclumpError(f"{path} is an animation; save its frames as separate images")
        turned = "exif" in header.info and header.getexif().get(_ORIENTATION, 1) >= 5
        layout = str(header.tile[0].args)
        deep = header.format == "PNG" and ";16" in layout
        plain = header.format == "PNG" and layout in ("L", "LA", "RGB", "RGBA") and "exif" not in header.info
        channels = 1 if layout.startswith("LA") or header.mode in ("1", "L", "I", "I;16") else 3

    def decode() -> np.ndarray:
        if deep or plain:  # Pillow is slower, and would cut 16-bit colour to 8
            import imagecodecs

            return np.atleast_3d(imagecodecs.png_decode(path.read_bytes()))[..., :channels]
        with PIL.Image.open(path) as picture:
            if "exif" in picture.info:
                PIL.ImageOps.exif_transpose(picture, in_place=True)
            picture.info.pop("transparency", None)
            mode = "L" if channels == 1 else "RGB"
            return np.asarray(picture if picture.mode == mode else picture.convert(mode))

    shape = (width, height, channels) if turned and not deep else (height, width, channels)
    return shape, np.dtype(np.uint16 if deep else np.uint8), lambda rect: _remembered(decode)[rect.slices]


def _tiff(path: Path) -> _Opened:
    import tifffile

    with tifffile.TiffFile(path) as tiff:
        series, page = tiff.series[0], tiff.series[0].keyframe
        stored, axes, dtype, size = series.shape, series.axes, series.dtype, series.nbytes
        pictures = sum(other.shape == stored for other in tiff.series)
        palette = page.colormap if page.photometric == tifffile.PHOTOMETRIC.PALETTE else None
        inverted = page.photometric == tifffile.PHOTOMETRIC.MINISWHITE and dtype.kind in "ub"
        white, has_extra = 2**page.bitspersample - 1, page.samplesperpixel in (2, 4) and bool(page.extrasamples)
    order = _axis_order(path, stored, axes, pictures)

    def decode() -> Any:
        if size <= _WHOLE_TIFF_BYTES:
            return tifffile.imread(path)
        import zarr

        return zarr.open(tifffile.imread(path, aszarr=True, level=0), mode="r")

    def fetch(rect: Rect) -> np.ndarray:
        window = dict(zip(order, rect.slices, strict=False))
        pixels = _remembered(decode)[tuple(window.get(axis, slice(None)) for axis in range(len(stored)))]
        pixels = pixels.transpose(order).reshape(rect.height, rect.width, -1)
        if palette is not None:
            return palette.T[pixels[..., 0].astype(np.intp)]
        return white - pixels.astype(np.int64) if inverted else pixels

    height, width = stored[order[0]], stored[order[1]]
    channels = 3 if palette is not None else int(np.prod([stored[axis] for axis in order[2:]]))
    # An extra band is data, such as near infrared, unless it is all opaque.
    if has_extra and width * height <= MAX_DECODED_PIXELS:
        channels -= bool((fetch(Rect(0, 0, width, height).within(Rect(0, 0, 1024, 1024)))[..., -1] == white).all())
    return (height, width, channels), np.dtype(dtype), lambda rect: fetch(rect)[..., :channels]


def _axis_order(path: Path, shape: tuple[int, ...], axes: str, pictures: int) -> list[int]:
    """Which axes are y, x and then the channels. A short axis with no name holds channels; a stack is refused."""
    if axes in ("QYX", "QQY") and shape[2] <= _MOST_UNNAMED_CHANNELS < shape[0]:
        axes = "YXQ"
    others = [axis for axis, name in enumerate(axes) if name not in "YX"]
    planes = pictures * int(
        np.prod([shape[a] for a in others if axes[a] not in ("CSQ" if shape[a] <= _MOST_UNNAMED_CHANNELS else "CS")])
    )
    if planes > 1:
        raise UnclumpError(f"{path} is a stack of {planes} planes; save each plane to count as an image of its own")
    return [axes.index("Y"), axes.index("X"), *others]
