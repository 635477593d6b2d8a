"""Each object's size and shape."""

import numpy as np

from unclump.measuring.counted import Columns, CountedObjects, rounded

_LENGTHS = ("perimeter", "diameter", "feret_max", "feret_min")


def columns(objects: CountedObjects) -> Columns:
    sizes: Columns = {}
    for unit, shapes in objects.shapes.items():
        sizes |= {f"area_{unit}2": shapes.area} | {f"{name}_{unit}": getattr(shapes, name) for name in _LENGTHS}
    truest = next(iter(objects.shapes.values()))
    shape = {"orientation_deg": truest.orientation.round(1) % 180, "circularity": truest.circularity.round(3)}
    return dict(zip(sizes, rounded(np.array(list(sizes.values()))), strict=True)) | shape
