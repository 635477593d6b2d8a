"""What a TIFF's stored samples stand for."""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import tifffile
from tifffile import PHOTOMETRIC

from unclump.errors import UnclumpError

GREYS = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE)
LOOKED_UP = (PHOTOMETRIC.PALETTE, PHOTOMETRIC.MINISWHITE)
_RAMP = 0.8  # a palette with this much of a grey ramp is grey; its colours are for a microscope's annotations
_JPEGS = (6, 7, 33003, 33005, 33007, 34712, 34892)  # compressions whose decoders give RGB
_TWO_VALUED = 0.8  # the share of a true alpha band that is clear or opaque


def colouring_of(
    path: Path, page: tifffile.TiffPage, channels: int, use_palette: bool
) -> tuple[Callable[[np.ndarray], np.ndarray], int, np.dtype]:
    """What turns stored samples into brightnesses, and the number and the type of those."""
    kind, dtype, white = page.photometric, np.dtype(page.dtype).newbyteorder("="), 2**page.bitspersample - 1
    byte = np.dtype(np.uint8)
    if kind == PHOTOMETRIC.PALETTE and channels == 1 and use_palette:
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
    if kind == PHOTOMETRIC.YCBCR and page.compression not in _JPEGS:
        return lambda pixels: cv2.cvtColor(pixels[..., [0, 2, 1]], cv2.COLOR_YCrCb2RGB), 3, dtype
    if kind in (PHOTOMETRIC.CIELAB, PHOTOMETRIC.ICCLAB, PHOTOMETRIC.ITULAB, PHOTOMETRIC.CFA):
        raise UnclumpError(f"{path} holds {PHOTOMETRIC(kind).name} colour, which Unclump does not read; save it as RGB")
    if dtype.kind == "f" and "GDAL_NODATA" in page.tags:
        return lambda pixels: np.where(pixels == page.nodata, np.nan, pixels).astype(dtype), channels, dtype
    return lambda pixels: np.asarray(pixels, dtype), channels, dtype


def is_alpha(page: tifffile.TiffPage, some: Callable[[], np.ndarray]) -> bool:
    """An extra band is often data, such as near infrared, even if it is called alpha; then it has many values."""
    colours = 1 if page.photometric in GREYS else 3
    if page.samplesperpixel != colours + 1 or not page.extrasamples or np.dtype(page.dtype).kind != "u":
        return False
    opaque = (band := some()) == 2**page.bitspersample - 1
    return bool(opaque.all() or (page.extrasamples[0] and (opaque | (band == 0)).mean() > _TWO_VALUED))
