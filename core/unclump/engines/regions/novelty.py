"""Noticing an image that is unlike those that a model learned from.

A look holds four things that change little with the number of objects or the exposure: how contrast is shared
among four scales of detail; which channels vary together at the objects' scale; whether what stands out there is
bright or dark; and where the ground's level lies. Each is in units of how far it may differ in images of one kind.
"""

from collections.abc import Iterable, Sequence
from itertools import islice, pairwise

import cv2
import numpy as np

from unclump.engines.regions.preprocessing import Preprocessor, ScaledImage, spread
from unclump.errors import UnclumpError
from unclump.images.image import Image
from unclump.imaging.exposure import is_blank
from unclump.imaging.resampling import per_four_channels

_SCALES, _OBJECTS_SCALE = 4, 2  # halvings of the working image
_LEEWAY = (0.9, 0.35, 0.7, 0.75)  # of those four; at these, hardly any image of a model's own kind is flagged
_MOST_LOOKS, _MOST_TILES = 256, 8


def look_length(channels: int) -> int:
    return _SCALES + channels**2 + 2 * channels


def look_of(view: ScaledImage) -> np.ndarray:
    levels = [view.colours]
    for _ in range(_SCALES):
        levels.append(per_four_channels(cv2.pyrDown, levels[-1]))
    details = [
        (fine - per_four_channels(cv2.pyrUp, coarse)[: fine.shape[0], : fine.shape[1]]).reshape(-1, fine.shape[2])
        for fine, coarse in pairwise(levels)
    ]
    contrasts = np.log([np.sqrt(np.vdot(detail, detail) / detail.size) + 1e-4 for detail in details])
    detail = details[_OBJECTS_SCALE]
    together, strengths = detail.T @ detail, (detail**2).sum(1)
    ground = np.median(levels[_OBJECTS_SCALE], (0, 1))
    parts = (
        contrasts - contrasts[1:].mean(),
        together.ravel() / (np.trace(together) + 1e-9),
        strengths @ detail / ((strengths**1.5).sum() + 1e-9),
        ground / np.sqrt(len(ground)),
    )
    return np.concatenate([part / leeway for part, leeway in zip(parts, _LEEWAY, strict=True)], dtype=np.float32)


def looks_of(views: Iterable[ScaledImage], known: np.ndarray | None = None) -> np.ndarray | None:
    """What a model keeps of the tiles that it learns from, after the looks that it has `known` before."""
    shown = (
        view
        for view in spread(list(views), _MOST_LOOKS)
        if not (view.lighting.blank if view.lighting else is_blank(view.colours))
    )
    looks = [*(() if known is None else known), *map(look_of, shown)]
    return np.array(looks) if looks else None


def strangeness(tiles: Sequence[ScaledImage], known: np.ndarray | None) -> float:
    """How far the nearest of an image's larger tiles is from one that the model learned from. Up to 1 is familiar."""
    if known is None:
        return 0.0
    largest = max(tile.colours.size for tile in tiles)
    looks = (look_of(tile) for tile in tiles if 2 * tile.colours.size >= largest)
    return min(float(np.linalg.norm(known - look, axis=1).min()) for look in looks)


def strangeness_of(image: Image, preprocessor: Preprocessor, known: np.ndarray | None) -> float:
    """The same for the top of an image. It is infinite if the model cannot look at it, as with other channels."""
    try:
        band, own, _ = next(preprocessor.bands(image))
    except UnclumpError:
        return np.inf
    return strangeness([tile for tile, _ in islice(band.tiles(own), _MOST_TILES)], known)
