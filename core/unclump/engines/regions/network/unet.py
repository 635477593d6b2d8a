"""The region engine's U-Net: its two heads, and the gradient of its loss.

One head unfolds the trunk's features into the surface, an expected number of objects per pixel. The other
reads them at a point, and tells the class of the object there and the length of each ray from the point to
its edge.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import cv2
import numpy as np

from unclump.data.geometry import RAYS
from unclump.engines.regions.network.architecture import Architecture
from unclump.nn import kernels, trunk
from unclump.nn.trunk import PendingGradient, Tape, Weights

SIGMA = 1.5  # the width of one object's bump, in working pixels
BUMP_MASS = 2 * np.pi * SIGMA**2  # the sum over a bump of height 1
_NEIGHBOURHOOD = 4.0  # working pixels
_TYPICAL_RAY = 5.0


@dataclass(frozen=True)
class Minibatch:
    """Crops of equal size, and what the network should make of them."""

    planes: np.ndarray  # (crops, side, side, planes)
    surface: np.ndarray  # (crops, side, side), bumps of height 1
    known: np.ndarray  # (crops, side, side), how much each pixel of the surface counts
    crop: np.ndarray  # (points,), the crop that each point lies in
    points: np.ndarray  # (points, 2)
    rays: np.ndarray  # (points, RAYS)
    classes: np.ndarray  # (points,)


class LossWeights(NamedTuple):
    """The weights of the loss's other parts, against one pixel of the surface."""

    mass: float  # the error in the mass around a pixel
    rays: float  # one object's outline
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


def surface_of(weights: Weights, features: np.ndarray) -> np.ndarray:
    """The surface, (batch, height, width), on which one sure object is a bump of height 1."""
    batch, rows, columns, _ = features.shape
    logits = features.reshape(-1, features.shape[3]) @ weights["surface"] + weights["surface_bias"]
    heights = np.log1p(np.exp(np.clip(logits, -30, 30))).reshape(batch, rows, columns, 2, 2)
    return heights[:, 1:-1, 1:-1].transpose(0, 1, 3, 2, 4).reshape(batch, 2 * rows - 4, 2 * columns - 4)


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


def describe(weights: Weights, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The ray lengths and the class probabilities that rows of features stand for."""
    out = rows @ weights["point"] + weights["point_bias"]
    odds = np.exp(out[:, RAYS:] - out[:, RAYS:].max(1, keepdims=True))
    return _TYPICAL_RAY * np.exp(np.clip(out[:, :RAYS], -3, 3)), odds / odds.sum(1, keepdims=True)


def gradient(
    architecture: Architecture, weights: Weights, batch: Minibatch, loss_weights: LossWeights
) -> Iterator[PendingGradient]:
    """The gradient of the loss, summed over the batch.

    The surface's loss is the one whose gradient at the logit is the error in height. It is convex, and its
    minimum is the mean height, so that mass on the surface is an expected count. Log ray lengths have a
    Huber loss, and classes the cross-entropy. A weight on mass adds the blurred error to the gradient, which
    leaves that minimum where it is but gets the count right before the exact position.
    """
    tape: Tape = []
    features = trunk.run(architecture.layers, weights, batch.planes, tape)
    flat = features.reshape(-1, features.shape[3])
    error = (surface_of(weights, features) - batch.surface) * batch.known
    if loss_weights.mass:
        around = [cv2.GaussianBlur(crop, (0, 0), _NEIGHBOURHOOD, borderType=cv2.BORDER_CONSTANT) for crop in error]
        error += loss_weights.mass * batch.known * np.stack(around)
    error = kernels.space_to_depth(error[..., None], 4).reshape(-1, 4)

    rows = features_at(features, batch.points, batch.crop)
    rays, chances = describe(weights, rows)
    chances[np.arange(len(rows)), batch.classes] -= 1
    ray_error = np.clip(np.log(rays / batch.rays) / 0.1, -1, 1) * (loss_weights.rays / RAYS)
    point_error = np.hstack([ray_error, loss_weights.classes * chances], dtype=np.float32)

    grads = {"surface": flat.T @ error, "surface_bias": error.sum(0)}
    grads |= {"point": rows.T @ point_error, "point_bias": point_error.sum(0)}
    grad = kernels.bordered(len(features), features.shape[1] - 2, features.shape[2] - 2, features.shape[3])
    np.matmul(error, weights["surface"].T, out=grad.reshape(-1, features.shape[3]))
    cells, shares = _corners(features.shape, batch.crop, batch.points)
    kernels.scatter(grad.reshape(-1, features.shape[3]), cells, shares, point_error @ weights["point"].T)
    return chain(trunk.gradient(architecture.layers, weights, tape, grad), [grads.copy])
