"""Which of the objects found count, and how they are reported."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np

from unclump.data.geometry import Rect
from unclump.data.units import DENSITY_UNITS, Length
from unclump.errors import UnclumpError

if TYPE_CHECKING:
    import shapely

    Areas = Sequence[np.ndarray | shapely.Geometry]  # rings of x, y rows, or regions

BORDER_RULES = ("count", "measure", "drop")


@dataclass(frozen=True, eq=False)
class Rules:
    """An object lies where its centre does. Sizes are equivalent diameters: pixels, or text such as `2.5um`."""

    include: Areas | None = None  # None is everywhere
    exclude: Areas = ()
    min_size: float | str | None = None
    max_size: float | str | None = None
    border: Literal["count", "measure", "drop"] = "count"  # count those that it cuts; and measure them too; or neither
    unit: str = "um"  # of the columns that are not in pixels

    def __post_init__(self) -> None:
        if self.border not in BORDER_RULES:
            raise UnclumpError(f"the border rule must be one of {', '.join(BORDER_RULES)}, not {self.border}")
        if self.unit not in DENSITY_UNITS:
            raise UnclumpError(f"the unit must be one of {', '.join(DENSITY_UNITS)}, not {self.unit}")
        least, most = self.sizes
        if least and most and least.in_pixels == most.in_pixels and least.amount > most.amount:
            raise UnclumpError(f"the least size, {self.min_size}, is above the greatest, {self.max_size}")

    @property
    def sizes(self) -> list[Length | None]:
        return [Length.of(size) if size else None for size in (self.min_size, self.max_size)]

    def region(self, frame: Rect, searched: shapely.Geometry | None) -> shapely.Geometry | None:
        """Where in the frame objects count. None is all of it."""
        if searched is None and self.include is None and not len(self.exclude):
            return None
        import shapely

        from unclump.data.rings import polygon_of

        def union(areas: Areas) -> shapely.Geometry:
            return shapely.union_all([a if isinstance(a, shapely.Geometry) else polygon_of(a) for a in areas])

        region = shapely.Polygon(frame.ring)
        if searched is not None:
            region = searched if region.covers(searched.envelope) else region & searched
        if self.include is not None:
            region &= union(self.include)
        return region - union(self.exclude) if len(self.exclude) else region
