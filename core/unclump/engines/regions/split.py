"""Placing the objects of a tuple within its region, by k-means on the region's pixels."""

import numpy as np

from unclump.compiled import inner, kernel

_ROUNDS, _SETTLED = 20, 0.02  # of k-means, at most; and the move, in pixels, at which it stops


@kernel()
def split(region: np.ndarray, sizes: np.ndarray, mass: np.ndarray, tallness: float) -> tuple[np.ndarray, ...]:
    """Centres, region by region; a label image of the pixels nearest to each, from 1; and their mass.

    `region` numbers each pixel's region, or is -1, and region i holds `sizes[i]` objects. Pixels weigh
    their `mass`. Distances in y count `tallness` times less, so that upright objects are parted side by side.
    """
    height, width = region.shape
    starts = np.zeros(len(sizes) + 2, np.int64)
    for r in region.ravel():
        starts[r + 2] += r >= 0
    for r in range(1, len(starts)):
        starts[r] += starts[r - 1]
    pixels = np.empty((starts[-1], 3))
    for y in range(height):
        for x in range(width):
            if region[y, x] >= 0:
                at = starts[region[y, x] + 1]
                pixels[at, 0], pixels[at, 1], pixels[at, 2] = x, y / tallness, mass[y, x]
                starts[region[y, x] + 1] += 1

    centres, masses = np.empty((sum(sizes), 2)), np.zeros(sum(sizes))
    cells, first = np.zeros((height, width), np.int32), 0
    for r in range(len(sizes)):
        own, placed = pixels[starts[r] : starts[r + 1]], centres[first : first + sizes[r]]
        _seed(own, placed)
        _k_means(own, placed)
        for i in range(len(own)):
            nearest = first + _nearest(own[i, 0], own[i, 1], placed)[0]
            cells[round(own[i, 1] * tallness), int(own[i, 0])] = nearest + 1
            masses[nearest] += own[i, 2]
        first += sizes[r]
    for k in range(len(centres)):
        centres[k, 1] *= tallness
    return centres, cells, masses


@inner()
def _nearest(x: float, y: float, centres: np.ndarray) -> tuple[int, float]:
    best, least = 0, 1e12
    for k in range(len(centres)):
        distance = (x - centres[k, 0]) ** 2 + (y - centres[k, 1]) ** 2
        if distance < least:
            best, least = k, distance
    return best, least


@inner()
def _seed(pixels: np.ndarray, centres: np.ndarray) -> None:
    """Each centre in turn at the pixel with the most weight times distance from those before."""
    for k in range(len(centres)):
        most = -1.0
        for i in range(len(pixels)):
            x, y, weight = pixels[i, 0], pixels[i, 1], pixels[i, 2]
            claim = weight * np.sqrt(_nearest(x, y, centres[:k])[1])
            if claim > most:
                most, centres[k, 0], centres[k, 1] = claim, x, y


@inner()
def _k_means(pixels: np.ndarray, centres: np.ndarray) -> None:
    for _ in range(_ROUNDS if len(centres) > 1 else 1):
        sums, moved = np.zeros((len(centres), 3)), 0.0
        for i in range(len(pixels)):
            x, y, weight = pixels[i, 0], pixels[i, 1], pixels[i, 2]
            k = _nearest(x, y, centres)[0]
            sums[k, 0] += weight * x
            sums[k, 1] += weight * y
            sums[k, 2] += weight
        for k in range(len(centres)):
            for axis in range(2 if sums[k, 2] > 0 else 0):
                moved = max(moved, abs(sums[k, axis] / sums[k, 2] - centres[k, axis]))
                centres[k, axis] = sums[k, axis] / sums[k, 2]
        if moved < _SETTLED:
            break
