"""Objects' outlines, as polygons that may overlap and have holes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import shapely

from unclump.data.rings import region_of, to_complex

_BLOCK = 512  # objects; as lists or as shapely's polygons, they take many times the memory


@dataclass(frozen=True, eq=False)
class Outlines:
    """Polygons in flat arrays. They may overlap, which is why they are not a label image.

    Attributes
    ----------
    vertices : numpy.ndarray
        Shape (vertices, 2): x and y in pixels.
    ring_starts : numpy.ndarray
        Shape (rings + 1,): where each ring starts in `vertices`.
    object_starts : numpy.ndarray
        Shape (objects + 1,): where each object starts in `ring_starts`. Its first ring is its outside.
    """

    vertices: np.ndarray
    ring_starts: np.ndarray
    object_starts: np.ndarray

    @classmethod
    def from_rings(cls, objects: Sequence[Sequence[np.ndarray]]) -> Outlines:
        """Outlines from a list of rings for each object.

        Parameters
        ----------
        objects : sequence of sequence of numpy.ndarray
            Each object's outer ring and then its holes, each of shape (corners, 2): x and y in pixels.

        Returns
        -------
        Outlines
            The same rings.
        """
        rings = [ring for rings in objects for ring in rings]
        return cls(
            np.concatenate([np.zeros((0, 2)), *rings]),
            np.cumsum([0, *map(len, rings)]),
            np.cumsum([0, *map(len, objects)]),
        )

    @classmethod
    def from_array(cls, rings: np.ndarray) -> Outlines:
        """Outlines from an (objects, vertices, 2) array: one ring each, of equal length."""
        numbers = np.arange(len(rings) + 1)
        return cls(rings.reshape(-1, 2), numbers * rings.shape[1], numbers)

    def __len__(self) -> int:
        return len(self.object_starts) - 1

    def rings(self, index: int) -> list[np.ndarray]:
        """One object's outer ring, then its holes.

        Parameters
        ----------
        index : int
            The object, from 0.

        Returns
        -------
        list of numpy.ndarray
            Each of shape (corners, 2): x and y in pixels.
        """
        starts = self.ring_starts
        return [self.vertices[starts[r] : starts[r + 1]] for r in range(*self.object_starts[index : index + 2])]

    def blocks(self) -> Iterator[Outlines]:
        """The objects, some hundreds at a time. There is one block even if there are none."""
        for first in range(0, len(self) or 1, _BLOCK):
            objects = self.object_starts[first : first + _BLOCK + 1]
            rings = self.ring_starts[objects[0] : objects[-1] + 1]
            yield Outlines(self.vertices[rings[0] : rings[-1]], rings - rings[0], objects - objects[0])

    def as_lists(self) -> Iterator[list[list[tuple[float, float]]]]:
        """For each object, its rings as plain lists of points."""
        for block in self.blocks():
            points = list(zip(*block.vertices.T.tolist(), strict=True))  # three times as fast as by rows
            rings = [points[first:end] for first, end in pairwise(block.ring_starts.tolist())]
            yield from (rings[first:end] for first, end in pairwise(block.object_starts.tolist()))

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

    def polygons(self) -> np.ndarray:
        """Each object as a shapely polygon, just as it is drawn. One that crosses itself is not valid."""
        rings = shapely.linearrings(self.vertices, indices=_owners(self.ring_starts))
        return shapely.polygons(rings, indices=_owners(self.object_starts)) if len(self) else np.zeros(0, object)

    def regions(self) -> np.ndarray:
        """Each object as a valid shapely geometry.

        Returns
        -------
        numpy.ndarray
            Shape (objects,).
        """
        return np.array([region_of([to_complex(ring) for ring in self.rings(i)]) for i in range(len(self))], object)

    def areas(self) -> np.ndarray:
        """Each object's area in square pixels."""
        return np.concatenate([shapely.area(block.polygons()) for block in self.blocks()])

    def diameters(self, pixel: tuple[float, float] = (1.0, 1.0)) -> np.ndarray:
        """Each object's equivalent diameter, in the unit in which a pixel is so wide and so high."""
        return 2 * np.sqrt(self.areas().clip(0) * pixel[0] * pixel[1] / np.pi)

    def boxes(self) -> np.ndarray:
        """The least x and y and the greatest x and y of each object."""
        starts = self.ring_starts[self.object_starts[:-1]]
        return np.hstack([np.minimum.reduceat(self.vertices, starts), np.maximum.reduceat(self.vertices, starts)])


def _owners(starts: np.ndarray) -> np.ndarray:
    """For each item, the number of the run that it lies in."""
    return np.repeat(np.arange(len(starts) - 1), np.diff(starts))
