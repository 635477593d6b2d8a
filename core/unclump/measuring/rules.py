"""Which of the objects found count, and how they are reported."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import shapely

from unclump.data.geometry import Rect
from unclump.data.rings import polygon_of
from unclump.data.units import DENSITY_UNITS, Length
from unclump.errors import UnclumpError

Areas = Sequence[np.ndarray | shapely.Geometry]  # rings of x, y rows, or regions

BORDER_RULES = ("count", "measure", "drop")


@dataclass(frozen=True, eq=False)
class Rules:
    """Which objects count, and the unit of the tables. An object lies where its centre does.

    Parameters
    ----------
    include : sequence of numpy.ndarray or shapely.Geometry, optional
        Count only inside these areas. An array has shape (corners, 2): x and y in pixels. By default, everywhere.
    exclude : sequence of numpy.ndarray or shapely.Geometry
        Count nothing inside these.
    min_size, max_size : float or str, optional
        Limits on the equivalent diameter: a number of pixels, or text such as "2.5um".
    border : {"count", "measure", "drop"}
        Count the objects that the border cuts; take them into the size statistics too; or do neither.
    unit : {"nm", "um", "mm", "m"}
        Of the columns that are not in pixels.
    """

    include: Areas | None = None
    exclude: Areas = ()
    min_size: float | str | None = None
    max_size: float | str | None = None
    border: Literal["count", "measure", "drop"] = "count"
    unit: str = "um"

    def __post_init__(self) -> None:
        if self.border not in BORDER_RULES:
            raise UnclumpError(f"the border rule must be one of {', '.join(BORDER_RULES)}, not {self.border}")
        if self.unit not in DENSITY_UNITS:
            raise UnclumpError(f"the unit must be one of {', '.join(DENSITY_UNITS)}, not {self.unit}")
        least, most = self.sizes
        if least and most and least.in_pixels == most.in_pixels and least.amount > most.amount:
            raise UnclumpError(f"the minimum size, {self.min_size}, is above the maximum, {self.max_size}")

    @property
    def sizes(self) -> list[Length | None]:
        return [Length.of(size) if size else None for size in (self.min_size, self.max_size)]

    def region(self, frame: Rect, searched: shapely.Geometry | None) -> shapely.Geometry | None:
        """Where in the frame objects count. None is all of it."""
        if searched is None and self.include is None and not len(self.exclude):
            return None

        def union(areas: Areas) -> shapely.Geometry:
            return shapely.union_all([a if isinstance(a, shapely.Geometry) else polygon_of(a) for a in areas])

        region = shapely.Polygon(frame.ring)
        if searched is not None:
            region = searched if region.covers(searched.envelope) else region & searched
        if self.include is not None:
            region &= union(self.include)
        return region - union(self.exclude) if len(self.exclude) else region
