"""Moving each outline from where the surface put it onto the image's own edges, at full resolution."""

from __future__ import annotations

import numpy as np

from unclump.compiled import kernel
from unclump.data.geometry import DIRECTIONS, Rect
from unclump.images.image import Image
from unclump.imaging.snapping import best_offsets
from unclump.parallel import batches, parallel_map

_BLOCK = 2048  # pixels a side; one block and its surroundings are in memory at once
_STEPS = 5  # places tried on each side of a ray's tip
_REACH = 0.3  # how far they go, as a share of the object's mean radius
_STAY = 1.0  # the cost of going all that way, against the gain of the object's typical edge
_SMOOTH = 1.5  # the cost of two neighbouring rays moving that much apart
_MOST_CHANGE, _OVERRUN = 2, (3, 4)  # places, and rays
_AT_ONCE = 1024  # objects


def snapped(image: Image, centres: np.ndarray, rays: np.ndarray) -> np.ndarray:
    """The rays, in the image's pixels, with their tips on the strongest smooth edge nearby."""
    rays, blocks = rays.copy(), np.maximum(centres, 0).astype(int) // _BLOCK
    order = np.argsort(keys := blocks @ np.array([1, 1 << 32]), kind="stable")

    def snap(own: np.ndarray) -> None:
        left, top = (blocks[own[0]] * _BLOCK).tolist()
        rect = Rect(left, top, left + _BLOCK, top + _BLOCK).grown(int(1.5 * rays[own].max()) + 2).within(image.rect)
        pixels = image.read(rect)
        for some in (own[batch] for batch in batches(len(own), _AT_ONCE)):
            steps = _REACH * rays[some].mean(1) / _STEPS
            gains = _edge_gains(pixels, centres[some] - rect.corner, rays[some], steps, DIRECTIONS)
            moves = best_offsets(gains, _SMOOTH / _STEPS**2, _MOST_CHANGE, _OVERRUN)
            eased = (np.roll(moves, 1, 1) + 2 * moves + np.roll(moves, -1, 1)) / 4
            rays[some] = np.maximum(rays[some] + (eased - _STEPS) * steps[:, None], 0.5)

    parallel_map(snap, filter(len, np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)))
    return rays


@kernel(fastmath=True, error_model="numpy")
def _edge_gains(
    pixels: np.ndarray, centres: np.ndarray, rays: np.ndarray, steps: np.ndarray, directions: np.ndarray
) -> np.ndarray:
    """(objects, rays, places): the strength of the edge at each place along a ray, less the cost of going there."""
    height, width, channels = pixels.shape
    count, places = len(directions), 2 * _STEPS + 1
    profile, gains = np.empty((places + 2, channels), np.float32), np.empty((len(centres), count, places))
    for k in range(len(centres)):
        gain, step, typical = gains[k], steps[k], 1e-30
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
    return gains
