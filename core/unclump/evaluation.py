"""Scoring detections against dots or outlines."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import shapely
lazy from scipy.sparse import csr_array
lazy from scipy.sparse.csgraph import maximum_bipartite_matching, min_weight_full_bipartite_matching
lazy from scipy.spatial import KDTree

from unclump.data.geometry import Rect


@dataclass(frozen=True)
class Score:
    """How well detections agree with the truth, as totals over some images. Scores add up.

    Attributes
    ----------
    images, found, true, matched : int
        The numbers of images, detections, true objects, and pairs of the two.
    count_error, bias : float
        The mean absolute and the mean signed error of an image's count.
    precision, recall, f1 : float
        From 0 to 1.
    iou : float
        Against outlines: the mean intersection over union of the pairs.
    """

    images: int = 0
    found: int = 0
    true: int = 0
    matched: int = 0
    miscount: int = 0  # the sum of each image's absolute error
    overlap: float = 0.0  # the sum of the pairs' intersection over union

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
    def iou(self) -> float:
        """Against outlines: the mean intersection over union of the matches."""
        return self.overlap / max(self.matched, 1)

    @property
    def f1(self) -> float:
        return 2 * self.matched / (self.found + self.true) if self.found + self.true else 1.0


def total(scores: Iterable[Score]) -> Score:
    return sum(scores, Score())


def match(found: np.ndarray, true: np.ndarray, radius: float | np.ndarray) -> np.ndarray:
    """A largest one-to-one matching: for each true point, the found point it pairs with, or -1.

    A pair lies within `radius`, which may be given for each true point.
    """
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


def overlaps(found: np.ndarray, true: np.ndarray, frame: Rect) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each found and true shapely region whose boxes meet, and their intersection over union inside the frame."""
    found, true = (shapely.intersection(regions, shapely.Polygon(frame.ring)) for regions in (found, true))
    one, other = shapely.STRtree(true).query(found)
    both = shapely.area(shapely.intersection(found[one], true[other]))
    return one, other, both / (shapely.area(found[one]) + shapely.area(true[other]) - both + 1e-12)


def match_outlines(found: np.ndarray, true: np.ndarray, frame: Rect, least: float) -> tuple[np.ndarray, np.ndarray]:
    """The closest of the largest one-to-one matchings in which each pair overlaps by `least`.

    For each true region it gives the found one, or -1, and their overlap.
    """
    one, other, shares = overlaps(found, true, frame)
    good, rows = shares >= least, np.arange(len(true))
    # Each true region also has a costly partner of its own, which stands for none.
    costs = np.append(2 - shares[good], np.full(len(true), len(true) + 2))
    ends = np.append(other[good], rows).astype(np.int32), np.append(one[good], len(found) + rows).astype(np.int32)
    table = csr_array((costs, ends), (len(true), len(found) + len(true)))
    partners = min_weight_full_bipartite_matching(table)[1] if len(true) else rows
    paired = partners < len(found)
    return np.where(paired, partners, -1), np.where(paired, 2 - table[rows, partners] if len(true) else 0, 0)


def score_outlines(found: np.ndarray, true: np.ndarray, frame: Rect, least: float = 0.5) -> Score:
    """The score of one image's regions."""
    partners, shares = match_outlines(found, true, frame, least)
    return Score(1, len(found), len(true), int((partners >= 0).sum()), abs(len(found) - len(true)), float(shares.sum()))
