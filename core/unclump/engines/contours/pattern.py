"""A template at the working scale, in the forms that voting, fitting and completing need."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from unclump.data.rings import length_of, region_of, resampled, spaced, spread_over, unit
from unclump.engines.contours import rpm
from unclump.engines.contours.bending import Spine, tip_of

POINTS = 72  # on the outline, holes included
INNER_POINTS = 48  # over its area, by which overlaps are measured
_MODES = 10  # of the spline; finer ones would follow the noise of the edges
_FINE = 1.0  # working pixels between the points of a finished outline


@dataclass(frozen=True, eq=False)
class Pattern:
    """Lengths are in working pixels, and the middle of the area is at 0."""

    rings: list[np.ndarray]  # in full detail
    points: np.ndarray  # (POINTS,), ring after ring
    links: np.ndarray  # (POINTS, 2): the points before and after each on its ring
    size: float  # the root of the area
    spine: Spine | None
    origin: complex  # where the middle was

    @classmethod
    def of(cls, rings: list[np.ndarray]) -> Pattern:
        region = region_of(rings)
        origin = complex(*region.centroid.coords[0])
        rings = [spaced(ring - origin, _FINE) for ring in rings]
        outer = resampled(rings[0], 4 * POINTS)
        tip = tip_of(outer) if len(rings) == 1 else None
        if tip is not None:
            rings = [spaced(np.roll(outer, -tip), _FINE)]
        lengths = np.array([length_of(ring) for ring in rings])
        counts = np.maximum(6, POINTS * lengths / lengths.sum()).astype(int)
        counts[counts.argmax()] += POINTS - counts.sum()
        points = np.concatenate([resampled(ring, count) for ring, count in zip(rings, counts, strict=True)])
        runs = np.split(np.arange(POINTS), counts.cumsum()[:-1])
        links = np.concatenate([np.column_stack([np.roll(run, 1), np.roll(run, -1)]) for run in runs])
        spine = None if tip is None else Spine.of(points)
        return cls(rings, points, links, float(np.sqrt(region.area)), spine, origin)

    @property
    def outer(self) -> slice:
        """The points of the outer ring."""
        return slice(self.links[0, 0] + 1)

    @cached_property
    def perimeter(self) -> float:
        return float(np.abs(self.points[self.links[:, 1]] - self.points).sum())

    @cached_property
    def radius(self) -> float:
        return float(np.abs(self.points).max())

    @cached_property
    def modes(self) -> np.ndarray:
        return rpm.bending_modes(self.points / self.size, _MODES)

    @cached_property
    def opposites(self) -> np.ndarray:
        """For each point, the one that faces it across the object."""
        gaps = (self.points - self.points[:, None]) / self.normals(self.points[None], np.ones(1)).T
        misses = np.abs(gaps.imag) - self.perimeter / POINTS / 2
        return np.where(gaps.real > 1, 4 * misses.clip(0) + gaps.real / 4, np.inf).argmin(1)

    @cached_property
    def inside(self) -> np.ndarray:
        """The matrix that takes the points of an outline to points spread evenly over its area."""
        return rpm.carrying(self.points, spread_over(region_of(self.rings), INNER_POINTS))

    def normals(self, outlines: np.ndarray, hands: np.ndarray) -> np.ndarray:
        """The inward normals of rows of points. A hand is -1 for a mirror image, and else 1."""
        return unit(outlines.take(self.links[:, 1], 1) - outlines.take(self.links[:, 0], 1)) * (1j * hands[:, None])

    def areas(self, outlines: np.ndarray) -> np.ndarray:
        """The area of each, over the pattern's."""
        both = np.vstack([self.points, outlines - outlines[:, :1]])
        sums = np.abs((both.conjugate() * both[:, self.links[:, 1]]).imag.sum(1))
        return sums[1:] / sums[0]

    def at_rest(self, outlines: np.ndarray, hands: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The undistorted shape that is nearest to each outline, and the factor that turns and scales it there.

        Bending is no distortion to a shape with a spine.
        """
        middles = outlines.mean(1, keepdims=True)
        drawn = flipped(self.points - self.points.mean(), hands[:, None])
        turns = _turns(drawn, outlines - middles)
        if not self.spine:
            return middles + turns[:, None] * drawn, turns
        shapes = self.spine.bent(self.spine.headings(outlines), hands)
        factors = _turns(shapes, outlines - middles)
        return middles + factors[:, None] * shapes, unit(turns) * np.abs(factors)

    def finished(self, outline: np.ndarray) -> list[np.ndarray]:
        """The rings in full detail, carried by the spline that takes the points to `outline`."""
        return [matrix @ outline for matrix in self._carriers]

    @cached_property
    def nearest(self) -> list[np.ndarray]:
        """For each point of the detailed rings, the nearest of the points along its ring."""
        firsts = np.flatnonzero(self.links[:, 0] > np.arange(POINTS))
        counts = np.diff(firsts, append=POINTS)
        return [
            first + np.rint(np.arange(len(ring)) * count / len(ring)).astype(int) % count
            for first, count, ring in zip(firsts, counts, self.rings, strict=True)
        ]

    @cached_property
    def _carriers(self) -> list[np.ndarray]:
        return [rpm.carrying(self.points, ring) for ring in self.rings]


def flipped(points: np.ndarray, hands: np.ndarray | float) -> np.ndarray:
    """Mirrored from left to right where the hand is -1."""
    return points.real * hands + 1j * points.imag


def _turns(shapes: np.ndarray, outlines: np.ndarray) -> np.ndarray:
    """The least-squares factor from each centred row to its fellow."""
    return (outlines * shapes.conjugate()).sum(1) / (np.abs(shapes) ** 2).sum(1)
