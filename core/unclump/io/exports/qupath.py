"""GeoJSON, as QuPath reads it: in pixels from the image's corner, with y down."""

from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np
import shapely

from unclump.data.geometry import CORNER
from unclump.data.rings import region_of, to_complex
from unclump.display import class_colour
from unclump.files import write_list
from unclump.io.exports.results import FrameResult, Results


def write(file: BinaryIO, results: Results) -> None:
    """A detection for each object, with its class and its measurements."""
    file.write(b'{"type":"FeatureCollection","features":')
    write_list(file, (feature for result in results for feature in _features(result)))
    file.write(b"}")


def _features(result: FrameResult) -> Iterator[dict[str, Any]]:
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
