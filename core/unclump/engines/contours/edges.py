"""Where objects end, and on which side of each edge they lie, from a small network.

It has the place of the paper's Berkeley detector. It learned from simulated piles to pass over scratches,
texture, nuclei and lettering.
"""

from enum import IntEnum

import cv2
import numpy as np

from unclump.data.geometry import Rect
from unclump.imaging.tiling import Tile, grid, with_halo
from unclump.nn import trunk
from unclump.nn.layers import Layer, padded_side
from unclump.nn.trunk import Weights, sigmoid
from unclump.parallel import parallel_map
from unclump.progress import Progress, silent


class Plane(IntEnum):
    """What the network tells of each pixel."""

    EDGE = 0  # the chance that a visible outline passes here
    INWARD_X = 1  # the mean unit normal into that outline's object; 0 where two objects share the edge
    INWARD_Y = 2
    AXIS_X = 3  # the mean square of that normal, as a complex number, which is the same for both sides
    AXIS_Y = 4
    BODY = 5  # the chance that an object lies here
    OVERLAP = 6  # and that two do
    DEPTH = 7  # 1 in the middle of an object, falling to 0 at its outline


CHANCES = [Plane.EDGE, Plane.BODY, Plane.OVERLAP, Plane.DEPTH]
LAYERS = (
    Layer("stem", 3, 32, 32),
    Layer("fine1", 3, 32, 32),
    Layer("down1", 3, 32, 64, resample="down"),
    Layer("middle1", 3, 64, 64),
    Layer("down2", 3, 64, 96, resample="down"),
    Layer("coarse1", 3, 96, 96),
    Layer("down3", 3, 96, 96, resample="down"),
    Layer("deep1", 3, 96, 96),
    Layer("up3", 1, 96, 96, "linear", "up"),
    Layer("coarse2", 3, 96, 96),
    Layer("up2", 1, 96, 64, "linear", "up"),
    Layer("middle2", 3, 64, 64),
    Layer("up1", 1, 64, 32, "linear", "up"),
    Layer("fine2", 3, 32, 32),
    Layer("fine3", 3, 32, 64),
    Layer("head", 1, 64, 4 * len(Plane), "linear"),
)
SMALLEST_SIDE = padded_side(LAYERS, 1)
_TILE, _HALO = 896, 64
_NEIGHBOURHOOD = 21  # working pixels, over which local contrast is judged
_FAINTEST = 0.02  # contrast below this is not raised further


def inputs_of(levels: np.ndarray, polarity: np.ndarray) -> np.ndarray:
    """The network's input: three colours, their local contrast, the objects' colour, and where the image is.

    `polarity` is the unit change in colour from around an object to inside it, or zeros if that is not known.
    """

    def around(planes: np.ndarray) -> np.ndarray:
        return np.atleast_3d(cv2.blur(cv2.blur(planes, (_NEIGHBOURHOOD,) * 2), (_NEIGHBOURHOOD,) * 2))

    detail = levels - around(levels)
    detail *= 0.6 / np.sqrt(around(cv2.transform(detail * detail, np.full((1, 3), 1 / 3))) + _FAINTEST**2)
    towards = cv2.transform(levels, polarity[None] * 0.7)
    return cv2.merge([levels, detail, towards, np.ones_like(towards)])


def unfolded(features: np.ndarray) -> np.ndarray:
    """The head's output as (batch, height, width, planes), with the chances squashed to between 0 and 1."""
    batch, rows, columns, _ = features.shape
    cells = features[:, 1:-1, 1:-1].reshape(batch, rows - 2, columns - 2, 2, 2 * len(Plane))
    planes = cells.swapaxes(2, 3).reshape(batch, 2 * rows - 4, 2 * columns - 4, len(Plane))
    for plane in CHANCES:
        planes[..., plane] = sigmoid(planes[..., plane])
    return planes


def edge_maps(weights: Weights, levels: np.ndarray, polarity: np.ndarray, progress: Progress = silent) -> np.ndarray:
    """The (height, width, planes) maps of a normalised three-colour image."""
    frame = Rect(0, 0, *levels.shape[1::-1])
    maps = np.empty((frame.height, frame.width, len(Plane)), np.float32)

    def fill(tile: Tile) -> None:
        seen = tile.seen
        height, width = (padded_side(LAYERS, side) for side in (seen.height, seen.width))
        inputs = np.zeros((1, height, width, LAYERS[0].inputs // 4), np.float32)
        inputs[0, : seen.height, : seen.width] = inputs_of(levels[seen.slices], polarity)
        maps[tile.core.slices] = unfolded(trunk.run(LAYERS, weights, inputs))[0][tile.inner.slices]

    parallel_map(fill, with_halo(grid(frame, _TILE), _HALO, frame), "Finding edges", progress)
    return maps
