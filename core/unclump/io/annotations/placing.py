"""From another program's coordinates to an image's pixels, as it is displayed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from unclump.data.orientation import Orientation
from unclump.errors import UnclumpError
from unclump.images.image import Image

if TYPE_CHECKING:
    from unclump.io.annotations.marks import Annotations


def placed(points: np.ndarray, made: Annotations, image: Image | None) -> np.ndarray:
    """All the points of one image's marks. ImageJ's unit is the first of those it may be in which they fit."""
    if made.unit == "um" and not (image and image.pixel_size_um):
        lack = f"{image.name} has no pixel size; give one" if image else "its image was not given"
        raise UnclumpError(f"{made.path} is in units of length, but {lack}")
    if image is None:
        return points + made.shift
    turn = _turn(made, image)
    micrometres = image.pixel_size_um and turn.pair(image.pixel_size_um)

    def scaled(pixel: Sequence[float] | None, zero: Sequence[float] = (0, 0)) -> np.ndarray:
        return turn.shown(points / (pixel or 1) + zero + made.shift, (image.width, image.height))

    def fits(tried: np.ndarray) -> bool:
        return bool(len(tried) and image.rect.grown(1).holds(tried).all())

    if made.unit != "imagej":
        return scaled(micrometres if made.unit == "um" else None)
    own = image.source.calibration if image.source else None
    for pixel, zero in ((own.imagej_pixel, own.imagej_zero), (own.pixel_size_um, (0, 0))) if own else ():
        if pixel and fits(tried := scaled(pixel, zero)):
            return tried
    if micrometres and max(micrometres) < 1 and fits(scaled(micrometres)):
        raise UnclumpError(f"{made.path} may be in pixels or in micrometres; name its columns X (px) or X (um)")
    return scaled(None)


def _turn(made: Annotations, image: Image) -> Orientation:
    """How the picture that the marks were made on is turned for display. A stated size tells which picture it was."""
    size, stated = (image.width, image.height), next(iter(made.images.values()), None)
    turn = image.source.orientation if image.source else Orientation()
    if stated and stated not in (size, turn.pair(size)):
        raise UnclumpError(
            f"{made.path} was made on an image of {stated[0]} x {stated[1]} pixels, "
            f"but {image.name} is {image.width} x {image.height}"
        )
    return turn if (stated != size if stated else made.ignores_rotation) else Orientation()
