"""The objects of an image that count, and what every measurement may ask of them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import shapely

from unclump.data.detections import Detections
from unclump.data.frame import FieldOfView
from unclump.data.units import MICROMETRES, PixelSize
from unclump.errors import PixelSizeNeeded, UnclumpError
from unclump.images.image import Image
from unclump.measuring.rules import Rules
from unclump.measuring.shapes import Shapes, shapes_of

DIGITS = 6  # significant ones, in the tables
Columns = dict[str, np.ndarray]  # a number for each object, under a name that carries its unit
_ALL_MISSING = "not searched: all its pixels are missing or transparent"


@dataclass(frozen=True, eq=False)
class CountedObjects:
    found: Detections
    field: FieldOfView
    unit: str  # of lengths, where there is a pixel size
    image: Image | None = None  # the window measures sizes without one

    @cached_property
    def pixel_sizes(self) -> dict[str, PixelSize]:
        """A pixel's width and height in each unit of the tables. The truest comes first, and "px" last."""
        size, factor = self.field.pixel_size_um, MICROMETRES[self.unit]
        return ({self.unit: (size[0] / factor, size[1] / factor)} if size else {}) | {"px": (1.0, 1.0)}

    @cached_property
    def shapes(self) -> dict[str, Shapes]:
        """The measures in each of those units. They are NaN for an object that has no outline of its own."""
        in_pixels, unsized = shapes_of(self.found.outlines), self.found.marked("unsized")
        shapes = {
            unit: in_pixels.scaled(pixel[0]) if pixel[0] == pixel[1] else shapes_of(self.found.outlines, pixel)
            for unit, pixel in self.pixel_sizes.items()
        }
        return {unit: Shapes(*np.where(unsized, np.nan, own)) for unit, own in shapes.items()}

    @cached_property
    def on_border(self) -> np.ndarray:
        return _on_border(self.found, self.field)


def apply_rules(found: Detections, field: FieldOfView, rules: Rules) -> Detections:
    """The objects that count, and the region in which they were looked for."""
    keep, region = _within_sizes(found, field, rules), rules.region(field.rect, found.searched)
    if rules.border == "drop":
        keep &= ~_on_border(found, field)
    if region is not None and not region.area and not (found.searched is not None and found.searched.is_empty):
        raise UnclumpError(f"no part of {field.name} is included")
    if field.missing is not None:
        region = (shapely.Polygon(field.rect.ring) if region is None else region) - field.missing
        found = found if region.area else replace(found, flag=_ALL_MISSING)
    if region is not None:
        keep &= shapely.intersects_xy(region, found.centres.clip(0, np.array(field.rect[2:]) - 1))
    return replace(found.take(keep), searched=region)


def rounded(values: np.ndarray, digits: int = DIGITS) -> np.ndarray:
    """To so many significant digits."""
    places = digits - 1 - np.floor(np.log10(np.abs(values) + 1e-30))
    up, down = 10 ** np.maximum(places, 0), 10 ** np.maximum(-places, 0)
    return np.rint(values * up / down) * down / up


def _on_border(found: Detections, field: FieldOfView) -> np.ndarray:
    """Which objects reach the outermost pixels that have values."""
    boxes = found.outlines.boxes()
    cut = ((boxes[:, :2] < 0.5) | (boxes[:, 2:] > np.array(field.rect[2:]) - 1.5)).any(1)
    if field.missing is not None:
        cut[shapely.STRtree(found.outlines.polygons()).query(field.missing, "dwithin", 1.0)] = True
    return cut


def _within_sizes(found: Detections, field: FieldOfView, rules: Rules) -> np.ndarray:
    keep = np.ones(len(found), bool)
    for limit, passes in zip(rules.sizes, (np.greater_equal, np.less_equal), strict=True):
        if limit and not (limit.in_pixels or field.pixel_size_um):
            raise PixelSizeNeeded(f"{field.name} has no pixel size, which the size filter needs; give it one")
        if limit:
            pixel = (None if limit.in_pixels else field.pixel_size_um) or (1.0, 1.0)
            keep &= passes(found.outlines.diameters(pixel), limit.amount)
    return keep
