"""Moving each outline from where the network put it onto the image's own edges, at full resolution."""

import numpy as np

from unclump.compiled import kernel
from unclump.data.geometry import Rect
from unclump.data.rings import to_complex, to_points, unit
from unclump.images.image import Image
from unclump.imaging.snapping import best_offsets
from unclump.parallel import batches, parallel_map

_BLOCK = 2048  # pixels a side; one block and its surroundings are in memory at once
_STEPS = 4  # places tried on each side of a corner
_REACH = 0.8  # how far they go, in the pixels of the scale at which the outline was drawn
_STAY = 1.0  # the cost of going all that way, against the gain of the object's typical edge
_SMOOTH = 1.5  # the cost of two neighbouring corners moving that much apart
_MOST_CHANGE, _OVERRUN = 2, (3, 4)  # places, and corners
_AT_ONCE = 1024  # objects


def snap(image: Image, rings: np.ndarray, coarseness: np.ndarray) -> None:
    """Move the corners of rings, in place, onto the strongest smooth edge nearby.

    `coarseness` is, for each ring, how many of the image's pixels made one of those in which it was drawn.
    """
    blocks = np.maximum(rings[:, 0], 0).astype(int) // _BLOCK
    order = np.argsort(keys := blocks @ np.array([1, 1 << 32]), kind="stable")

    def snap_block(own: np.ndarray) -> None:
        corners = rings[own].reshape(-1, 2).T
        rect = Rect(*(int(end(axis)) for end in (np.min, np.max) for axis in corners))
        rect = rect.grown(int(2 * _REACH * coarseness[own].max()) + 2).within(image.rect)
        pixels = image.read(rect)
        for some in (own[batch] for batch in batches(len(own), _AT_ONCE)):
            ring = to_complex(rings[some])
            steps = to_points(1j * unit(np.roll(ring, 2, 1) - np.roll(ring, -2, 1)))
            steps *= _REACH / _STEPS * coarseness[some, None, None]
            gains = _edge_gains(pixels, rings[some] - rect.corner, steps)
            moves = best_offsets(gains, _SMOOTH / _STEPS**2, _MOST_CHANGE, _OVERRUN)
            eased = (np.roll(moves, 1, 1) + 2 * moves + np.roll(moves, -1, 1)) / 4
            rings[some] += (eased - _STEPS)[..., None] * steps

    parallel_map(snap_block, filter(len, np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)))


@kernel(fastmath=True, error_model="numpy")
def _edge_gains(pixels: np.ndarray, rings: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """(objects, corners, places): the strength of the edge at each place across a ring less the cost of going there."""
    height, width, channels = pixels.shape
    count, places = rings.shape[1], 2 * _STEPS + 1
    profile, gains = np.empty((places + 2, channels), np.float32), np.empty((len(rings), count, places))
    for k in range(len(rings)):
        gain, typical = gains[k], 1e-30
        for corner in range(count):
            for i in range(places + 2):
                x = min(max(rings[k, corner, 0] + (i - 1 - _STEPS) * steps[k, corner, 0], 0.0), width - 1.0)
                y = min(max(rings[k, corner, 1] + (i - 1 - _STEPS) * steps[k, corner, 1], 0.0), height - 1.0)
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
                gain[corner, i] = np.sqrt(change)
                strongest = max(strongest, gain[corner, i])
            typical += strongest / count
        for corner in range(count):
            for i in range(places):
                gain[corner, i] = gain[corner, i] / typical - _STAY * ((i - _STEPS) / _STEPS) ** 2
    return gains
