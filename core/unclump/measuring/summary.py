"""An image's row: its count, its density and the statistics of its objects' sizes."""

import numpy as np

from unclump.data.units import DENSITY_UNITS
from unclump.measuring.counted import CountedObjects, rounded

PERCENTILES = (10, 50, 90)
Summary = dict[str, int | float | str | None]


def summary_of(objects: CountedObjects, sized: np.ndarray) -> Summary:
    """`sized` tells which objects are in the size statistics."""
    found, frame = objects.found, objects.field.rect
    area = frame.width * frame.height if found.searched is None else found.searched.area
    summary: Summary = {"count": len(found)}
    if len(found.class_names) > 1:
        summary |= {f"count_{name}": number for name, number in found.counts.items()}
    summary["on_border"] = int(objects.on_border.sum())
    for unit, (across, down) in objects.pixel_sizes.items():
        name, side = ("megapixel", 1000.0) if unit == "px" else DENSITY_UNITS[unit]
        summary[f"searched_area_{unit}2"] = float(area * across * down)
        summary[f"density_per_{name}"] = len(found) * side**2 / (area * across * down) if area else None
    summary |= {"size_of": found.size_of, "sized": int(sized.sum())}
    for unit, shapes in objects.shapes.items():
        sizes = shapes.diameter[sized]
        for basis, weights in (("number", np.ones(len(sizes))), ("volume", sizes**3)):
            values = percentiles(sizes, weights).tolist() if len(sizes) else [None] * len(PERCENTILES)
            summary |= {f"d{share}_{basis}_{unit}": value for share, value in zip(PERCENTILES, values, strict=True)}
    for unit, (across, down) in list(objects.pixel_sizes.items())[:-1]:
        summary |= {f"pixel_width_{unit}": float(across), f"pixel_height_{unit}": float(down)}
    numbers = [name for name, value in summary.items() if isinstance(value, float)]
    summary |= zip(numbers, rounded(np.array([summary[name] for name in numbers])).tolist(), strict=True)
    low, high = found.count_range or (None, None)
    return summary | {"model": found.source, "flag": found.flag, "range_low": low, "range_high": high}


def percentiles(diameters: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The sizes below which lie PERCENTILES of the weight. Each object stands at the middle of its own share."""
    order = np.argsort(diameters)
    below = np.cumsum(weights[order]) - weights[order] / 2
    return np.interp(np.multiply(PERCENTILES, weights.sum() / 100), below, diameters[order])
