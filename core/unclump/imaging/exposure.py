"""Putting brightness on one scale, whatever the exposure, offset and bit depth."""

from collections.abc import Sequence

import cv2
import numpy as np

from unclump.imaging.resampling import resize

_TAIL = 0.002  # the share of pixels left below -1, and above 1
_NOISE_SPAN = 25.0  # the least span, in standard deviations of noise, so that noise is never stretched into objects
_LEVEL_SPAN = 12.0  # and in grey levels, so that neither is rounding
_FAINT_CHANNEL = 0.25  # a channel with less of the widest channel's span is raised to this
_BLANK_SPREAD, _BLANK_PEAK = 0.07, 0.2  # of the detail in a blank image, on the scale of -1 to 1
_NOISE_PEAK = 6.0  # standard deviations that noise does not reach
_FADING = 0.62  # of the detail at twice the size; a half for white noise, and near 1 for objects
_SKEW, _KURTOSIS = 0.05, 0.15  # how far a bell curve's may stray by chance
_SAMPLE = 100_000  # pixels enough to find the tails


def _ends(pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each channel's lowest level and its span, leaving out the tails."""
    step = int(np.sqrt(pixels.shape[0] * pixels.shape[1] / _SAMPLE)) + 1
    ordered = np.sort(np.moveaxis(pixels[::step, ::step], 2, 0).reshape(pixels.shape[2], -1))
    skip = int(_TAIL * ordered.shape[1])
    return ordered[:, skip], ordered[:, -1 - skip] - ordered[:, skip]


def noise_of(pixels: np.ndarray, counted: np.ndarray | None = None) -> np.ndarray:
    """Each channel's standard deviation of noise, from the quieter half of its finest detail."""
    step = 2 * (int(np.sqrt(pixels.shape[0] * pixels.shape[1] / _SAMPLE)) + 1)
    first, second = slice(0, -1, step), slice(1, None, step)
    detail = pixels[first, first] - pixels[first, second] - pixels[second, first] + pixels[second, second]
    if counted is not None:
        detail = detail[counted[first, first]][None]
    ordered = np.sort(np.abs(np.moveaxis(detail, 2, 0).reshape(pixels.shape[2], -1)))
    quiet = ordered[:, : ordered.shape[1] // 2 + 1]
    return quiet.sum(1) / (0.65 * max(1, quiet.shape[1]))


def channel_gains(images: Sequence[np.ndarray]) -> np.ndarray:
    """Gains that keep a faint channel from being lost beside a bright one. They leave ordinary colour alone."""
    spans = np.array([np.maximum(_ends(pixels)[1], _NOISE_SPAN * noise_of(pixels)) for pixels in images]).max(0)
    return np.where(spans > 0, np.maximum(1, _FAINT_CHANNEL * spans.max() / np.maximum(spans, 1e-30)), 1)


def normalised(
    pixels: np.ndarray, gains: np.ndarray, whole_numbers: bool, like: np.ndarray | None = None
) -> np.ndarray:
    """The pixels with nearly all of them between -1 and 1, and channels in proportion to each other.

    A part of an image is treated `like` a sample of the whole.
    """
    like = pixels if like is None else like
    low, spans = _ends(like)
    least = _LEVEL_SPAN if whole_numbers else 1e-4 * float(np.abs(low).max()) + 1e-30
    span = max(float((np.maximum(spans, _NOISE_SPAN * noise_of(like)) * gains).max()), least)
    scales = 2 * gains / span
    matrix = np.column_stack([np.diag(scales), -low * scales - 1])
    return compress_tails(np.atleast_3d(cv2.transform(pixels, matrix)))


def compress_tails(levels: np.ndarray) -> np.ndarray:
    """Levels beyond -1 and 1 drawn in by a logarithm, in place."""
    flat = levels.reshape(-1)
    wild = np.flatnonzero(np.abs(flat) > 1)
    flat[wild] = np.sign(flat[wild]) * (1 + np.log(np.abs(flat[wild])))
    return levels


def is_blank(levels: np.ndarray) -> bool:
    """Whether a normalised image, at the working scale, holds nothing but noise and uneven light.

    Nothing may stand out from its detail at the size of objects. That detail must be faint or else, as with
    a camera's smoothed noise, fade at twice the size while the pixels follow a bell curve.
    """

    def detail(block: int) -> np.ndarray:
        coarse = resize(levels, max(1, levels.shape[1] // block), max(1, levels.shape[0] // block))
        return coarse - np.atleast_3d(cv2.blur(coarse, (28 // block | 1,) * 2))

    blocks = detail(4)
    spread = 1.25 * np.abs(blocks).mean()  # the standard deviation, were it noise
    if np.abs(blocks).max() > max(_BLANK_PEAK, _NOISE_PEAK * spread):
        return False
    if spread < _BLANK_SPREAD:
        return True
    if detail(8).std() > _FADING * blocks.std():
        return False
    pixels = (fine := detail(1)) / fine.std()
    return bool(abs((pixels**3).mean()) < _SKEW and abs((pixels**4).mean() - 3) < _KURTOSIS)
