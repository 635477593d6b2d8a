"""labelme's JSON. It applies EXIF rotation, and counts from the corner."""

import io
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import shapely
lazy import PIL.Image

from unclump.data.geometry import CORNER
from unclump.data.rings import region_of_mask
from unclump.io.annotations.marks import Annotations, Mark, area_of, box, ellipse, joined

_UNUSED = ("__ignore__", "_background_")


class _Shape(msgspec.Struct):
    points: list[tuple[float, float]]
    label: str | None = None
    shape_type: str | None = None
    group_id: int | str | None = None
    mask: bytes | None = None


class _LabelmeFile(msgspec.Struct, rename="camel"):
    shapes: list[_Shape]
    image_path: str | None = None
    image_width: int | None = None
    image_height: int | None = None


def read(path: Path, document: Any) -> Annotations:
    """Areas with one label and one group_id are one object. Lines are left out."""
    file = msgspec.convert(document, _LabelmeFile, strict=False)
    marks: dict[object, Mark] = {}
    for number, shape in enumerate(shape for shape in file.shapes if shape.label not in _UNUSED):
        if (shape.shape_type or "").lower() in ("point", "points"):
            marks |= {
                (number, n): Mark(shapely.Point(p), shape.label, file.image_path) for n, p in enumerate(shape.points)
            }
        elif area := _area(shape):
            key = number if shape.group_id is None else (shape.label, str(shape.group_id))
            marks[key] = Mark(joined([area, marks[key].shape]) if key in marks else area, shape.label, file.image_path)
    size = (file.image_width, file.image_height) if file.image_width and file.image_height else None
    return Annotations(path, "labelme", list(marks.values()), CORNER, images={file.image_path: size})


def _area(shape: _Shape) -> shapely.Geometry | None:
    points, kind = np.array(shape.points), (shape.shape_type or "polygon").lower()
    if kind == "circle":
        return ellipse(points[0], *np.eye(2) * np.linalg.norm(points[1] - points[0]))
    if kind == "mask":
        pixels = np.asarray(PIL.Image.open(io.BytesIO(shape.mask or b""), formats=["PNG"]).convert("L"))
        return shapely.transform(region_of_mask(pixels), lambda corners: corners + np.floor(points.min(0)) - CORNER)
    return box(points) if kind == "rectangle" else None if kind.startswith("line") else area_of(points)
