"""GeoJSON, as QuPath writes it: in pixels from the image's corner, with y down."""

from pathlib import Path
from typing import Any

import msgspec
import shapely

from unclump.data.geometry import CORNER
from unclump.io.annotations.marks import Annotations, Mark, StackPosition, joined

_OBJECTS = ("detection", "cell")


class _Feature(msgspec.Struct):
    geometry: dict[str, Any] | None
    properties: dict[str, Any] | None = None


def read(path: Path, document: Any) -> Annotations:
    """A collection, a list, one feature or one geometry. Beside detections, an annotation only says where they lie."""
    if isinstance(document, dict):
        document = document.get("features", [document if "geometry" in document else {"geometry": document}])
    features = [feature for feature in msgspec.convert(document, list[_Feature]) if feature.geometry]
    kinds = [
        (feature.properties or {}).get("objectType", (feature.properties or {}).get("object_type"))
        for feature in features
    ]
    marks, has_objects = [], any(kind in _OBJECTS for kind in kinds)
    for feature, kind in zip(features, kinds, strict=True):
        shape, plane = shapely.geometry.shape(feature.geometry), (feature.geometry or {}).get("plane", {})
        mark = Mark(
            shape,
            _class(feature.properties or {}),
            place=StackPosition(time=plane.get("t", 0), plane=plane.get("z", 0)),
        )
        parts = shapely.get_parts(shapely.get_parts(shapely.force_2d(shape)))
        sizes = shapely.get_dimensions(parts)
        marks += [mark._replace(shape=point) for point in parts[sizes == 0]]
        if (sizes == 2).any() and (kind in _OBJECTS or not has_objects):
            marks.append(mark._replace(shape=joined(parts)))
    return Annotations(path, "GeoJSON", marks, CORNER)


def _class(properties: dict[str, Any]) -> str | None:
    kind = properties.get("classification", properties.get("class"))
    if isinstance(kind, dict):
        kind = kind.get("name") or ": ".join(kind.get("names", ()))
    return None if kind in (None, "") else str(kind)
