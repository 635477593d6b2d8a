"""From another program's coordinates to an image's pixels, as it is displayed."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely

from unclump.data.orientation import Orientation
from unclump.errors import PixelSizeNeeded, UnclumpError
from unclump.images.image import Image
from unclump.io.annotations.marks import Annotations


def place_on(annotations: Annotations, image: Image | None, name: str | None = None) -> Annotations:
    """The marks of that image, in its pixels as they are displayed. `name` is its path from the inputs' folder."""
    own = annotations
    if image is not None and len(annotations.by_image) > 1:
        name = name or (image.path.name if image.path else image.name)
        if (entry := annotations.entry_for(name)) is None:
            raise UnclumpError(
                f"{annotations.path} covers {len(annotations.by_image)} images, and {name} is not among them"
            )
        own = annotations.of(entry)
    shapes = shapely.transform(own.shapes, lambda points: _placed(points, own, image))
    marks = [mark._replace(shape=shape) for mark, shape in zip(own.marks, shapes, strict=True)]
    return replace(own, marks=marks, shift=0.0, unit="px", ignores_rotation=False, images=dict.fromkeys(own.images))


def _placed(points: np.ndarray, made: Annotations, image: Image | None) -> np.ndarray:
    """All the points of one image's marks. ImageJ's unit is the first of those it may be in which they fit."""
    if made.unit == "um" and not (image and image.pixel_size_um):
        if image:
            raise PixelSizeNeeded(f"{made.path} is in units of length, but {image.name} has no pixel size; give one")
        raise UnclumpError(f"{made.path} is in units of length, but its image was not given")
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
