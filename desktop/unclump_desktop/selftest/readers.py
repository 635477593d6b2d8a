"""A small file of each family, written by another library or by hand, and read back."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import PIL.Image
import tifffile
import xlsxwriter

import unclump
from unclump.data.geometry import Rect
from unclump_desktop.selftest import Checks, expect

_PIXELS = np.dstack([np.add.outer(np.arange(48) * slope, np.arange(64)) for slope in (1, 2, 3)]).astype(np.uint8)
_LOSS = 6.0  # levels by which a lossy codec may miss, on average
_CODECS = (None, "lzw", "zlib", "packbits", "lzma", "zstd", "jpeg", "jpeg2000", "jpegxl", "jpegxr", "webp", "lerc")
_DOT = (10.0, 20.0)
_MARKER = "<Marker_Type><Type>1</Type><Marker><MarkerX>10</MarkerX><MarkerY>20</MarkerY></Marker></Marker_Type>"
_TEXTS = {
    "dots.csv": "Zählung\nx;y\n10,0;20,0\n",
    "cell counter.xml": f"<CellCounter_Marker_File>{_MARKER}</CellCounter_Marker_File>",
    "labelme.json": json.dumps({"shapes": [{"points": [[10.5, 20.5]], "shape_type": "point"}]}),
    "goose.pnt": json.dumps({"points": {"a.png": {"bird": [{"x": 10.5, "y": 20.5}]}}}),
    "drawing.svg": '<svg viewBox="0 0 64 48" width="64" height="48"><circle cx="10" cy="20" r="6"/></svg>',
}


def _reads_back(path: Path, write: Callable[[Path], object]) -> None:
    write(path)
    error = np.abs(unclump.open_image(path, frame=0).read() - _PIXELS).mean()
    expect(error < _LOSS, f"{path.name} reads as another picture")


def _pictures(folder: Path) -> None:
    for suffix in (".png", ".jpg", ".bmp", ".webp", ".gif"):
        _reads_back(folder / f"picture{suffix}", PIL.Image.fromarray(_PIXELS).save)


def _tiffs(folder: Path) -> None:
    for codec in _CODECS:
        _reads_back(folder / f"{codec or 'plain'}.tif", partial(tifffile.imwrite, data=_PIXELS, compression=codec))


def _large_tiff(folder: Path) -> None:
    """One too large to be decoded whole, of which only the first and the last tile hold anything."""
    tile, path = np.full((512, 512), 7, np.uint8), folder / "large.tif"
    tiles: Any = iter([tile, *[None] * (32**2 - 2), tile])
    tifffile.imwrite(path, tiles, shape=(32 * 512,) * 2, dtype=np.uint8, tile=tile.shape, compression="zlib")
    expect(unclump.open_image(path).read(Rect(511, 0, 513, 1)).ravel().tolist() == [7, 0], "its tiles read wrongly")


def _videos(folder: Path) -> None:
    def write(codec: str, path: Path) -> None:
        writer = cv2.VideoWriter(str(path), cv2.CAP_FFMPEG, cv2.VideoWriter.fourcc(*codec), 10, _PIXELS.shape[1::-1])
        for _ in range(3):
            writer.write(np.ascontiguousarray(_PIXELS[..., ::-1]))
        writer.release()

    for codec, suffix in (("MJPG", ".avi"), ("mp4v", ".mp4")):
        _reads_back(folder / f"video{suffix}", partial(write, codec))


def _dots(folder: Path) -> None:
    for name, text in _TEXTS.items():
        (folder / name).write_text(text, "utf-8")
    with xlsxwriter.Workbook(folder / "dots.xlsx") as book:
        book.add_worksheet().add_table("A1:B2", {"data": [_DOT], "columns": [{"header": "x"}, {"header": "y"}]})
    mask = PIL.Image.new("L", (64, 48))
    mask.putpixel((int(_DOT[0]), int(_DOT[1])), 255)
    mask.save(folder / "mask.png")
    for path in folder.iterdir():
        expect(unclump.read_dots(path).points.round(1).tolist() == [list(_DOT)], f"{path.name} gives other dots")


CHECKS: Checks = {
    "PNG, JPEG, BMP, WebP and GIF": _pictures,
    "TIFF, in each compression": _tiffs,
    "large tiled TIFF": _large_tiff,
    "video": _videos,
    "files of dots and outlines": _dots,
}
