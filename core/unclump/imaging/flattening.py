"""Taking the light out of an image: its slow changes, and the exposure.

What is left is each pixel's difference from the ground around it, over the contrast of the image's usual objects.
Both are medians or ranks, so that a speck, a label or a slope of light changes nothing elsewhere.
"""

from typing import NamedTuple

import cv2
import numpy as np

from unclump.data.geometry import Rect
from unclump.imaging.exposure import compress_tails, noise_of
from unclump.imaging.resampling import per_four_channels

BLOCK = 16  # pixels, about one object; the ground is the median of five by five such blocks
_RANK = 0.85  # among the peaks of the blocks that hold something
_OUTLIERS = 10  # and so many blocks at least lie above it, so that one bright object in a small image has no say
_ABOVE_NOISE = 3.0  # standard deviations from which a block holds something
_FAINTEST = 0.25  # and the share of the contrast from which it does
_NOISE_CONTRAST = 8.0  # the least contrast, in standard deviations, so that noise is never stretched into objects
_LEVEL_CONTRAST = 4.0  # and in grey levels, so that neither is rounding
_RIM, _STRAIGHT = 2, 0.03  # pixels that resampling blends with padding; the most of the next row that has its value
_LONG, _THIN, _OUTSHINES = 5, 2, 5.0  # a line's least length and most width in blocks; and its ratio of contrast
_KEPT = 0.4  # contrasts by which the ground may differ from its usual level, and still show


class Lighting(NamedTuple):
    """An image's usual ground, for each channel, and its objects' usual contrast. Both are after the gains."""

    ground: np.ndarray
    contrast: float
    blank: bool  # nothing stands out from the noise


def flattened(
    pixels: np.ndarray,
    whole_numbers: bool,
    counted: np.ndarray | None = None,
    lighting: Lighting | None = None,
    zoom: float = 1.0,
) -> tuple[np.ndarray, Lighting]:
    """(height, width, channels) pixels with the ground near 0 and most objects within 1 of it.

    Only the pixels that the mask `counted` keeps have a say in the lighting, unless that is given. The `zoom` is
    that by which they were resampled.
    """
    height, width = pixels.shape[:2]
    if (content := _unpadded(pixels)) != Rect(0, 0, width, height):
        levels = np.zeros_like(pixels)
        kept = None if counted is None else counted[content.slices]
        levels[content.slices], lighting = flattened(pixels[content.slices], whole_numbers, kept, lighting, zoom)
        return levels, lighting
    padded = np.pad(pixels, ((0, -height % BLOCK), (0, -width % BLOCK), (0, 0)), "symmetric")
    coarse = per_four_channels(_ground, padded)
    detail = pixels - _enlarged(coarse)[:height, :width]
    if lighting is None:
        blocks = np.ones(coarse.shape[:2], bool) if counted is None else _peaks((~counted).astype(np.float32)) == 0
        blocks |= ~blocks.any()
        least = _LEVEL_CONTRAST if whole_numbers else 1e-4 * float(np.abs(coarse[blocks]).max()) + 1e-30
        noise = float(noise_of(pixels, counted).max()) * max(zoom, 1) ** 2  # enlarging smooths it, and so hides it
        least = max(least, _NOISE_CONTRAST * noise)
        strength = np.maximum.reduce([np.abs(cv2.medianBlur(plane, 3)) for plane in cv2.split(detail)])
        peaks = _peaks(strength)
        contrast, filled = _contrast(peaks, blocks, noise)
        if (lines := _lines(strength, contrast)) is not None:
            others = _contrast(peaks, blocks & ~lines, noise)
            contrast, filled = others if 2 * least < others[0] < contrast / _OUTSHINES else (contrast, filled)
        lighting = Lighting(
            np.median(coarse[filled if filled.any() else blocks], 0), max(contrast, least), contrast < least
        )
    detail *= np.float32(1 / lighting.contrast)
    kept = _KEPT * np.tanh((coarse - lighting.ground) / (_KEPT * lighting.contrast))
    detail += _enlarged(kept.astype(np.float32))[:height, :width]
    return compress_tails(detail), lighting


def _unpadded(pixels: np.ndarray) -> Rect:
    """The picture, less any margins of one value that cut it off along a straight line."""
    ends = []
    for plane in (pixels[..., 0].T, pixels[..., 0], pixels[:, ::-1, 0].T, pixels[::-1, :, 0]):
        wide = 0
        if np.ptp(plane[0]) <= (rounding := 1e-6 * abs(plane[0, 0])):
            same = np.abs(plane - plane[0, 0]) <= rounding
            flat = int(np.argmin(same.all(1)))
            across = ~same.all(0)  # leaves out the margins at right angles to this one
            if flat and flat + _RIM + BLOCK < len(plane) and across.sum() > 4 * BLOCK:
                wide = (flat + _RIM) * bool(same[flat + _RIM, across].mean() < _STRAIGHT)
        ends.append(wide)
    frame = Rect(0, 0, pixels.shape[1], pixels.shape[0])
    content = Rect(ends[0], ends[1], frame.right - ends[2], frame.bottom - ends[3])
    return content if min(content.width, content.height) > 0 else frame


def _ground(pixels: np.ndarray) -> np.ndarray:
    means = cv2.resize(pixels, None, fx=1 / BLOCK, fy=1 / BLOCK, interpolation=cv2.INTER_AREA)
    return cv2.merge([cv2.medianBlur(plane, 5) for plane in cv2.split(means)])


def _enlarged(blocks: np.ndarray) -> np.ndarray:
    return per_four_channels(lambda some: cv2.resize(some, None, fx=BLOCK, fy=BLOCK), blocks)


def _peaks(plane: np.ndarray) -> np.ndarray:
    """The greatest value in each block."""
    return cv2.dilate(plane, np.ones((BLOCK, BLOCK), np.uint8), anchor=(0, 0))[::BLOCK, ::BLOCK]


def _contrast(peaks: np.ndarray, blocks: np.ndarray, noise: float) -> tuple[float, np.ndarray]:
    """The peak of the faintest large group of blocks that stands clear of noise and fainter ones; and the group."""
    contrast = 0.0
    for _ in range(6):
        filled = blocks & (peaks > max(_ABOVE_NOISE * noise, _FAINTEST * contrast))
        ranked = np.append(0, np.sort(peaks[filled]))
        last = len(ranked) - 1
        contrast = float(ranked[int(np.ceil(min(_RANK * last, max(last - _OUTLIERS, last / 2))))])
    return contrast, filled


def _lines(strength: np.ndarray, contrast: float) -> np.ndarray | None:
    """The blocks along a fibre, a bar or the rim of a dish, if such lines are nearly all that has this contrast."""
    strong = (strength[::2, ::2] > _FAINTEST * contrast).view(np.uint8)
    _, pieces, stats, _ = cv2.connectedComponentsWithStats(strong)
    lengths, areas = 2 * np.hypot(stats[1:, 2], stats[1:, 3]) / BLOCK, 4 * stats[1:, 4] / BLOCK**2
    slender = (lengths > _LONG) & (areas < _THIN * lengths)
    if areas[slender].sum() <= 0.7 * areas.sum():
        return None
    along = _peaks(np.append(False, slender)[np.asarray(pieces, int)].repeat(2, 0).repeat(2, 1).view(np.uint8))
    return cv2.dilate(along, np.ones((3, 3), np.uint8)) > 0
