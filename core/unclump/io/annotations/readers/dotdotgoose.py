"""DotDotGoose's .pnt files, which cover a folder of images. It ignores EXIF rotation, and counts from the corner."""

from pathlib import Path
from typing import Any

import msgspec
import shapely

from unclump.data.geometry import CORNER
from unclump.io.annotations.marks import Annotations, Mark


class _Point(msgspec.Struct):
    x: float
    y: float


class _PointFile(msgspec.Struct):
    points: dict[str, dict[str, list[_Point]]]  # by image, and by class


def read(path: Path, document: Any) -> Annotations:
    images = msgspec.convert(document, _PointFile, strict=False).points
    marks = [
        Mark(shapely.Point(point.x, point.y), name, image)
        for image, classes in images.items()
        for name, points in classes.items()
        for point in points
    ]
    return Annotations(path, "DotDotGoose", marks, CORNER, ignores_rotation=True, images=dict.fromkeys(images))
