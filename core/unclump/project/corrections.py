"""The user's corrections, laid over whatever an engine finds next.

A fix claims the nearest object within its reach, and each object is claimed once. The neighbours of a corrected
object are noticed too, so that a fix never takes one of them in place of its own.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import shapely

from unclump.data.detections import Detections, Outlines
from unclump.data.geometry import DIRECTIONS
from unclump.project.values import Correction, Point, array_of

Corrections = tuple[Correction, ...]
_REACH = 0.6  # diameters by which an object's centre may move from one model to the next
_NEIGHBOURS = 2.0  # reaches
_RIVAL = 2.0  # a neighbour that has lost its object takes one back that is at most this many times as far from it


@dataclass(frozen=True, eq=False)
class CorrectedObjects:
    """The objects after the corrections, and the edits that a user can make to them. Each gives the new fixes."""

    found: Detections
    claims: Mapping[Point, Correction]  # by the centre of the object that each stands for
    removed: np.ndarray  # the centres of the objects that were taken out
    usual: float  # an object's diameter

    def adding(self, fixes: Corrections, point: Point, kind: int) -> Corrections:
        return self._with(fixes, [], [Correction(point, _REACH * self.usual, "keep", kind)])

    def removing(self, fixes: Corrections, some: Sequence[int]) -> Corrections:
        added = self.found.marked("added")
        new = [self._fix(n)._replace(does="remove", to=None) for n in some if not added[n]]
        return self._with(fixes, some, new)

    def classifying(self, fixes: Corrections, some: Sequence[int], kind: int) -> Corrections:
        return self._with(fixes, some, [self._fix(n)._replace(kind=kind) for n in some])

    def moving(self, fixes: Corrections, some: Sequence[int], by: np.ndarray) -> Corrections:
        """An object that goes beyond its reach is another one: the old is removed, and the new is added."""
        new, added = [], self.found.marked("added")
        for n in some:
            fix, (x, y) = self._fix(n), (self.found.centres[n] + by).tolist()
            if not added[n] and np.hypot(x - fix.at[0], y - fix.at[1]) <= fix.reach:
                new.append(fix._replace(to=(x, y)))
            else:
                new += [fix._replace(at=(x, y), to=None), *[fix._replace(does="remove", to=None)] * (not added[n])]
        return self._with(fixes, some, new)

    def _centre(self, index: int) -> Point:
        x, y = self.found.centres[index].tolist()
        return x, y

    def _fix(self, index: int) -> Correction:
        """One that keeps an object as it is now."""
        claim = self.claims.get(self._centre(index))
        if claim and claim.to:
            return claim
        ring = self.found.outlines.rings(index)[0]
        reach = max(1.0, _REACH * 2 * float(np.sqrt(shapely.Polygon(ring).area / np.pi)))
        return Correction(self._centre(index), reach, "keep", int(self.found.classes[index]))

    def _with(self, fixes: Corrections, edited: Iterable[int], new: list[Correction]) -> Corrections:
        """The `new` fixes take the place of those of the `edited` objects, and their neighbours are noticed."""
        edited, reaches = set(edited), np.array([fix.reach for fix in new])
        near = _pairs(array_of(fix.at for fix in new), _NEIGHBOURS * reaches, self.found.centres)[1]
        for n in set(near.tolist()) - edited:
            if (claim := self.claims.get(self._centre(n))) is None or claim.does == "notice":
                new.append(self._fix(n)._replace(does="notice"))
                edited.add(n)
        old = {self.claims.get(self._centre(n)) for n in edited}
        both = *(fix for fix in fixes if fix not in old), *new
        return tuple({(fix.at, fix.does == "remove"): fix for fix in both}.values())  # an edit made twice counts once


def corrected(found: Detections, fixes: Corrections, frame: int, usual: float) -> CorrectedObjects:
    """A kept object that the engine has not found is added, as a disc that is not measured."""
    claimed, centres, classes = _claimed(found.centres, fixes), found.centres.copy(), found.classes.copy()
    stays, new = np.ones(len(found), bool), list[Correction]()
    claims: dict[Point, Correction] = {}
    for fix, own in zip(fixes, claimed.tolist(), strict=True):
        if own < 0 and fix.does == "keep":
            new.append(claims.setdefault(fix.to or fix.at, fix))
        elif own >= 0 and fix.does == "remove":
            stays[own] = False
        elif own >= 0:
            if fix.does == "keep":
                centres[own], classes[own] = fix.to or centres[own], fix.kind
            claims[centres[own, 0].item(), centres[own, 1].item()] = fix
    outlines = found.outlines
    if any(fix.to for fix in fixes):
        lengths = np.diff(outlines.ring_starts[outlines.object_starts])
        outlines = replace(outlines, vertices=outlines.vertices + np.repeat(centres - found.centres, lengths, 0))
    kept = replace(found, centres=centres, classes=classes, outlines=outlines, added=np.zeros(len(found), bool))
    points, radii = array_of(fix.to or fix.at for fix in new), np.array([fix.reach / _REACH / 2 for fix in new])
    discs = Outlines.from_array(points[:, None] + radii[:, None, None] * DIRECTIONS)
    added = Detections.alone(points, discs, np.array([fix.kind for fix in new], int), frame)
    added = replace(added, added=np.ones(len(new), bool), unsized=np.ones(len(new), bool))
    return CorrectedObjects(kept.take(stays).joined(added), claims, found.centres[~stays], usual)


def _pairs(points: np.ndarray, reaches: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """(2, pairs): a point, and a centre within its reach."""
    if not len(points):
        return np.zeros((2, 0), int)
    low, high = points.min(0) - reaches.max(), points.max(0) + reaches.max()
    near = np.flatnonzero(((centres >= low) & (centres <= high)).all(1))
    one, other = shapely.STRtree(shapely.points(centres[near])).query(shapely.points(points), "dwithin", reaches)
    return np.array([one, near[other]])


def _claimed(centres: np.ndarray, fixes: Corrections) -> np.ndarray:
    """The object that each fix stands for, or -1. The closest pairs go first."""
    owners = [*range(len(fixes)), *(n for n, fix in enumerate(fixes) if fix.to)]
    points = array_of([*(fix.at for fix in fixes), *(fix.to for fix in fixes if fix.to)])
    one, other = _pairs(points, np.array([fixes[n].reach for n in owners]), centres)
    distances = np.linalg.norm(points[one] - centres[other], axis=1)
    pairs = sorted(zip(distances.tolist(), [owners[n] for n in one.tolist()], other.tolist(), strict=True))
    claimed, holders = np.full(len(fixes), -1), dict[int, tuple[int, float]]()
    for distance, fix, own in pairs:
        if claimed[fix] < 0 and own not in holders:
            claimed[fix], holders[own] = own, (fix, distance)
    for distance, fix, own in pairs:
        if claimed[fix] < 0 and fixes[fix].does == "notice":
            holder, nearer = holders[own]
            if fixes[holder].does != "notice" and distance < _RIVAL * nearer:
                claimed[holder], claimed[fix], holders[own] = -1, own, (fix, distance)
    return claimed
