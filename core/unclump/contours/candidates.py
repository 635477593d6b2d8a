"""Fitted outlines that may be objects, each with the judge's reading and the curvelets that lie along it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import shapely

from unclump.compiled import kernel
from unclump.contours import judge
from unclump.contours.curvelets import Curvelets
from unclump.contours.grid import Targets
from unclump.contours.pattern import Pattern
from unclump.contours.strips import strips_of, units_of
from unclump.contours.view import View
from unclump.network.trunk import chance
from unclump.parallel import batches, shared

_BATCH = 48  # outlines whose layers stay in the cache
_CLAIMING, _PAIRS = 300, 10_000  # outlines, and pairs of them, that are worth a core
_TOLERANCE = 1.6  # how far from an outline its edges may lie, in its own unit
_LEAST_FIT = 0.1


class Claims(NamedTuple):
    """Which curvelets lie along which candidates, in the order of the candidates."""

    candidates: np.ndarray
    curvelets: np.ndarray
    fits: np.ndarray  # from 0 to 1


@dataclass(frozen=True, eq=False)
class Candidates:
    """Arrays of one row each, in working pixels."""

    kinds: np.ndarray  # the pattern that each is a copy of
    outlines: np.ndarray  # (candidates, POINTS)
    hands: np.ndarray
    normals: np.ndarray
    nexts: np.ndarray  # the point after each on its ring
    corrected: np.ndarray  # the outline where the judge would have it
    inner: np.ndarray  # points spread over the area of that
    areas: np.ndarray  # of that
    sizes: np.ndarray  # the root of the pattern's area, at this scale
    turns: np.ndarray  # the factor that turns and scales the pattern
    strains: np.ndarray  # how far it is distorted, over its size
    misfits: np.ndarray  # and how far the edges that show lie from the undistorted shape
    looks: np.ndarray  # (candidates, 3, 3): colours just inside, just outside and deep inside
    verdicts: np.ndarray
    gists: np.ndarray
    marks: np.ndarray

    def __len__(self) -> int:
        return len(self.kinds)

    @classmethod
    def judged(cls, view: View, kind: int, pattern: Pattern, outlines: np.ndarray, hands: np.ndarray) -> Candidates:
        strips, looks = strips_of(view, pattern, outlines, hands)
        readings = [judge.read(judge.judge_weights(), strips[some]) for some in batches(len(strips), _BATCH)]
        verdicts, gists, marks = map(np.concatenate, zip(*readings, strict=True))
        (rests, turns), normals = pattern.at_rest(outlines, hands), pattern.normals(outlines, hands)
        sizes = np.abs(turns) * pattern.size
        corrected = outlines + normals * marks[..., 1] * units_of(sizes)[:, None]
        plain, showing = pattern.at_rest(corrected, hands)[0], chance(marks[..., 0]) + 0.01
        gaps = ((corrected - plain) * pattern.normals(plain, hands).conjugate()).real
        return cls(
            kinds=np.full(len(outlines), kind),
            outlines=outlines,
            hands=hands,
            normals=normals,
            nexts=np.tile(pattern.links[:, 1], (len(outlines), 1)),
            corrected=corrected,
            inner=corrected @ pattern.inside.T,
            areas=pattern.areas(corrected) * pattern.size**2,
            sizes=sizes,
            turns=turns,
            strains=np.abs(outlines - rests).mean(1) / sizes,
            misfits=np.sqrt((gaps**2 * showing).sum(1) / showing.sum(1)) / sizes,
            looks=looks,
            verdicts=verdicts,
            gists=gists,
            marks=marks,
        )

    @classmethod
    def joined(cls, parts: list[Candidates]) -> Candidates:
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def take(self, which: np.ndarray) -> Candidates:
        return Candidates(*(array[which] for array in vars(self).values()))

    @property
    def units(self) -> np.ndarray:
        return units_of(self.sizes)

    @property
    def lengths(self) -> np.ndarray:
        return np.abs(np.take_along_axis(self.outlines, self.nexts, 1) - self.outlines).sum(1)

    @property
    def showing(self) -> np.ndarray:
        """The chance that each point can be seen."""
        return chance(self.marks[..., 0])

    def claims(self, curvelets: Curvelets) -> Claims:
        return claims_of(self.outlines, self.hands, self.nexts, self.sizes, self.showing, curvelets)

    def boxes(self) -> np.ndarray:
        x, y = self.corrected.real, self.corrected.imag
        return np.column_stack([x.min(1), y.min(1), x.max(1), y.max(1)])

    def near(self, others: Candidates) -> np.ndarray:
        """(2, pairs): which of these and which of the others have boxes that meet."""
        return shapely.STRtree(shapely.box(*others.boxes().T)).query(shapely.box(*self.boxes().T))

    def hold(self, which: np.ndarray, points: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """For each i, which of points[rows[i]] lie inside candidate which[i]."""
        start = self.corrected.astype(np.complex64)
        end = np.take_along_axis(start, self.nexts, 1)
        slopes = (end.real - start.real) / np.where(end.imag == start.imag, np.inf, end.imag - start.imag)
        sides, boxes = np.stack([start.real, start.imag, end.imag, slopes], 1), self.boxes().astype(np.float32)
        which, rows = np.ascontiguousarray(which), np.ascontiguousarray(rows)
        parts = shared(lambda some: _inside(sides, boxes, which[some], points, rows[some]), batches(len(which), _PAIRS))
        return np.concatenate(parts)


def claims_of(
    outlines: np.ndarray,
    hands: np.ndarray,
    nexts: np.ndarray,
    sizes: np.ndarray,
    showing: np.ndarray,
    curvelets: Curvelets,
) -> Claims:
    """A stretch of outline that is probably hidden claims little."""
    tolerances, weights = _TOLERANCE * units_of(sizes), np.clip(1.4 * showing, 0.05, 1).astype(float)
    rows, targets = (outlines, hands, nexts, tolerances, weights), curvelets.targets

    def claimed(some: slice) -> Claims:
        claims = Claims(*_claims(*(array[some] for array in rows), targets, curvelets.masses))
        return claims._replace(candidates=claims.candidates + some.start)

    return Claims(*map(np.concatenate, zip(*shared(claimed, batches(len(outlines), _CLAIMING)), strict=True)))


@kernel(fastmath=True, error_model="numpy")
def _inside(
    sides: np.ndarray, boxes: np.ndarray, which: np.ndarray, points: np.ndarray, rows: np.ndarray
) -> np.ndarray:
    inside = np.zeros((len(which), points.shape[1]), np.bool_)
    count, flat = np.uint64(sides.shape[2]), sides.ravel()
    for n in range(len(which)):
        left, top, right, bottom = boxes[which[n]]
        across = np.uint64(4) * count * np.uint64(which[n])
        first, last, slope = across + count, across + count + count, across + count + count + count
        for j in range(points.shape[1]):
            x, y = np.float32(points[rows[n], j].real), np.float32(points[rows[n], j].imag)
            if (x >= left) & (y >= top) & (x <= right) & (y <= bottom):
                odd = False
                for i in range(count):
                    beyond = x < flat[across + i] + flat[slope + i] * (y - flat[first + i])
                    odd ^= ((flat[first + i] > y) != (flat[last + i] > y)) & beyond
                inside[n, j] = odd
    return inside


@kernel(fastmath=True, error_model="numpy")
def _claims(
    outlines: np.ndarray,
    hands: np.ndarray,
    nexts: np.ndarray,
    tolerances: np.ndarray,
    weights: np.ndarray,
    targets: Targets,
    masses: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A curvelet's fit is the mean, over its points, of exp(-d^2 / b^2) for the nearest side that faces its way."""
    found = [(0, 0, 0.0) for _ in range(0)]
    nearness, sums, cell = np.zeros(len(targets.points)), np.zeros(len(masses)), targets.cell
    touched, owners = np.empty(len(targets.points), np.int64), np.empty(len(masses), np.int64)
    for k in range(len(outlines)):
        count, reach = 0, 2 * tolerances[k]
        for i in range(outlines.shape[1]):
            start, step = outlines[k, i], outlines[k, nexts[k, i]] - outlines[k, i]
            weight = (weights[k, i] + weights[k, nexts[k, i]]) / 2
            length = np.sqrt(step.real**2 + step.imag**2) + 1e-9
            back, middle = np.conj(step) * (1 / length), start + step / 2 - targets.origin
            wide, high = reach + abs(step.real) / 2, reach + abs(step.imag) / 2
            left = min(max(int((middle.real - wide) / cell), 0), targets.columns)
            right = min(max(int((middle.real + wide) / cell) + 1, 0), targets.columns)
            for row in range(
                max(int((middle.imag - high) / cell), 0), min(int((middle.imag + high) / cell) + 1, targets.rows)
            ):
                for j in range(
                    targets.starts[row * targets.columns + left], targets.starts[row * targets.columns + right]
                ):
                    place, facing = (targets.points[j] - start) * back, (targets.normals[j] * back).imag * hands[k]
                    square = place.imag**2 + max(-place.real, place.real - length, 0.0) ** 2
                    if facing > 0.45 and square < reach**2:
                        if nearness[j] == 0:
                            touched[count] = j
                            count += 1
                        nearness[j] = max(
                            nearness[j], np.exp(-square / tolerances[k] ** 2) * weight * min(1, 4 * facing - 1.79)
                        )
        owned = 0
        for j in touched[:count]:
            if sums[targets.owners[j]] == 0:
                owners[owned] = targets.owners[j]
                owned += 1
            sums[targets.owners[j]] += nearness[j] * targets.weights[j] + 1e-12
            nearness[j] = 0
        for c in owners[:owned]:
            if sums[c] > _LEAST_FIT * masses[c]:
                found.append((k, c, sums[c] / masses[c]))
            sums[c] = 0
    candidates, curvelets, fits = np.empty(len(found), np.int64), np.empty(len(found), np.int64), np.empty(len(found))
    for n in range(len(found)):
        candidates[n], curvelets[n], fits[n] = found[n]
    return candidates, curvelets, fits
