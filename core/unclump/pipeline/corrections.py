"""The user's corrections, laid over whatever an engine finds next.

A correction claims the nearest object within its reach, and each object is claimed once. The neighbours of a corrected
object are noticed too, so that a correction never takes one of them in place of its own.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
import shapely

from unclump.data.detections import Detections
from unclump.data.geometry import DIRECTIONS, Point, array_of
from unclump.data.outlines import Outlines
from unclump.data.units import PixelSize

_REACH = 0.6  # diameters by which an object's centre may move from one model to the next
_NEIGHBOURS = 2.0  # reaches
_RIVAL = 2.0  # a neighbour that has lost its object takes one back that is at most this many times as far from it


class Correction(NamedTuple):
    """One correction. It stands for whatever object a detector finds within reach of it."""

    at: Point
    reach: float
    action: Literal["keep", "remove", "notice"]  # the last is a neighbour, which the other two must leave alone
    class_id: int = 0  # of an object that is kept
    moved_to: Point | None = None


Corrections = tuple[Correction, ...]


class CheckedObjects(NamedTuple):
    """An image's objects as they stood when the user vouched for them."""

    packed: bytes  # a StoredFrame
    found: int  # how many there were before the corrections


@dataclass(frozen=True, eq=False)
class Review:
    """A frame's review: the corrections, the check and the settings that a project lays over its detections."""

    name: str
    frame: int
    pixel_size_um: PixelSize | None
    class_names: tuple[str, ...]
    min_score: float = 0.0
    corrections: Corrections = ()
    checked: CheckedObjects | None = None
    flag: str = ""


@dataclass(frozen=True, eq=False)
class CorrectedObjects:
    """The objects after the corrections, and the edits that a user can make to them. Each gives the new corrections."""

    found: Detections
    claims: Mapping[Point, Correction]  # by the centre of the object that each stands for
    removed: np.ndarray  # the centres of the objects that were taken out
    diameter: float  # of a typical object

    def adding(self, corrections: Corrections, point: Point, class_id: int) -> Corrections:
        return self._with(corrections, [], [Correction(point, _REACH * self.diameter, "keep", class_id)])

    def removing(self, corrections: Corrections, some: Sequence[int]) -> Corrections:
        added = self.found.marked("added")
        new = [self._keeping(n)._replace(action="remove", moved_to=None) for n in some if not added[n]]
        return self._with(corrections, some, new)

    def classifying(self, corrections: Corrections, some: Sequence[int], class_id: int) -> Corrections:
        return self._with(corrections, some, [self._keeping(n)._replace(class_id=class_id) for n in some])

    def moving(self, corrections: Corrections, some: Sequence[int], by: np.ndarray) -> Corrections:
        """An object that goes beyond its reach is another one: the old is removed, and the new is added."""
        new, added = [], self.found.marked("added")
        for n in some:
            correction, (x, y) = self._keeping(n), (self.found.centres[n] + by).tolist()
            if not added[n] and np.hypot(x - correction.at[0], y - correction.at[1]) <= correction.reach:
                new.append(correction._replace(moved_to=(x, y)))
            else:
                new += [
                    correction._replace(at=(x, y), moved_to=None),
                    *[correction._replace(action="remove", moved_to=None)] * (not added[n]),
                ]
        return self._with(corrections, some, new)

    def _centre(self, index: int) -> Point:
        x, y = self.found.centres[index].tolist()
        return x, y

    def _keeping(self, index: int) -> Correction:
        """A correction that keeps an object as it is now."""
        claim = self.claims.get(self._centre(index))
        if claim and claim.moved_to:
            return claim
        ring = self.found.outlines.rings(index)[0]
        reach = max(1.0, _REACH * 2 * float(np.sqrt(shapely.Polygon(ring).area / np.pi)))
        return Correction(self._centre(index), reach, "keep", int(self.found.classes[index]))

    def _with(self, corrections: Corrections, edited: Iterable[int], new: list[Correction]) -> Corrections:
        """The `new` corrections take the place of those of the `edited` objects, and their neighbours are noticed."""
        edited, reaches = set(edited), np.array([correction.reach for correction in new])
        near = _pairs(array_of(correction.at for correction in new), _NEIGHBOURS * reaches, self.found.centres)[1]
        for n in set(near.tolist()) - edited:
            if (claim := self.claims.get(self._centre(n))) is None or claim.action == "notice":
                new.append(self._keeping(n)._replace(action="notice"))
                edited.add(n)
        old = {self.claims.get(self._centre(n)) for n in edited}
        both = *(correction for correction in corrections if correction not in old), *new
        return tuple(
            {(correction.at, correction.action == "remove"): correction for correction in both}.values()
        )  # an edit made twice counts once


def corrected(found: Detections, corrections: Corrections, frame: int, diameter: float) -> CorrectedObjects:
    """A kept object that the engine has not found is added, as a disc that is not measured."""
    claimed, centres, classes = _claimed(found.centres, corrections), found.centres.copy(), found.classes.copy()
    stays, new = np.ones(len(found), bool), list[Correction]()
    claims: dict[Point, Correction] = {}
    for correction, own in zip(corrections, claimed.tolist(), strict=True):
        if own < 0 and correction.action == "keep":
            new.append(claims.setdefault(correction.moved_to or correction.at, correction))
        elif own >= 0 and correction.action == "remove":
            stays[own] = False
        elif own >= 0:
            if correction.action == "keep":
                centres[own], classes[own] = correction.moved_to or centres[own], correction.class_id
            claims[centres[own, 0].item(), centres[own, 1].item()] = correction
    outlines = found.outlines
    if any(correction.moved_to for correction in corrections):
        lengths = np.diff(outlines.ring_starts[outlines.object_starts])
        outlines = replace(outlines, vertices=outlines.vertices + np.repeat(centres - found.centres, lengths, 0))
    kept = replace(found, centres=centres, classes=classes, outlines=outlines, added=np.zeros(len(found), bool))
    points = array_of(correction.moved_to or correction.at for correction in new)
    radii = np.array([correction.reach / _REACH / 2 for correction in new])
    discs = Outlines.from_array(points[:, None] + radii[:, None, None] * DIRECTIONS)
    added = Detections.from_outlines(discs, points)
    added = replace(added, classes=np.array([one.class_id for one in new], int), frames=np.full(len(new), frame))
    added = replace(added, added=np.ones(len(new), bool), unsized=np.ones(len(new), bool))
    return CorrectedObjects(kept.take(stays).joined(added), claims, found.centres[~stays], diameter)


def _pairs(points: np.ndarray, reaches: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """(2, pairs): a point, and a centre within its reach."""
    if not len(points):
        return np.zeros((2, 0), int)
    low, high = points.min(0) - reaches.max(), points.max(0) + reaches.max()
    near = np.flatnonzero(((centres >= low) & (centres <= high)).all(1))
    one, other = shapely.STRtree(shapely.points(centres[near])).query(shapely.points(points), "dwithin", reaches)
    return np.array([one, near[other]])


def _claimed(centres: np.ndarray, corrections: Corrections) -> np.ndarray:
    """The object that each correction stands for, or -1. The closest pairs go first."""
    owners = [*range(len(corrections)), *(n for n, correction in enumerate(corrections) if correction.moved_to)]
    points = array_of(
        [
            *(correction.at for correction in corrections),
            *(correction.moved_to for correction in corrections if correction.moved_to),
        ]
    )
    one, other = _pairs(points, np.array([corrections[n].reach for n in owners]), centres)
    distances = np.linalg.norm(points[one] - centres[other], axis=1)
    pairs = sorted(zip(distances.tolist(), [owners[n] for n in one.tolist()], other.tolist(), strict=True))
    claimed, holders = np.full(len(corrections), -1), dict[int, tuple[int, float]]()
    for distance, correction, own in pairs:
        if claimed[correction] < 0 and own not in holders:
            claimed[correction], holders[own] = own, (correction, distance)
    for distance, correction, own in pairs:
        if claimed[correction] < 0 and corrections[correction].action == "notice":
            holder, nearer = holders[own]
            if corrections[holder].action != "notice" and distance < _RIVAL * nearer:
                claimed[holder], claimed[correction], holders[own] = -1, own, (correction, distance)
    return claimed
