"""Plane geometry that everything shares.

x runs right and y down, and an integer is a pixel's centre.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import shapely
lazy from numpy.typing import ArrayLike

CORNER = -0.5  # the shift from a program in which an integer is a pixel's top left corner
ANY_ANGLE = (-180.0, 180.0)  # degrees
_ANGLES = np.arange(24) * (np.pi / 12)
DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])  # the corners of a disc of radius 1
Point = tuple[float, float]


class Rect(NamedTuple):
    """The pixels left <= x < right, top <= y < bottom."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def corner(self) -> np.ndarray:
        return np.array([self.left, self.top])

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    @property
    def ring(self) -> np.ndarray:
        """The polygon around these pixels."""
        left, top, right, bottom = np.array(self) - 0.5
        return np.array([[left, top], [right, top], [right, bottom], [left, bottom]])

    def grown(self, by: int) -> Rect:
        return Rect(self.left - by, self.top - by, self.right + by, self.bottom + by)

    def within(self, other: Rect) -> Rect:
        """The part that lies in `other`."""
        left, top = max(self.left, other.left), max(self.top, other.top)
        return Rect(left, top, max(left, min(self.right, other.right)), max(top, min(self.bottom, other.bottom)))

    def seen_from(self, other: Rect) -> Rect:
        """The same pixels, counted from the corner of `other`."""
        return Rect(self.left - other.left, self.top - other.top, self.right - other.left, self.bottom - other.top)

    def holds(self, points: np.ndarray) -> np.ndarray:
        """Which points lie on these pixels."""
        x, y = points.T + 0.5
        return (x >= self.left) & (x < self.right) & (y >= self.top) & (y < self.bottom)


def values_at(plane: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The pixel nearest to each point; a point off the plane takes the border's."""
    x, y = np.moveaxis(np.rint(points).astype(np.intp), -1, 0)
    return plane[np.clip(y, 0, plane.shape[0] - 1), np.clip(x, 0, plane.shape[1] - 1)]


def covered(rings: Iterable[ArrayLike], points: np.ndarray) -> np.ndarray:
    """Which points lie in or on any of the polygons."""
    inside = np.zeros(len(points), bool)
    for ring in rings:
        inside |= shapely.intersects_xy(shapely.Polygon(ring), *points.T)
    return inside


def nearest(points: np.ndarray, point: np.ndarray, reach: float) -> int | None:
    distances = np.linalg.norm(points - point, axis=1)
    return int(distances.argmin()) if len(points) and distances.min() <= reach else None


def edge_at(rings: Iterable[ArrayLike], point: np.ndarray, reach: float) -> int | None:
    """The newest ring whose edge lies within reach."""
    near = [n for n, ring in enumerate(rings) if shapely.dwithin(shapely.LinearRing(ring), shapely.Point(point), reach)]
    return near[-1] if near else None


def runs_around(flags: np.ndarray) -> list[np.ndarray]:
    """The indices of each unbroken run of equal flags around a ring."""
    changes = np.flatnonzero(flags != np.roll(flags, 1))
    first = changes[0] if len(changes) else 0
    return np.split(np.roll(np.arange(len(flags)), -first), changes[1:] - first)


def points_of(array: np.ndarray) -> tuple[Point, ...]:
    return tuple((x, y) for x, y in np.asarray(array, float).round(2).tolist())


def array_of(points: Iterable[Point]) -> np.ndarray:
    return np.array(list(points), float).reshape(-1, 2)
