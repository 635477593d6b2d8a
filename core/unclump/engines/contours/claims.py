"""Which curvelets lie along which outlines, and how well."""

from typing import NamedTuple

import numpy as np

from unclump.compiled import kernel
from unclump.engines.contours.curvelets import Curvelets
from unclump.engines.contours.grid import Targets
from unclump.engines.contours.strips import units_of
from unclump.parallel import batches, parallel_map

_AT_ONCE = 300  # outlines that are worth a core
_TOLERANCE = 1.6  # how far from an outline its edges may lie, in its own unit
_LEAST_FIT = 0.1  # of a curvelet that is worth listing
_FACING = 0.45  # the least cosine between the normals of an edge and an outline


class Claims(NamedTuple):
    """Which curvelets lie along which candidates, in the order of the candidates."""

    candidates: np.ndarray
    curvelets: np.ndarray
    fits: np.ndarray  # from 0 to 1

    def of_those(self, kept: np.ndarray) -> Claims:
        """Of the candidates that a mask keeps, which are numbered afresh."""
        own = kept[self.candidates]
        return Claims((np.cumsum(kept) - 1)[self.candidates[own]], self.curvelets[own], self.fits[own])

    @classmethod
    def joined(cls, parts: list[Claims], counts: list[int]) -> Claims:
        """Of so many candidates each, one lot after another."""
        firsts = np.cumsum([0, *counts[:-1]])
        moved = (part._replace(candidates=part.candidates + first) for part, first in zip(parts, firsts, strict=True))
        return cls(*map(np.concatenate, zip(*moved, strict=True)))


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
    lots = batches(len(outlines), _AT_ONCE)
    parts = parallel_map(
        lambda some: Claims(*_claims(*(array[some] for array in rows), targets, curvelets.masses)), lots
    )
    return Claims.joined(parts, [_AT_ONCE] * len(lots))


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
                    if facing > _FACING and square < reach**2:
                        if nearness[j] == 0:
                            touched[count] = j
                            count += 1
                        nearness[j] = max(
                            nearness[j],
                            np.exp(-square / tolerances[k] ** 2) * weight * min(1.0, 4 * (facing - _FACING) + 0.01),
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
