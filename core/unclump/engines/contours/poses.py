"""Which turns and mirror images of a pattern differ enough to be worth trying, and placed outlines."""

from typing import NamedTuple

import numpy as np

from unclump.compiled import kernel
from unclump.engines.contours.pattern import POINTS, flipped
from unclump.engines.contours.template import Ranges

_SIDES = np.exp(2j * np.pi * np.arange(16) / 16)
_MIDDLE = 1.5  # the weight of an outline's mean point, which tells a turned horseshoe from its twin


class Proposals(NamedTuple):
    """Places where an object may lie."""

    outlines: np.ndarray  # (proposals, POINTS)
    hands: np.ndarray  # -1 for a mirror image, and else 1
    votes: np.ndarray

    @classmethod
    def joined(cls, parts: list[Proposals]) -> Proposals:
        nothing = cls(np.zeros((0, POINTS), complex), np.zeros(0), np.zeros(0))
        return cls(*map(np.concatenate, zip(nothing, *parts, strict=True)))

    def take(self, which: np.ndarray | slice) -> Proposals:
        return Proposals(*(array[which] for array in self))

    def best(self, count: int, tolerance: float) -> Proposals:
        """Those with the most votes, less any that is within `tolerance` of one with more."""
        ranked = self.take(np.argsort(-self.votes, kind="stable"))
        return ranked.take(np.flatnonzero(are_new(ranked.outlines, tolerance))[:count])


def distinct_poses(points: np.ndarray, ranges: Ranges, step: float, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
    """Turns about `step` radians apart and their hands, less those that a symmetry makes alike within `tolerance`."""
    count = 12 * int(np.ceil(2 * np.pi / step / 12))
    steps = np.array(sorted(range(1 - count // 2, count // 2 + 1), key=lambda n: (n < 0, abs(n))))
    steps = steps[np.abs(steps) * 2 * np.pi / count <= ranges.swing + step / 3]
    turns, dense = np.exp(2j * np.pi * np.arange(count) / count), np.append(points, (points + np.roll(points, 1)) / 2)
    alike = {}
    for hand in (1, -1):
        moved = (turns[:, None] * flipped(points, hand))[..., None].astype(np.complex64)
        alike[hand] = np.abs(moved - dense.astype(np.complex64)).min(2).max(1) < tolerance
    kept: list[tuple[int, int]] = []
    for hand in (1, -1) if ranges.mirror else (1,):
        for n in steps.tolist():
            if not any(alike[hand * other][(n - m) * other % count] for m, other in kept):
                kept.append((n, hand))
    numbers, hands = np.array(kept).T
    return ranges.heading * turns[numbers], hands.astype(float)


def are_new(outlines: np.ndarray, tolerance: float, known: int = 0) -> np.ndarray:
    """Which outlines differ from each new one before, in some extent or in their mean, by `tolerance` radii.

    The first `known` are taken to be new.
    """
    if not len(outlines):
        return np.zeros(0, bool)
    extents = _extents(np.ascontiguousarray(outlines))
    limits = tolerance * extents[:, : len(_SIDES) : 4].mean(1)
    corners = extents[:, [4, 0]]  # the greatest y and x
    rows, columns = ((corners - corners.min(0)) / (limits.max() + 1)).astype(np.int64).T + 1
    return _are_new(
        extents, limits, rows.copy(), columns.copy(), np.full((rows.max() + 2, columns.max() + 2), -1), known
    )


@kernel(fastmath=True)
def _extents(outlines: np.ndarray) -> np.ndarray:
    """How far each reaches towards each of _SIDES, and then its mean point."""
    extents = np.full((len(outlines), len(_SIDES) + 2), -1e18)
    for k in range(len(outlines)):
        middle = _MIDDLE * sum(outlines[k]) / outlines.shape[1]
        extents[k, -2], extents[k, -1] = middle.real, middle.imag
        for point in outlines[k]:
            for side in range(len(_SIDES)):
                reach = point.real * _SIDES[side].real + point.imag * _SIDES[side].imag
                extents[k, side] = max(extents[k, side], reach)
    return extents


@kernel(fastmath=True)
def _are_new(
    extents: np.ndarray, limits: np.ndarray, rows: np.ndarray, columns: np.ndarray, latest: np.ndarray, known: int
) -> np.ndarray:
    """`latest` is an empty grid, in each cell of which the new outlines are chained."""
    count = len(extents)
    earlier, new = np.empty(count, np.int64), np.ones(count, np.bool_)
    for k in range(count):
        for near in range(9 if k >= known else 0):
            other = latest[rows[k] + near // 3 - 1, columns[k] + near % 3 - 1]
            while other >= 0 and new[k]:
                gap = 0.0
                for side in range(len(_SIDES) + 2):
                    gap = max(gap, abs(extents[k, side] - extents[other, side]))
                new[k], other = gap > limits[k], earlier[other]
        if new[k]:
            earlier[k], latest[rows[k], columns[k]] = latest[rows[k], columns[k]], k
    return new
