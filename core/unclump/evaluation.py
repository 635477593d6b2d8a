"""Scoring detections against dots."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Score:
    """Totals over some images. Scores add up."""

    images: int = 0
    found: int = 0
    true: int = 0
    matched: int = 0
    miscount: int = 0  # the sum of each image's absolute error

    def __add__(self, other: Score) -> Score:
        return Score(*(a + b for a, b in zip(vars(self).values(), vars(other).values(), strict=True)))

    @property
    def count_error(self) -> float:
        """The mean absolute error of an image's count."""
        return self.miscount / max(self.images, 1)

    @property
    def bias(self) -> float:
        """The mean signed error of an image's count: above 0, too many are found."""
        return (self.found - self.true) / max(self.images, 1)

    @property
    def precision(self) -> float:
        return self.matched / self.found if self.found else 1.0

    @property
    def recall(self) -> float:
        return self.matched / self.true if self.true else 1.0

    @property
    def f1(self) -> float:
        return 2 * self.matched / (self.found + self.true) if self.found + self.true else 1.0


def total(scores: Iterable[Score]) -> Score:
    return sum(scores, Score())


def match(found: np.ndarray, true: np.ndarray, radius: float | np.ndarray) -> np.ndarray:
    """A largest one-to-one matching: for each true point, the found point it pairs with, or -1.

    A pair lies within `radius`, which may be given for each true point.
    """
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import maximum_bipartite_matching
    from scipy.spatial import KDTree

    if not len(found) or not len(true):
        return np.full(len(true), -1)
    near = KDTree(found).query_ball_point(true, radius)
    starts, columns = np.cumsum([0, *map(len, near)]), np.concatenate(near)
    pairs = csr_array(
        (np.ones(len(columns)), columns.astype(np.int32), starts.astype(np.int32)), (len(true), len(found))
    )
    return maximum_bipartite_matching(pairs, perm_type="column")


def score(found: np.ndarray, true: np.ndarray, radius: float | np.ndarray) -> Score:
    """The score of one image's centres."""
    matched = int((match(found, true, radius) >= 0).sum())
    return Score(1, len(found), len(true), matched, abs(len(found) - len(true)))
