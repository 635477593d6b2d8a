"""GeoJSON, as QuPath reads and writes it: in pixels from the image's corner, with y down."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
import shapely

from unclump.data.rings import region_of, to_complex
from unclump.display import class_colour
from unclump.files import write_list, writing
from unclump.io.annotations.marks import CORNER, Annotations, Mark, StackPosition, joined

if TYPE_CHECKING:
    from unclump.io.exports.results import Result, Results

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


def write(path: Path, results: Results) -> None:
    """A detection for each object, with its class and its measurements."""
    with writing(path) as file:
        file.write(b'{"type":"FeatureCollection","features":')
        write_list(file, (feature for result in results() for feature in _features(result)))
        file.write(b"}")


def _features(result: Result) -> Iterator[dict[str, Any]]:
    found, columns = result.measured.found, result.measured.objects
    rows = np.column_stack(list(columns.values()))
    for index, rings in enumerate(result.rings(CORNER)):
        geometry = {"type": "Polygon", "coordinates": [np.vstack([ring, ring[:1]]).tolist() for ring in rings]}
        if not shapely.Polygon(rings[0], rings[1:]).is_valid:  # which QuPath would refuse
            geometry = shapely.geometry.mapping(region_of([to_complex(ring) for ring in rings]))
        kind = int(found.classes[index])
        yield {
            "type": "Feature",
            "geometry": geometry | ({"plane": {"c": -1, "z": 0, "t": result.frame}} if result.frame else {}),
            "properties": {
                "objectType": "detection",
                "name": str(index + 1),
                "classification": {"name": found.class_names[kind], "color": class_colour(kind)},
                "measurements": {
                    name: value for name, value in zip(columns, rows[index].tolist(), strict=True) if value == value
                },
            },
        }
