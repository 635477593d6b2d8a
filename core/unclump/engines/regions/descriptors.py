"""The paper's descriptions of a region (Arteta et al. 2013, sections 4.1 and 4.2).

Each pixel is counted once, in its smallest region, and the counts are added up the tree.
"""

from typing import NamedTuple

import cv2
import numpy as np

from unclump.compiled import kernel
from unclump.engines.regions.candidates import soft_bins
from unclump.engines.regions.tree import Pool, accumulated

_INTENSITY_BINS = 12
_DROP_BINS, _DROP_RADII = 8, (2, 4)
_SECTORS, _RINGS = 12, 5
_ORIENTATIONS = 8


class Moments(NamedTuple):
    area: np.ndarray
    middles: np.ndarray
    spread: tuple[np.ndarray, np.ndarray, np.ndarray]  # the covariances xx, xy and yy


def _shares(histograms: np.ndarray) -> np.ndarray:
    return np.sqrt(histograms / np.maximum(histograms.sum(1, keepdims=True), 1))


def moments(pool: Pool) -> Moments:
    x, y = np.meshgrid(np.arange(pool.owner.shape[1]), np.arange(pool.owner.shape[0]))
    sums = pool.sums(x, y, x * x, x * y, y * y)
    mx, my, xx, xy, yy = sums[:, 1:].T / sums[:, 0]
    return Moments(sums[:, 0], np.column_stack([mx, my]), (xx - mx * mx, xy - mx * my, yy - my * my))


def depths(pool: Pool, levels: np.ndarray) -> np.ndarray:
    """How far the summit of each region stands above the lowest level of the tree that it is in."""
    summits = np.zeros(len(pool) + 1, levels.dtype)
    np.maximum.at(summits, pool.owner.ravel(), levels.ravel())
    return _depths(pool.parent, pool.level, summits[:-1].astype(np.int32))


@kernel()
def _depths(parent: np.ndarray, level: np.ndarray, summits: np.ndarray) -> np.ndarray:
    lowest = level.copy()
    for i in range(len(parent)):
        if parent[i] >= 0:
            summits[parent[i]] = max(summits[parent[i]], summits[i])
    for i in range(len(parent) - 1, -1, -1):
        if parent[i] >= 0:
            lowest[i] = lowest[parent[i]]
    return summits - lowest


def proportions(shape: Moments, diameters: np.ndarray) -> np.ndarray:
    """Each region's width, how much longer than wide it is, and how little of its ellipse it fills.

    Unlike the area, the last two hardly change with the threshold.
    """
    xx, xy, yy = shape.spread
    length, width = (4 * np.sqrt((xx + yy + sign * np.hypot(xx - yy, 2 * xy)) / 2 + 1 / 12) for sign in (1, -1))
    hollow = np.log(np.pi / 4 * length * width / shape.area)
    return np.hstack(
        [
            soft_bins(width / diameters, 0.3, 3, 10),
            soft_bins(np.sqrt((length - width) / diameters), 0, 2.4, 16),
            soft_bins(np.sqrt(np.maximum(hollow, 0)), 0, 0.9, 8),
        ]
    )


def intensities(pool: Pool, levels: np.ndarray) -> np.ndarray:
    """The histogram of the levels in each region."""
    return _shares(pool.tally(pool.owner, levels.astype(int) * _INTENSITY_BINS // 256, _INTENSITY_BINS))


def boundaries(pool: Pool, levels: np.ndarray, shape: Moments) -> np.ndarray:
    """Histograms of how far the level drops from each region's boundary to two dilations of it, then its shape.

    The shape is a polar histogram of the boundary, turned to the region's long axis and scaled to its size.
    """
    discs = [cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * r + 1,) * 2) for r in (1, *_DROP_RADII)]
    lowest, *outside = (cv2.erode(levels, disc) for disc in discs)
    drops = np.stack([np.minimum(np.sqrt((levels - plane) / 2.5).astype(int), _DROP_BINS - 1) for plane in outside])
    xx, xy, yy = shape.spread
    frames = np.column_stack([shape.middles, np.arctan2(2 * xy, xx - yy) / 2, np.sqrt(shape.area / np.pi)])
    counts = _walk_boundaries(pool.parent, pool.level, pool.owner, lowest, drops, frames)
    return np.hstack([_shares(part) for part in np.split(counts, [_DROP_BINS, 2 * _DROP_BINS], 1)])


@kernel()
def _walk_boundaries(
    parent: np.ndarray, level: np.ndarray, owner: np.ndarray, lowest: np.ndarray, drops: np.ndarray, frames: np.ndarray
) -> np.ndarray:
    """A pixel is on the boundary of just those of its regions that its lowest neighbour is not in."""
    counts = np.zeros((len(parent), 2 * _DROP_BINS + _SECTORS * _RINGS))
    for y in range(owner.shape[0]):
        for x in range(owner.shape[1]):
            region = owner[y, x]
            while region >= 0 and level[region] > lowest[y, x]:
                counts[region, drops[0, y, x]] += 1
                counts[region, _DROP_BINS + drops[1, y, x]] += 1
                dx, dy = x - frames[region, 0], y - frames[region, 1]
                sector = int((np.arctan2(dy, dx) - frames[region, 2] + 2 * np.pi) * _SECTORS / (2 * np.pi) + 0.5)
                ring = min(max(int((np.sqrt(dx * dx + dy * dy) / frames[region, 3] - 0.3) * 4), 0), _RINGS - 1)
                counts[region, 2 * _DROP_BINS + ring * _SECTORS + sector % _SECTORS] += 1
                region = parent[region]
    return counts


def _weighted(pool: Pool, where: np.ndarray, bins: np.ndarray, size: int, weight: np.ndarray) -> np.ndarray:
    sums = np.bincount(pool.owner[where] * size + bins, weight[where], len(pool) * size)
    return accumulated(pool.parent, sums.reshape(-1, size).astype(float))


def visual_words(pool: Pool, patches: np.ndarray, words: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """How much of each region looks most like each word."""
    inside, words = pool.owner >= 0, words.astype(np.float32)
    nearest = (patches[inside] @ words.T - (words**2).sum(1) / 2).argmax(1)
    return np.sqrt(_weighted(pool, inside, nearest, len(words), weight))


def edge_orientations(pool: Pool, grey: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """The length of each region's Canny edges in each orientation."""
    picture = np.clip((grey + 1) * 127, 0, 255).astype(np.uint8)
    edges = (cv2.Canny(picture, 50, 120) > 0) & (pool.owner >= 0)
    dx, dy = (cv2.Sobel(picture, cv2.CV_32F, *order)[edges] for order in ((1, 0), (0, 1)))
    bins = np.rint(np.arctan2(dy, dx) * (_ORIENTATIONS / np.pi)).astype(int) % _ORIENTATIONS
    return np.sqrt(_weighted(pool, edges, bins, _ORIENTATIONS, weight))
