"""Edges linked into short, smooth curvelets, and the graph of those that lie near each other.

An edge has two sides, which two objects may own. Each side that an object may lie on is a curvelet of its
own, and runs as a ring does, with that side on its inside.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely

from unclump.compiled import kernel
from unclump.data.rings import to_points, unit
from unclump.engines.contours.edges import Plane
from unclump.engines.contours.grid import Targets, gridded

NEIGHBOURS = 6
_WEAKEST = 0.1  # the least chance of an edge
_LONGEST, _SHORTEST = 14, 3  # edge pixels
_CORNER = 0.6  # radians of turn over four pixels
_LEAST_SIDE = 0.12  # the least chance that a side is the object's
_NEAR = 22.0  # working pixels between the middles of neighbours
_GAP = 3.0  # and across a gap in one contour
_CELL = 4.0  # working pixels; about the reach of a claim
_CREST = 1.15  # the network spreads an edge over two pixels, so its crest falls short of 1
# A link costs its step forward, plus these times its step aside and its turn; one that costs more than this is a gap.
_ASIDE, _TURNING, _DEAREST = 2.0, 5.0, 4.0
_HOLLOW = 1.7  # how much more a hollow turn counts: two objects meet in one, however gentle
_SWAP = 0.8  # and what a change of the object's side counts, in radians


@dataclass(frozen=True, eq=False)
class Curvelets:
    """Points in runs, one for each curvelet."""

    points: np.ndarray  # x + iy
    normals: np.ndarray  # inward
    weights: np.ndarray  # the length that each point stands for, times the chance that an object ends there
    starts: np.ndarray  # (curvelets + 1,), into points

    def __len__(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def lengths(self) -> np.ndarray:
        """The number of points in each."""
        return np.diff(self.starts)

    @cached_property
    def numbers(self) -> np.ndarray:
        """The curvelet of each point."""
        return np.repeat(np.arange(len(self)), self.lengths)

    @cached_property
    def masses(self) -> np.ndarray:
        return np.bincount(self.numbers, self.weights, len(self)).astype(float)  # of nothing, it gives integers

    @cached_property
    def probes(self) -> np.ndarray:
        """The first, middle and last point of each, as indices."""
        first, last = self.starts[:-1], self.starts[1:] - 1
        return np.column_stack([first, (first + last) // 2, last])

    @cached_property
    def targets(self) -> Targets:
        """The points on a grid, each owned by its curvelet."""
        return gridded(self.points, self.normals, self.weights, self.numbers, _CELL)

    @cached_property
    def sparse_targets(self) -> Targets:
        """The same with every other point, which is all that a fit needs."""
        kept = (np.arange(len(self.points)) - self.starts[self.numbers]) % 2 == 0
        weights = np.add.reduceat(self.weights, np.flatnonzero(kept))
        return gridded(self.points[kept], self.normals[kept], weights, self.numbers[kept], 1.5 * _CELL)

    @cached_property
    def neighbours(self) -> np.ndarray:
        """(curvelets, NEIGHBOURS): the nearest others, and -1 where there are too few."""
        middles = self.points[self.probes[:, 1]]
        places = shapely.points(to_points(middles))
        one, other = shapely.STRtree(places).query(
            shapely.box(*(shapely.bounds(places) + _NEAR * np.array([-1, -1, 1, 1])).T)
        )
        distances = np.abs(middles[one] - middles[other])
        order = np.lexsort((distances, one))
        order = order[distances[order] > 1]  # not itself, nor its other side
        one, other = one[order], other[order]
        ranks = np.arange(len(one)) - np.searchsorted(one, one)
        table = np.full((len(self), NEIGHBOURS), -1)
        table[one[ranks < NEIGHBOURS], ranks[ranks < NEIGHBOURS]] = other[ranks < NEIGHBOURS]
        return table

    @cached_property
    def graph(self) -> tuple[np.ndarray, np.ndarray]:
        """Pairs of neighbours, and how well one carries the other on, from 0 to 1."""
        one, rank = np.nonzero(self.neighbours >= 0)
        pairs = np.unique(np.sort(np.column_stack([one, self.neighbours[one, rank]])), axis=0)
        ends, beginnings = self.probes[pairs, 2], self.probes[pairs[:, ::-1], 0]
        turns = self.normals[beginnings] * self.normals[ends].conjugate()
        smooth = np.clip(np.where(turns.imag > 0, 0.5 + turns.real / 2, turns.real), 0, 1) ** 2  # objects are convex
        return pairs, (smooth * np.exp(-((np.abs(self.points[ends] - self.points[beginnings]) / _GAP) ** 2))).max(1)


def find_curvelets(maps: np.ndarray) -> Curvelets:
    points, normals, strengths, sides, index = _ridges(maps, int(np.count_nonzero(maps[..., Plane.EDGE] > _WEAKEST)))
    order, signs, starts = _linked(points, normals, index, np.argsort(-strengths, kind="stable"))
    points, normals, strengths, sides = points[order], normals[order] * signs, strengths[order], sides[order] * signs
    steps = np.abs(np.diff(points, append=0))
    steps[starts[1:] - 1] = 1
    starts = _cut(normals, sides, starts)

    numbers = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    lengths = np.diff(starts)
    chances = 0.5 + 0.5 * np.clip(np.bincount(numbers, sides, len(lengths)) / lengths, -1, 1)
    parts = []
    for way, chance in ((1, chances), (-1, 1 - chances)):
        kept = (chance > _LEAST_SIDE) & (lengths >= _SHORTEST)
        weights = strengths * np.minimum(steps, 1.5) * np.minimum(1, 1.5 * chance)[numbers]
        parts.append(
            [*(array[kept[numbers]][::way] for array in (points, way * normals, weights)), lengths[kept][::way]]
        )
    points, normals, weights, lengths = (np.concatenate(pair) for pair in zip(*parts, strict=True))
    return Curvelets(points, unit(normals), weights, np.append(0, lengths.cumsum()))


@kernel(error_model="numpy")
def _ridges(maps: np.ndarray, most: int) -> tuple[np.ndarray, ...]:
    """The crests of the edge map to a fraction of a pixel: places, normals, heights, sides, and an image of numbers."""
    edge = maps[:, :, Plane.EDGE.value]
    points, normals = np.empty(most, np.complex128), np.empty(most, np.complex128)
    heights, sides, index, count = np.empty(most), np.empty(most), np.full(edge.shape, -1, np.int32), 0
    for y in range(2, edge.shape[0] - 2):
        for x in range(2, edge.shape[1] - 2):
            if edge[y, x] > _WEAKEST:
                at = maps[y, x]
                angle = math.atan2(at[Plane.AXIS_Y.value], at[Plane.AXIS_X.value]) / 2
                normal = complex(math.cos(angle), math.sin(angle))
                dx = int(abs(normal.real) >= abs(normal.imag))
                before, here, after = edge[y + dx - 1, x - dx], edge[y, x], edge[y + 1 - dx, x + dx]
                if here > before and here >= after:
                    rise, fall = np.log(here / (before + 1e-9)), np.log(here / (after + 1e-9))
                    shift = 0.5 * (rise - fall) / (rise + fall + 1e-9)
                    points[count], normals[count] = complex(x + dx * shift, y + (1 - dx) * shift), normal
                    sides[count] = at[Plane.INWARD_X.value] * normal.real + at[Plane.INWARD_Y.value] * normal.imag
                    heights[count], index[y, x] = min(1.0, _CREST * here), count
                    count += 1
    return points[:count], normals[:count], heights[:count], sides[:count], index


@kernel(error_model="numpy")
def _linked(
    points: np.ndarray, normals: np.ndarray, index: np.ndarray, seeds: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Chains grown both ways from each seed: the points' order, the signs that align their normals, and the starts."""
    order, signs, free = np.empty(len(points), np.int64), np.empty(len(points)), np.ones(len(points), np.bool_)
    starts, chains, count = np.zeros(len(points) + 1, np.int64), 0, 0
    for seed in seeds:
        if not free[seed]:
            continue
        order[count], signs[count], free[seed] = seed, 1.0, False
        count += 1
        for way in (1j, -1j):
            while True:
                here, normal = points[order[count - 1]], normals[order[count - 1]] * signs[count - 1]
                best, least, x, y = -1, _DEAREST, round(here.real), round(here.imag)
                for row in range(max(y - 2, 0), min(y + 3, index.shape[0])):
                    for column in range(max(x - 2, 0), min(x + 3, index.shape[1])):
                        other = index[row, column]
                        if other >= 0 and free[other]:
                            step = (points[other] - here) * np.conj(normal * way)
                            turn = 1 - abs((normals[other] * np.conj(normal)).real)
                            cost = step.real + _ASIDE * abs(step.imag) + _TURNING * turn
                            if step.real > 0 and cost < least:
                                best, least = other, cost
                if best < 0:
                    break
                order[count], free[best] = best, False
                signs[count] = 1.0 if (normals[best] * np.conj(normal)).real > 0 else -1.0
                count += 1
            if way == 1j:  # turn the first half round, so that it ends at the seed
                for offset in range((count - starts[chains]) // 2):
                    a, b = starts[chains] + offset, count - 1 - offset
                    order[a], order[b], signs[a], signs[b] = order[b], order[a], signs[b], signs[a]
        chains += 1
        starts[chains] = count
    return order, signs, starts[: chains + 1]


@kernel(error_model="numpy")
def _cut(normals: np.ndarray, sides: np.ndarray, chains: np.ndarray) -> np.ndarray:
    """Starts that also break the chains at corners, where the object changes sides, and into short enough pieces."""
    starts, count = np.zeros(len(normals) + 1, np.int64), 0
    for chain in range(len(chains) - 1):
        first, end = chains[chain], chains[chain + 1]
        breaks = np.zeros(end - first + 1)
        for i in range(first + 2, end - 2):
            change = normals[i + 2] * np.conj(normals[i - 2])
            turn = math.atan2(change.imag, change.real)
            hollow = turn * sides[i] < 0
            breaks[i - first] = abs(turn) * (_HOLLOW if hollow else 1.0) + _SWAP * abs(sides[i + 2] - sides[i - 2])
        for i in range(_SHORTEST, end - first + 1):
            done = first + i - starts[count]
            corner = min(done, end - first - i) >= _SHORTEST and breaks[i] > _CORNER
            if i == end - first or (corner and breaks[i] >= max(breaks[i - 2 : i + 3])):
                pieces, origin = -(-done // _LONGEST), starts[count]
                for piece in range(1, pieces + 1):
                    count += 1
                    starts[count] = origin + done * piece // pieces
        if starts[count] < end:
            count += 1
            starts[count] = end
    return starts[: count + 1]
