"""Measures of outlines, which are exact for the polygons."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import shapely

from unclump.compiled import kernel
from unclump.data.outlines import Outlines
from unclump.parallel import parallel_map


class Shapes(NamedTuple):
    """One value for each object."""

    area: np.ndarray  # less its holes
    perimeter: np.ndarray  # of its outer ring
    feret_max: np.ndarray  # the greatest and the least width between parallel jaws
    feret_min: np.ndarray
    orientation: np.ndarray  # of the long axis, in degrees anticlockwise from the x axis, from 0 up to 180

    def scaled(self, factor: float) -> Shapes:
        perimeter, most, least = (length * factor for length in (self.perimeter, self.feret_max, self.feret_min))
        return Shapes(self.area * factor**2, perimeter, most, least, self.orientation)

    @property
    def diameter(self) -> np.ndarray:
        """The equivalent diameter: that of the disc with the same area."""
        return 2 * np.sqrt(self.area / np.pi)

    @property
    def circularity(self) -> np.ndarray:
        return 4 * np.pi * self.area / np.maximum(self.perimeter, 1e-150) ** 2


def shapes_of(outlines: Outlines, pixel: tuple[float, float] = (1.0, 1.0)) -> Shapes:
    """The measures of each outline, in the unit in which a pixel is so wide and so high."""
    return Shapes(*np.hstack(parallel_map(lambda block: _shapes_in(block, pixel), list(outlines.blocks()))))


def _shapes_in(outlines: Outlines, pixel: tuple[float, float]) -> Shapes:
    outlines = replace(outlines, vertices=outlines.vertices * pixel)
    polygons = outlines.polygons()
    sums = _moments_and_spans(outlines.vertices, outlines.ring_starts.astype(int), outlines.object_starts.astype(int))
    mass, x, y, xx, xy, yy, feret_max = sums.T
    mass = np.maximum(mass, 1e-300)
    turn = np.arctan2(-2 * (xy - x * y / mass), xx - yy - (x * x - y * y) / mass) / 2
    return Shapes(
        area=shapely.area(polygons).clip(0),
        perimeter=shapely.length(shapely.get_exterior_ring(polygons)),
        feret_max=feret_max,
        feret_min=shapely.length(shapely.minimum_width(polygons)),
        orientation=np.degrees(turn).round(6) % 180,
    )


@kernel()
def _moments_and_spans(vertices: np.ndarray, ring_starts: np.ndarray, object_starts: np.ndarray) -> np.ndarray:
    """What shapely lacks: the integrals of 1, x, y, xx, xy and yy, by Green's theorem, and the greatest width."""
    sums, ring_sums = np.zeros((len(object_starts) - 1, 7)), np.zeros(6)
    for number in range(len(sums)):
        outer = object_starts[number]
        left, top = vertices[ring_starts[outer], 0], vertices[ring_starts[outer], 1]
        for ring in range(outer, object_starts[number + 1]):
            before = ring_starts[ring + 1] - 1
            for at in range(ring_starts[ring], ring_starts[ring + 1]):
                x, y = vertices[before, 0] - left, vertices[before, 1] - top
                u, v = vertices[at, 0] - left, vertices[at, 1] - top
                cross, before = x * v - u * y, at
                ring_sums[0] += cross / 2
                ring_sums[1] += cross * (x + u) / 6
                ring_sums[2] += cross * (y + v) / 6
                ring_sums[3] += cross * (x * x + x * u + u * u) / 12
                ring_sums[4] += cross * (2 * x * y + x * v + u * y + 2 * u * v) / 24
                ring_sums[5] += cross * (y * y + y * v + v * v) / 12
            sign = 1.0 if (ring_sums[0] > 0) == (ring == outer) else -1.0
            for k in range(6):
                sums[number, k] += sign * ring_sums[k]
                ring_sums[k] = 0
        widest = 0.0
        for one in range(ring_starts[outer], ring_starts[outer + 1]):
            for other in range(ring_starts[outer], one):
                across, down = vertices[one, 0] - vertices[other, 0], vertices[one, 1] - vertices[other, 1]
                widest = max(widest, across * across + down * down)
        sums[number, 6] = np.sqrt(widest)
    return sums
