"""Moving each outline from where the surface put it onto the image's own edges, at full resolution."""

from __future__ import annotations

import numpy as np

from unclump.compiled import inner, kernel
from unclump.data.geometry import DIRECTIONS, Rect
from unclump.images.image import Image
from unclump.parallel import parallel_map

_BLOCK = 2048  # pixels a side; one block and its surroundings are in memory at once
_STEPS = 5  # places tried on each side of a ray's tip
_REACH = 0.3  # how far they go, as a share of the object's mean radius
_STAY = 1.0  # the cost of going all that way, against the gain of the object's typical edge
_SMOOTH = 1.5  # the cost of two neighbouring rays moving that much apart


def snapped(image: Image, centres: np.ndarray, rays: np.ndarray) -> np.ndarray:
    """The rays, in the image's pixels, with their tips on the strongest smooth edge nearby."""
    rays, blocks = rays.copy(), np.maximum(centres, 0).astype(int) // _BLOCK
    order = np.argsort(keys := blocks @ np.array([1, 1 << 32]), kind="stable")

    def snap(own: np.ndarray) -> None:
        left, top = (blocks[own[0]] * _BLOCK).tolist()
        rect = Rect(left, top, left + _BLOCK, top + _BLOCK).grown(int(1.5 * rays[own].max()) + 2).within(image.rect)
        rays[own] = _snap(image.read(rect), centres[own] - rect.corner, rays[own], DIRECTIONS)

    parallel_map(snap, filter(len, np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)))
    return rays


@kernel(fastmath=True, error_model="numpy")
def _snap(pixels: np.ndarray, centres: np.ndarray, rays: np.ndarray, directions: np.ndarray) -> np.ndarray:
    height, width, channels = pixels.shape
    count, places = len(directions), 2 * _STEPS + 1
    profile, gain = np.empty((places + 2, channels), np.float32), np.empty((count, places))
    for k in range(len(centres)):
        step, typical = _REACH * sum(rays[k]) / count / _STEPS, 1e-30
        for ray in range(count):
            for i in range(places + 2):
                length = rays[k, ray] + (i - 1 - _STEPS) * step
                x = min(max(centres[k, 0] + length * directions[ray, 0], 0.0), width - 1.0)
                y = min(max(centres[k, 1] + length * directions[ray, 1], 0.0), height - 1.0)
                x0, y0 = int(x), int(y)
                x1, y1, u, v = min(x0 + 1, width - 1), min(y0 + 1, height - 1), x - x0, y - y0
                for c in range(channels):
                    upper = pixels[y0, x0, c] + u * (pixels[y0, x1, c] - pixels[y0, x0, c])
                    lower = pixels[y1, x0, c] + u * (pixels[y1, x1, c] - pixels[y1, x0, c])
                    profile[i, c] = upper + v * (lower - upper)
            strongest = 0.0
            for i in range(places):
                change = 0.0
                for c in range(channels):
                    change += (profile[i + 2, c] - profile[i, c]) ** 2
                gain[ray, i] = np.sqrt(change)
                strongest = max(strongest, gain[ray, i])
            typical += strongest / count
        for ray in range(count):
            for i in range(places):
                gain[ray, i] = gain[ray, i] / typical - _STAY * ((i - _STEPS) / _STEPS) ** 2
        moves = _best_ring(gain)
        for ray in range(count):
            eased = (moves[ray - 1] + 2 * moves[ray] + moves[(ray + 1) % count]) / 4
            rays[k, ray] = max(rays[k, ray] + (eased - _STEPS) * step, 0.5)
    return rays


@inner(fastmath=True)
def _best_ring(gain: np.ndarray) -> np.ndarray:
    """One place on each ray, by dynamic programming. It starts and ends a little past one turn, to close the ring."""
    count, places = gain.shape
    extra = count // 6
    total, before = np.zeros((count + 2 * extra, places)), np.zeros((count + 2 * extra, places), np.int64)
    for t in range(1, len(total)):
        for i in range(places):
            best = -1e30
            for j in range(max(i - 2, 0), min(i + 3, places)):
                value = total[t - 1, j] - _SMOOTH * ((i - j) / _STEPS) ** 2
                if value > best:
                    best, before[t, i] = value, j
            total[t, i] = best + gain[(t - extra) % count, i]
    moves, place = np.empty(count), 0
    for i in range(places):
        place = i if total[-1, i] > total[-1, place] else place
    for t in range(len(total) - 1, extra - 1, -1):
        moves[(t - extra) % count] = place
        place = before[t, place]
    return moves
