"""Choosing regions and their tuple sizes (Arteta et al. 2013, section 3).

A labelling gives each region of a forest 0, or the number of objects in it; no labelled region lies inside
another. Scores and losses are (regions, D) tables, with column d - 1 for the label d.
"""

from typing import Literal

import numpy as np

from unclump.compiled import kernel

Penalty = Literal["scaled", "unscaled"]
_DOMINANT = 1e6  # makes the smallest step of loss outweigh any difference of scores


@kernel()
def best_labelling(parent: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The labelling of greatest total score (equations 1 and 7): a region's best label against its children's sum."""
    labels, below = np.zeros(len(parent), np.int64), np.zeros(len(parent))
    for i in range(len(parent)):
        best = below[i]
        for d in range(scores.shape[1]):
            if scores[i, d] > best:
                best, labels[i] = scores[i, d], d + 1
        if parent[i] >= 0:
            below[parent[i]] += best
    covered = np.zeros(len(parent) + 1, np.bool_)
    for i in range(len(parent) - 1, -1, -1):
        covered[i] = covered[parent[i]] or labels[i] > 0
        if covered[parent[i]]:
            labels[i] = 0
    return labels


def loss_table(dots: np.ndarray, largest: int, penalty: Penalty) -> np.ndarray:
    """What each label adds to the instance-count loss (equation 2) of regions that hold `dots` dots.

    A labelling's loss is the image's number of dots plus the entries of its labels. The scaled penalty
    charges less for one too many in a large tuple than in a small one.
    """
    held = dots[:, None].astype(float)
    excess = np.arange(1, largest + 1) - held
    return np.where(excess > 0, excess / (held + 1 if penalty == "scaled" else 1), -excess) - held


def most_violating(parent: np.ndarray, scores: np.ndarray, losses: np.ndarray) -> np.ndarray:
    """The labelling of greatest score plus loss (equation 5)."""
    return best_labelling(parent, scores + losses)


def best_truth(parent: np.ndarray, scores: np.ndarray, losses: np.ndarray) -> np.ndarray:
    """The latent step: the best-scoring labelling among those of least loss, which is not always none."""
    return best_labelling(parent, scores - _DOMINANT * losses)


def margins(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each labelled region, how far its label scores above any other, 0 included."""
    chosen = np.flatnonzero(labels)
    rivals = np.pad(scores[chosen], ((0, 0), (1, 0)))
    own = (np.arange(len(chosen)), labels[chosen])
    best, rivals[own] = rivals[own], -np.inf
    return best - rivals.max(1)
