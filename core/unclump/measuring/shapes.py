"""Measures of outlines, which are exact for the polygons."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from unclump.compiled import inner, kernel
from unclump.data.detections import Outlines


class Shapes(NamedTuple):
    """One value for each object."""

    area: np.ndarray  # less its holes
    perimeter: np.ndarray  # of its outer ring
    feret_max: np.ndarray  # the greatest and the least width between parallel jaws
    feret_min: np.ndarray
    orientation: np.ndarray  # of the long axis, in degrees anticlockwise from the x axis, from 0 up to 180

    @property
    def diameter(self) -> np.ndarray:
        """That of the disc with the same area."""
        return 2 * np.sqrt(self.area / np.pi)

    @property
    def circularity(self) -> np.ndarray:
        return 4 * np.pi * self.area / np.maximum(self.perimeter, 1e-150) ** 2


def shapes_of(outlines: Outlines, pixel: tuple[float, float] = (1.0, 1.0)) -> Shapes:
    """In the unit in which a pixel is so wide and so high."""
    sums = _sums(outlines.vertices * pixel, outlines.ring_starts.astype(int), outlines.object_starts.astype(int))
    area, x, y, xx, xy, yy, perimeter, widest, narrowest = sums.T
    mass = np.maximum(area, 1e-300)
    turn = np.arctan2(-2 * (xy - x * y / mass), xx - yy - (x * x - y * y) / mass) / 2
    return Shapes(np.maximum(area, 0), perimeter, widest, narrowest, np.degrees(turn).round(6) % 180)


@kernel()
def _sums(vertices: np.ndarray, ring_starts: np.ndarray, object_starts: np.ndarray) -> np.ndarray:
    """The integrals of 1, x, y, xx, xy and yy, by Green's theorem; the perimeter; and both Feret diameters."""
    sums, ring_sums = np.zeros((len(object_starts) - 1, 9)), np.zeros(6)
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
                sums[number, 6] += np.sqrt((u - x) ** 2 + (v - y) ** 2) * (ring == outer)
            sign = 1.0 if (ring_sums[0] > 0) == (ring == outer) else -1.0
            for k in range(6):
                sums[number, k] += sign * ring_sums[k]
                ring_sums[k] = 0
        sums[number, 7], sums[number, 8] = _ferets(vertices[ring_starts[outer] : ring_starts[outer + 1]])
    return sums


@inner()
def _ferets(ring: np.ndarray) -> tuple[float, float]:
    """Wraps the convex hull edge by edge. The least width lies across an edge, and the greatest ends at a corner."""
    start = 0
    for at in range(len(ring)):
        if ring[at, 0] < ring[start, 0] or (ring[at, 0] == ring[start, 0] and ring[at, 1] < ring[start, 1]):
            start = at
    widest, narrowest, corner = 0.0, np.inf, start
    for _ in range(len(ring)):
        x, y, following, length = 0.0, 0.0, corner, 0.0
        for at in range(len(ring)):
            u, v = ring[at, 0] - ring[corner, 0], ring[at, 1] - ring[corner, 1]
            cross, distance = x * v - y * u, u * u + v * v
            widest, in_line = max(widest, distance), cross * cross <= 1e-20 * length * distance
            if distance > length if in_line else cross < 0:
                x, y, following, length = u, v, at, distance
        if length == 0:
            return 0.0, 0.0
        across = 0.0
        for at in range(len(ring)):
            across = max(across, abs(x * (ring[at, 1] - ring[corner, 1]) - y * (ring[at, 0] - ring[corner, 0])))
        narrowest, corner = min(narrowest, across / np.sqrt(length)), following
        if corner == start:
            break
    return np.sqrt(widest), narrowest
