"""The region engine's U-Net: its three heads, and the gradient of its loss.

One head unfolds the trunk's features into the surface, an expected number of objects per pixel. The second gives
the shape maps, from which outlines are grown; they are best if the input marks the objects' centres. The third
reads the features at a point, and tells the class of the object there.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import cv2
import numpy as np

from unclump.compiled import kernel
from unclump.engines.regions.network.architecture import SHAPE_MAPS, Architecture
from unclump.nn import kernels, trunk
from unclump.nn.layers import CHANNEL_UNIT
from unclump.nn.trunk import PendingGradient, Tape, Weights

OFFSET_UNIT = 4.0  # working pixels
NEIGHBOURHOOD = 4.0  # working pixels
OFFSET_WEIGHT, OFFSET_KNEE = 0.13, 0.3  # against the other shape maps; and where their loss turns linear


@dataclass(frozen=True)
class Minibatch:
    """Crops of equal size, and what the network should make of them."""

    planes: np.ndarray  # (crops, side, side, planes)
    surface: np.ndarray  # (crops, side, side), bumps of height 1
    known: np.ndarray  # (crops, side, side), how much each pixel of the surface counts
    shapes: np.ndarray  # (crops, side, side, SHAPE_MAPS)
    trust: np.ndarray  # the same: how much each value counts
    crop: np.ndarray  # (points,), the crop that each point lies in
    points: np.ndarray  # (points, 2)
    classes: np.ndarray  # (points,)


class LossWeights(NamedTuple):
    """The weights of the loss's other parts, against one pixel of the surface."""

    mass: float  # the error in the mass around a pixel
    shapes: float  # one pixel of a shape map
    classes: float = 1.0  # one object's class


def random_weights(architecture: Architecture, rng: np.random.Generator) -> Weights:
    """Weights with heads that start near an empty surface."""
    weights = trunk.random_weights(architecture.shapes, rng)
    weights["surface_bias"] -= 3
    return weights


def widened(weights: Weights, architecture: Architecture) -> Weights:
    """A copy of the weights that fits a widened network. The new ones are zero, so its output is the same."""
    return {
        name: np.pad(weights[name], [(0, new - old) for new, old in zip(size, weights[name].shape, strict=True)])
        for name, size in architecture.shapes.items()
    }


def _head(weights: Weights, name: str, features: np.ndarray) -> np.ndarray:
    """A head's outputs for each cell of the features. BLAS would round them by its number of threads."""
    matrix, bias = weights[name], weights[f"{name}_bias"]
    spare = (0, -len(bias) % CHANNEL_UNIT)
    padded = np.pad(matrix, ((0, 0), spare))[None, None]
    return kernels.convolve(features, padded, np.pad(bias, spare), -np.inf)[..., : len(bias)]


def _unfolded(cells: np.ndarray) -> np.ndarray:
    """(batch, height, width, maps), from cells that each hold 2x2 pixels of every map."""
    batch, rows, columns, _ = cells.shape
    blocks = cells.reshape(batch, rows, columns, -1, 2, 2)[:, 1:-1, 1:-1]
    return blocks.transpose(0, 1, 4, 2, 5, 3).reshape(batch, 2 * rows - 4, 2 * columns - 4, -1)


def surface_of(weights: Weights, features: np.ndarray) -> np.ndarray:
    """The surface, (batch, height, width), on which one sure object is a bump of height 1."""
    return _unfolded(np.log1p(np.exp(np.clip(_head(weights, "surface", features), -30, 30))))[..., 0]


def shapes_of(weights: Weights, features: np.ndarray) -> np.ndarray:
    """(batch, height, width, SHAPE_MAPS): log odds of being inside and on an edge, and the offset in OFFSET_UNITs."""
    return _unfolded(_head(weights, "shape", features))


def _corners(shape: tuple[int, ...], crop: np.ndarray | int, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The four cells of the features around each point, as flat indices, and their bilinear shares."""
    _, rows, columns, _ = shape
    cells = np.clip((points - 0.5) / 2 + 1, 1, np.array([columns, rows]) - 2.001)
    (x, y), (u, v) = cells.astype(int).T, (cells % 1).astype(np.float32).T
    shares = np.stack([(1 - u) * (1 - v), u * (1 - v), (1 - u) * v, u * v], 1)
    return ((crop * rows + y) * columns + x)[:, None] + np.array([0, 1, columns, columns + 1]), shares


def features_at(features: np.ndarray, points: np.ndarray, crop: np.ndarray | int = 0) -> np.ndarray:
    """One row of features for each point."""
    cells, shares = _corners(features.shape, crop, points)
    return np.einsum("pk,pkc->pc", shares, features.reshape(-1, features.shape[3])[cells])


def class_chances(weights: Weights, rows: np.ndarray) -> np.ndarray:
    """The class probabilities that rows of features stand for."""
    out = rows @ weights["class"] + weights["class_bias"]
    odds = np.exp(out - out.max(1, keepdims=True))
    return odds / odds.sum(1, keepdims=True)


def gradient(
    architecture: Architecture, weights: Weights, batch: Minibatch, loss_weights: LossWeights
) -> Iterator[PendingGradient]:
    """The gradient of the loss, summed over the batch.

    The surface's loss is the one whose gradient at the logit is the error in height. It is convex, and its
    minimum is the mean height, so that mass on the surface is an expected count. Offsets have a Huber
    loss, and all else the cross-entropy. A weight on mass adds the blurred error to the gradient, which
    leaves that minimum where it is but gets the count right before the exact position.
    """
    tape: Tape = []
    features = trunk.run(architecture.layers, weights, batch.planes, tape)
    flat = features.reshape(-1, features.shape[3])
    error = (surface_of(weights, features) - batch.surface) * batch.known
    if loss_weights.mass:
        around = [cv2.GaussianBlur(crop, (0, 0), NEIGHBOURHOOD, borderType=cv2.BORDER_CONSTANT) for crop in error]
        error += loss_weights.mass * batch.known * np.stack(around)
    error = kernels.space_to_depth(error[..., None], 4).reshape(-1, 4)

    shapes = _head(weights, "shape", features).copy().reshape(len(flat), -1)
    wanted, trust = (
        kernels.space_to_depth(maps, 4 * SHAPE_MAPS).reshape(shapes.shape) for maps in (batch.shapes, batch.trust)
    )
    _shape_error(shapes, wanted, trust, np.float32(loss_weights.shapes))

    rows = features_at(features, batch.points, batch.crop)
    chances = class_chances(weights, rows)
    chances[np.arange(len(rows)), batch.classes] -= 1
    chances *= loss_weights.classes

    grads: Weights = {}
    for name, given, errors in (("surface", flat, error), ("shape", flat, shapes), ("class", rows, chances)):
        grads |= {name: given.T @ errors, f"{name}_bias": np.ones(len(errors), np.float32) @ errors}
    grad = kernels.bordered(len(features), features.shape[1] - 2, features.shape[2] - 2, features.shape[3])
    both = np.hstack([weights["surface"], weights["shape"]])
    np.matmul(np.hstack([error, shapes]), both.T, out=grad.reshape(-1, features.shape[3]))
    cells, shares = _corners(features.shape, batch.crop, batch.points)
    kernels.scatter(grad.reshape(-1, features.shape[3]), cells, shares, chances @ weights["class"].T)
    return chain(trunk.gradient(architecture.layers, weights, tape, grad), [grads.copy])


@kernel(fastmath=True)
def _shape_error(out: np.ndarray, wanted: np.ndarray, trust: np.ndarray, weight: float) -> None:
    """Replace the head's outputs by the loss's gradient at them. The first half of a cell's are log odds."""
    for cell in range(len(out)):
        for k in range(2 * SHAPE_MAPS):
            chance = np.float32(1) / (np.float32(1) + np.exp(-max(out[cell, k], np.float32(-30))))
            out[cell, k] = weight * trust[cell, k] * (chance - wanted[cell, k])
        for k in range(2 * SHAPE_MAPS, 4 * SHAPE_MAPS):
            miss = min(max((out[cell, k] - wanted[cell, k]) / OFFSET_KNEE, -1), 1)
            out[cell, k] = weight * trust[cell, k] * OFFSET_WEIGHT * miss
