"""The rows of the two tables: one for each object that counts, and one for the image."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from unclump.data.detections import Detections
from unclump.data.units import DENSITY_UNITS, MICROMETRES
from unclump.errors import UnclumpError
from unclump.images.image import Image
from unclump.measuring.pixels import mean_values
from unclump.measuring.rules import Rules
from unclump.measuring.shapes import Shapes, shapes_of

PERCENTILES = (10, 50, 90)
_DIGITS = 6  # significant ones, in the tables
_LENGTHS = ("perimeter", "diameter", "feret_max", "feret_min")


@dataclass(frozen=True, eq=False)
class Measurements:
    """Names carry their units. Those in units of length are there only if the image has a pixel size."""

    found: Detections  # the objects that count, and where they were looked for
    objects: dict[str, np.ndarray]  # columns of numbers, with a row for each of those
    summary: dict[str, int | float | str | None]
    sized: np.ndarray  # which objects are in the size statistics


def counted(image: Image, found: Detections, rules: Rules) -> Detections:
    """The objects that count by the rules, and where they were looked for."""
    scene = image.scene
    keep, region = _within_sizes(image, found, rules), rules.region(scene.rect, found.searched)
    if rules.border == "drop":
        keep &= ~_on_border(scene, found)
    if region is not None:
        import shapely

        if not region.area:
            raise UnclumpError(f"no part of {image.name} is included")
        keep &= shapely.intersects_xy(region, found.centres.clip(0, np.array(scene.rect[2:]) - 1))
    return replace(found.take(keep), searched=region)


def measure(image: Image, found: Detections, rules: Rules | None = None, *, means: bool = True) -> Measurements:
    """Apply the rules to what was found in an image, and measure the objects that are left.

    Without their `means`, no pixel is read.
    """
    rules, scene = rules or Rules(), image.scene
    found, pixels = counted(image, found, rules), {"px": (1.0, 1.0)}
    if size := image.pixel_size_um:
        pixels = {rules.unit: (size[0] / MICROMETRES[rules.unit], size[1] / MICROMETRES[rules.unit])} | pixels
    cut, unsized = _on_border(scene, found), found.marked("unsized")
    shapes = {
        unit: Shapes(*np.where(unsized, np.nan, shapes_of(found.outlines, pixel))) for unit, pixel in pixels.items()
    }
    objects = _columns(scene, image.channel_numbers * means, found, shapes, pixels) | {"on_border": cut.astype(int)}
    if found.added is not None:
        objects["added"] = found.added.astype(int)
    area = scene.width * scene.height if found.searched is None else found.searched.area
    sized = (~cut | (rules.border == "measure")) & ~unsized
    diameters = {unit: own.diameter[sized] for unit, own in shapes.items()}
    summary = _summary(found, diameters, cut, area, pixels)
    numbers = [name for name, value in summary.items() if isinstance(value, float)]
    summary |= zip(numbers, _rounded(np.array([summary[name] for name in numbers])).tolist(), strict=True)
    return Measurements(found, objects, summary, sized)


def percentiles(diameters: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The sizes below which lie PERCENTILES of the weight. Each object stands at the middle of its own share."""
    order = np.argsort(diameters)
    below = np.cumsum(weights[order]) - weights[order] / 2
    return np.interp(np.multiply(PERCENTILES, weights.sum() / 100), below, diameters[order])


def _on_border(scene: Image, found: Detections) -> np.ndarray:
    boxes = found.outlines.boxes()
    return ((boxes[:, :2] < 0.5) | (boxes[:, 2:] > np.array(scene.rect[2:]) - 1.5)).any(1)


def _within_sizes(image: Image, found: Detections, rules: Rules) -> np.ndarray:
    keep = np.ones(len(found), bool)
    for limit, passes in zip(rules.sizes, (np.greater_equal, np.less_equal), strict=True):
        if limit and not (limit.in_pixels or image.pixel_size_um):
            raise UnclumpError(f"{image.name} has no pixel size, which the size filter needs; give --pixel-size")
        if limit:
            pixel = (None if limit.in_pixels else image.pixel_size_um) or (1.0, 1.0)
            keep &= passes(shapes_of(found.outlines, pixel).diameter, limit.amount)
    return keep


def _columns(
    scene: Image, channels: list[int], found: Detections, shapes: dict[str, Shapes], pixels: dict[str, Any]
) -> dict[str, np.ndarray]:
    true_shape, lying = next(iter(shapes.values())), found.placements
    columns = {"score": found.scores.round(3)}
    for unit, pixel in reversed(pixels.items()):
        x, y = (found.centres.round(2) if unit == "px" else _rounded(found.centres * pixel, _DIGITS + 1)).T
        columns |= {f"x_{unit}": x, f"y_{unit}": y}
    sizes: dict[str, np.ndarray] = {}
    for unit, own in shapes.items():
        sizes |= {f"area_{unit}2": own.area} | {f"{name}_{unit}": getattr(own, name) for name in _LENGTHS}
    columns |= zip(sizes, _rounded(np.array(list(sizes.values()))), strict=True)
    columns |= {
        "orientation_deg": true_shape.orientation.round(1) % 180,
        "circularity": true_shape.circularity.round(3),
    }
    if channels:
        means = _rounded(mean_values(scene, found)).T
        columns |= {f"mean_channel_{number}": values for number, values in zip(channels, means, strict=True)}
    if lying:
        columns |= {"angle_deg": lying.angles.round(1), "scale": lying.scales.round(3), "mirrored": lying.mirrored * 1}
    hidden = lying.hidden.round(3) if lying else np.full(len(found), np.nan)
    return columns | {"hidden_share": hidden, "clump": found.clumps + 1, "clump_size": found.clump_sizes[found.clumps]}


def _summary(
    found: Detections, diameters: dict[str, np.ndarray], cut: np.ndarray, area: float, pixels: dict[str, Any]
) -> dict[str, Any]:
    summary: dict[str, Any] = {"count": len(found)}
    if len(found.class_names) > 1:
        summary |= {f"count_{name}": number for name, number in found.counts.items()}
    summary["on_border"] = int(cut.sum())
    for unit, (across, down) in pixels.items():
        name, side = ("megapixel", 1000.0) if unit == "px" else DENSITY_UNITS[unit]
        summary[f"searched_area_{unit}2"] = float(area * across * down)
        summary[f"density_per_{name}"] = len(found) * side**2 / (area * across * down)
    summary |= {"size_of": found.size_of, "sized": len(diameters["px"])}
    for unit, sizes in diameters.items():
        for basis, weights in (("number", np.ones(len(sizes))), ("volume", sizes**3)):
            values = percentiles(sizes, weights).tolist() if len(sizes) else [None] * len(PERCENTILES)
            summary |= {f"d{share}_{basis}_{unit}": value for share, value in zip(PERCENTILES, values, strict=True)}
    for unit, (across, down) in list(pixels.items())[:-1]:
        summary |= {f"pixel_width_{unit}": float(across), f"pixel_height_{unit}": float(down)}
    return summary | {"model": found.source, "flag": found.flag}


def _rounded(values: np.ndarray, digits: int = _DIGITS) -> np.ndarray:
    places = digits - 1 - np.floor(np.log10(np.abs(values) + 1e-30))
    up, down = 10 ** np.maximum(places, 0), 10 ** np.maximum(-places, 0)
    return np.rint(values * up / down) * down / up
