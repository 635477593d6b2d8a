"""The pool of candidate regions: nested extremal regions of an image, thinned by their stability.

A forest is an array of parents, with -1 for a root, in which every child comes before its parent.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from unclump.compiled import kernel


@dataclass(frozen=True)
class Pool:
    """Regions that are either nested or apart."""

    parent: np.ndarray
    level: np.ndarray  # a region is a connected set of pixels at or above its level
    owner: np.ndarray  # for each pixel, the smallest region that holds it, or -1

    def __len__(self) -> int:
        return len(self.parent)

    def only(self, keep: np.ndarray) -> Pool:
        """The pool of some of the regions."""
        parent, heir = _heirs(self.parent, keep)
        return Pool(parent, self.level[keep], heir[self.owner])

    def sums(self, *planes: np.ndarray) -> np.ndarray:
        """For each region, its area and then the sum of each plane over it."""
        columns = [
            np.bincount(self.owner.ravel() + 1, p if p is None else p.ravel(), len(self) + 1) for p in (None, *planes)
        ]
        return accumulated(self.parent, np.column_stack(columns)[1:].astype(float))

    def tally(self, regions: np.ndarray, bins: np.ndarray | int = 0, size: int = 1) -> np.ndarray:
        """A histogram for each region, of things that each lie in one of `regions` and fall in one of `bins`."""
        counts = np.bincount(((regions + 1) * size + bins).ravel(), minlength=(len(self) + 1) * size)
        return accumulated(self.parent, counts.reshape(-1, size)[1:].astype(float))

    def leaf_counts(self) -> np.ndarray:
        """How many regions that hold no other lie in each region, itself included."""
        return self.tally(np.flatnonzero(np.bincount(self.parent + 1, minlength=len(self) + 1)[1:] == 0))[:, 0]


class Thinning(NamedTuple):
    """Which extremal regions enter the pool."""

    smallest: float  # areas, in pixels
    largest: float
    delta: int  # stability is how little a region grows over this many levels
    growth: float  # one region stands for those of its branch within about this ratio of areas


def extremal_regions(levels: np.ndarray) -> Pool:
    """Every 4-connected component of `levels` >= t, for t from 1 up. `levels` is uint8."""
    return Pool(*_component_tree(levels))


def stable_regions(levels: np.ndarray, thinning: Thinning) -> Pool:
    """The most stable extremal region of each stretch of each branch (after Matas et al. 2002)."""
    pool = extremal_regions(levels)
    return pool.only(_most_stable(pool.parent, pool.level, pool.sums()[:, 0], *map(float, thinning)))


@kernel()
def _component_tree(levels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Union-find over the pixels from the highest down (Berger et al. 2007)."""
    height, width = levels.shape
    flat = levels.ravel()
    starts = np.zeros(257, np.int64)
    for value in flat:
        starts[256 - value] += 1
    for value in range(256):
        starts[value + 1] += starts[value]
    order = np.empty(starts[255], np.int32)
    for p in range(len(flat)):
        if flat[p]:
            order[starts[255 - flat[p]]] = p
            starts[255 - flat[p]] += 1

    above = np.empty(len(flat), np.int32)  # the pixel that took each pixel's component in
    link = np.full(len(flat), -1, np.int32)
    for p in order:
        above[p] = link[p] = p
        x = p % width
        for q in (p - 1 if x else -1, p + 1 if x < width - 1 else -1, p - width, p + width):
            if 0 <= q < len(flat) and link[q] >= 0:
                while link[q] != q:
                    link[q] = link[link[q]]
                    q = link[q]
                above[q] = link[q] = p

    owner = np.full(len(flat), -1, np.int32)
    parent, level, count = np.empty(len(order), np.int32), np.empty(len(order), np.int32), 0
    for p in order:
        count += above[p] == p or flat[above[p]] != flat[p]
    node = count
    for p in order[::-1]:
        q = above[p]
        if q == p or flat[q] != flat[p]:
            node -= 1
            parent[node], level[node], owner[p] = owner[q], flat[p], node
        else:
            owner[p] = owner[q]
    return parent[:count].copy(), level[:count].copy(), owner.reshape(height, width)


@kernel()
def _most_stable(
    parent: np.ndarray,
    level: np.ndarray,
    area: np.ndarray,
    smallest: float,
    largest: float,
    delta: float,
    growth: float,
) -> np.ndarray:
    keep = np.zeros(len(parent), np.bool_)
    children, child = np.zeros(len(parent), np.int32), np.zeros(len(parent), np.int32)
    best, least, first_area = np.full(len(parent), -1), np.full(len(parent), np.inf), area.copy()
    for i in range(len(parent)):
        if not smallest <= area[i] <= largest:
            continue
        if children[i] == 1 and area[i] < growth * first_area[child[i]]:
            best[i], least[i], first_area[i] = best[child[i]], least[child[i]], first_area[child[i]]
        grown = i
        while parent[grown] >= 0 and level[parent[grown]] >= level[i] - delta:
            grown = parent[grown]
        # Below the lowest level, nothing is known of how a region grows.
        change = area[grown] / area[i] - 1 if level[i] > delta else largest
        if change <= least[i]:
            if best[i] >= 0:
                keep[best[i]] = False
            best[i], least[i], keep[i] = i, change, True
        if parent[i] >= 0:
            children[parent[i]] += 1
            child[parent[i]] = i
    return keep


@kernel()
def _heirs(parent: np.ndarray, keep: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The forest of the kept nodes, and each node's nearest kept ancestor in it; a last entry maps -1 to -1."""
    heir, count = np.full(len(parent) + 1, -1, np.int32), sum(keep)
    kept = np.empty(count, np.int32)
    for i in range(len(parent) - 1, -1, -1):
        heir[i] = heir[parent[i]]
        if keep[i]:
            count -= 1
            kept[count], heir[i] = heir[i], count
    return kept, heir


def holders(parent: np.ndarray, keep: np.ndarray) -> np.ndarray:
    """For each node, which of the kept nodes it lies in, or -1; a last entry maps -1 to -1."""
    return _heirs(parent, keep)[1]


@kernel()
def accumulated(parent: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Each row plus the rows of all its descendants, in place."""
    for i in range(len(parent)):
        if parent[i] >= 0:
            for column in range(rows.shape[1]):
                rows[parent[i], column] += rows[i, column]
    return rows
