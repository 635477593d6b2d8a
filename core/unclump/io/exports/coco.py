"""COCO's JSON, which covers many images and counts from the corner."""

from collections.abc import Iterator
from typing import Any, BinaryIO

import msgspec
import numpy as np
import shapely

from unclump.data.geometry import CORNER
from unclump.data.rings import keyholed
from unclump.files import write_list
from unclump.io.exports.results import Results


def write(file: BinaryIO, results: Results) -> None:
    """A polygon for each object. COCO has no holes, so each is joined to the outside by a cut with no width."""
    images: list[dict[str, Any]] = []

    def annotations() -> Iterator[dict[str, Any]]:
        earlier = 0
        for row, result in results.with_rows():
            found, (width, height) = result.measured.found, result.size
            frame = {"frame": result.frame} if result.frames > 1 else {}
            areas = shapely.area(found.outlines.polygons())  # also of those that the tables leave unsized
            images.append(
                {"id": len(images) + 1, "file_name": row.image_text, "width": width, "height": height} | frame
            )
            yield from (
                {
                    "id": earlier + index + 1,
                    "image_id": len(images),
                    "category_id": int(found.classes[index]) + 1,
                    "segmentation": [keyholed(rings).ravel().tolist()],
                    "area": round(float(areas[index]), 2),
                    "bbox": [*rings[0].min(0).tolist(), *np.ptp(rings[0], axis=0).round(2).tolist()],
                    "iscrowd": 0,
                    "score": float(result.measured.objects["score"][index]),
                }
                for index, rings in enumerate(result.rings(CORNER))
            )
            earlier += len(found)

    file.write(b'{"annotations":')
    write_list(file, annotations())
    categories = [{"id": number, "name": name} for number, name in enumerate(results.class_names, 1)]
    rest = {"images": images, "categories": categories, "info": {"description": "Found by Unclump"}}
    file.write(b"," + msgspec.json.encode(rest)[1:])
