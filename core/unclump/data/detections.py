"""What an engine found: the one result that overlays, tables and scores are written against."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from unclump.data.geometry import runs_around

_OWN_ROWS, _PLACED_ROWS = ("centres", "scores", "classes", "frames"), ("angles", "scales", "mirrored", "hidden")
_MARKS = ("added", "unsized")


@dataclass(frozen=True, eq=False)
class Outlines:
    """Polygons in flat arrays. Each object's first ring is its outside, and any others are holes.

    Outlines may overlap, which is why they are not a label image.
    """

    vertices: np.ndarray  # (vertices, 2)
    ring_starts: np.ndarray  # (rings + 1,), into vertices
    object_starts: np.ndarray  # (objects + 1,), into ring_starts

    @classmethod
    def from_rings(cls, objects: Sequence[Sequence[np.ndarray]]) -> Outlines:
        """From a list of rings for each object."""
        rings = [ring for rings in objects for ring in rings]
        return cls(
            np.concatenate([np.zeros((0, 2)), *rings]),
            np.cumsum([0, *map(len, rings)]),
            np.cumsum([0, *map(len, objects)]),
        )

    @classmethod
    def from_array(cls, rings: np.ndarray) -> Outlines:
        """From (objects, vertices, 2): one ring each, of equal length."""
        numbers = np.arange(len(rings) + 1)
        return cls(rings.reshape(-1, 2), numbers * rings.shape[1], numbers)

    def __len__(self) -> int:
        return len(self.object_starts) - 1

    def rings(self, index: int) -> list[np.ndarray]:
        """One object's outer ring, then its holes."""
        starts = self.ring_starts
        return [self.vertices[starts[r] : starts[r + 1]] for r in range(*self.object_starts[index : index + 2])]

    def as_lists(self) -> Iterator[list[list[list[float]]]]:
        """For each object, its rings as plain lists."""
        starts = self.ring_starts.tolist()
        for first, last in pairwise(self.object_starts.tolist()):
            yield [self.vertices[starts[ring] : starts[ring + 1]].tolist() for ring in range(first, last)]

    def vertices_of(self, keep: np.ndarray) -> np.ndarray:
        """Which vertices belong to the objects that a mask keeps."""
        return np.repeat(np.repeat(keep, np.diff(self.object_starts)), np.diff(self.ring_starts))

    def take(self, keep: np.ndarray) -> Outlines:
        rings = np.diff(self.object_starts)
        lengths = np.diff(self.ring_starts)[np.repeat(keep, rings)]
        return Outlines(
            self.vertices[self.vertices_of(keep)], np.append(0, lengths.cumsum()), np.append(0, rings[keep].cumsum())
        )

    def joined(self, other: Outlines) -> Outlines:
        return Outlines(
            np.concatenate([self.vertices, other.vertices]),
            np.append(self.ring_starts, other.ring_starts[1:] + len(self.vertices)),
            np.append(self.object_starts, other.object_starts[1:] + len(self.ring_starts) - 1),
        )

    def regions(self) -> np.ndarray:
        """Each object as a shapely geometry."""
        from unclump.data.rings import region_of, to_complex

        return np.array([region_of([to_complex(ring) for ring in self.rings(i)]) for i in range(len(self))], object)

    def boxes(self) -> np.ndarray:
        """The least x and y and the greatest x and y of each object."""
        starts = self.ring_starts[self.object_starts[:-1]]
        return np.hstack([np.minimum.reduceat(self.vertices, starts), np.maximum.reduceat(self.vertices, starts)])


@dataclass(frozen=True, eq=False)
class Placements:
    """How each match lies, relative to its template and to the others."""

    angles: np.ndarray  # degrees, anticlockwise as the image is seen, after any mirroring
    scales: np.ndarray  # the root of its area over the template's
    mirrored: np.ndarray  # from left to right
    hidden: np.ndarray  # the share of its area that is covered or outside the image
    unseen: np.ndarray  # for each vertex of the outlines: whether it is hidden
    above: np.ndarray  # (pairs, 2): an object, and one that it lies on

    @classmethod
    def unknown(cls, outlines: Outlines) -> Placements:
        """For objects that are no matches, among some that are."""
        blank, unseen = np.full(len(outlines), np.nan), np.zeros(len(outlines.vertices), bool)
        return cls(blank, blank, np.zeros(len(outlines), bool), blank, unseen, np.zeros((0, 2), int))


@dataclass(frozen=True, eq=False)
class Detections:
    """Objects, in flat arrays of one row each. Lengths are in the image's pixels."""

    centres: np.ndarray  # x, y
    scores: np.ndarray  # from 0 to 1
    classes: np.ndarray  # into class_names
    frames: np.ndarray
    outlines: Outlines
    clumps: np.ndarray  # objects that were found together share a number, from 0
    clump_sureness: np.ndarray  # one for each clump: how sure its size is, from 0 to 1
    class_names: tuple[str, ...]
    pixel_size_um: tuple[float, float] | None = None
    trained: bool = True  # False for a first count by the built-in model
    placements: Placements | None = None  # of matches to a template
    searched: Any = None  # the shapely region in which objects count, if that is not all of the image
    flag: str = ""  # why the count may be wrong
    added: np.ndarray | None = None  # which the user added, if the image has been open to correction
    unsized: np.ndarray | None = None  # which have an outline that only marks their place
    completed: bool = False  # the region engine found them, and a template gave them their outlines

    @classmethod
    def alone(cls, centres: np.ndarray, outlines: Outlines, classes: np.ndarray, frame: int) -> Detections:
        """Objects that are sure, and each a clump of its own."""
        ones = np.ones(len(centres))
        return cls(centres, ones, classes, np.full(len(ones), frame), outlines, np.arange(len(ones)), ones, ())

    def __len__(self) -> int:
        return len(self.centres)

    @property
    def source(self) -> str:
        """What found them: a trained or an untrained model, or a template."""
        return "template" if self.placements and not self.completed else "trained" if self.trained else "untrained"

    @property
    def size_of(self) -> str:
        """What the outlines, and so the sizes, are of."""
        return "whole" if self.placements else "visible"

    def take(self, keep: np.ndarray) -> Detections:
        """The objects that a mask keeps, in clumps that are numbered afresh."""
        if keep.all():
            return self
        kept, clumps = np.unique(self.clumps[keep], return_inverse=True)
        if lying := self.placements:
            lying = Placements(
                **{name: getattr(lying, name)[keep] for name in _PLACED_ROWS},
                unseen=lying.unseen[self.outlines.vertices_of(keep)],
                above=(np.cumsum(keep) - 1)[lying.above[keep[lying.above].all(1)]],
            )
        rows = {name: own[keep] for name in _OWN_ROWS + _MARKS if (own := getattr(self, name)) is not None}
        sureness, outlines = self.clump_sureness[kept], self.outlines.take(keep)
        return replace(self, **rows, outlines=outlines, clumps=clumps, clump_sureness=sureness, placements=lying)

    def joined(self, other: Detections) -> Detections:
        """These objects and then the other's, which have the same classes. All else is as it is here."""
        if not len(other):
            return self
        rows: dict[str, Any] = _stacked(self, other, (*_OWN_ROWS, "clump_sureness"))
        for name in _MARKS:
            if any(getattr(part, name) is not None for part in (self, other)):
                rows[name] = np.append(self.marked(name), other.marked(name))
        if self.placements or other.placements:
            one, two = (part.placements or Placements.unknown(part.outlines) for part in (self, other))
            above = np.vstack([one.above, two.above + len(self)])
            rows["placements"] = Placements(**_stacked(one, two, (*_PLACED_ROWS, "unseen")), above=above)
        clumps = np.append(self.clumps, other.clumps + len(self.clump_sureness))
        return replace(self, **rows, outlines=self.outlines.joined(other.outlines), clumps=clumps)

    def moved(self, by: np.ndarray) -> Detections:
        outlines = replace(self.outlines, vertices=self.outlines.vertices + by)
        return replace(self, centres=self.centres + by, outlines=outlines)

    def marked(self, name: str) -> np.ndarray:
        """Which objects are `added`, or `unsized`."""
        flags = getattr(self, name)
        return np.zeros(len(self), bool) if flags is None else flags

    def stretches(self, index: int) -> list[tuple[np.ndarray, bool]]:
        """A match's rings as open lines that join up, each with whether it is hidden."""
        assert self.placements
        at, lines = self.outlines.ring_starts[self.outlines.object_starts[index]], []
        for ring in self.outlines.rings(index):
            unseen, at = self.placements.unseen[at : at + len(ring)], at + len(ring)
            lines += [
                (ring[np.append(run, run[-1] + 1) % len(ring)], bool(unseen[run[0]])) for run in runs_around(unseen)
            ]
        return lines

    @property
    def clump_sizes(self) -> np.ndarray:
        """The number of objects in each clump."""
        return np.bincount(self.clumps, minlength=len(self.clump_sureness))

    @property
    def clump_centres(self) -> np.ndarray:
        """The mean of each clump's centres."""
        sums = [np.bincount(self.clumps, axis, len(self.clump_sureness)) for axis in self.centres.T]
        return np.column_stack(sums) / self.clump_sizes[:, None]

    @property
    def counts(self) -> dict[str, int]:
        """The number of objects of each class."""
        numbers = np.bincount(self.classes, minlength=len(self.class_names))
        return dict(zip(self.class_names, numbers.tolist(), strict=True))


def _stacked(one: object, other: object, names: Sequence[str]) -> dict[str, np.ndarray]:
    return {name: np.concatenate([getattr(one, name), getattr(other, name)]) for name in names}
