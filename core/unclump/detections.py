"""What an engine found: the one result that overlays, tables and scores are written against."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np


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

    def tolist(self) -> list[list[list[list[float]]]]:
        """For each object, its rings as plain lists."""
        vertices = self.vertices.tolist()
        rings = [vertices[first:last] for first, last in pairwise(self.ring_starts.tolist())]
        return [rings[first:last] for first, last in pairwise(self.object_starts.tolist())]

    def boxes(self) -> np.ndarray:
        """The least x and y and the greatest x and y of each object."""
        starts = self.ring_starts[self.object_starts[:-1]]
        return np.hstack([np.minimum.reduceat(self.vertices, starts), np.maximum.reduceat(self.vertices, starts)])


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

    def __len__(self) -> int:
        return len(self.centres)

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
