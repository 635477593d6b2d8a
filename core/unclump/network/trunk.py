"""A U-Net with added skips, which works at half the image's size and below, and its gradient."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from unclump.network import kernels
from unclump.parallel import shared

Weights = dict[str, np.ndarray]
Tape = list[tuple[np.ndarray, np.ndarray]]


class Layer(NamedTuple):
    """A convolution whose name gives its part.

    A "down" halves its input first. An "up" is linear, and is added to the last features of the size above.
    A "head" is linear too, and the rest are rectified.
    """

    name: str
    side: int
    inputs: int
    outputs: int

    @property
    def floor(self) -> float:
        return -np.inf if self.name.startswith(("up", "head")) else 0.0

    @property
    def shape(self) -> tuple[int, ...]:
        return self.side, self.side, self.inputs, self.outputs


def chance(log_odds: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * log_odds)


def with_biases(shapes: dict[str, tuple[int, ...]]) -> dict[str, tuple[int, ...]]:
    return shapes | {f"{name}_bias": shape[-1:] for name, shape in shapes.items()}


def random_weights(shapes: dict[str, tuple[int, ...]], rng: np.random.Generator) -> Weights:
    """He's initialisation."""
    return {
        name: rng.normal(0, np.sqrt(2 / np.prod(size[:-1])) if len(size) == 4 else 0.1, size).astype(np.float32)
        for name, size in shapes.items()
    }


def run(layers: Sequence[Layer], weights: Weights, planes: np.ndarray, tape: Tape | None = None) -> np.ndarray:
    """Features of (batch, height, width, planes) images; `tape` collects each layer's input and output."""
    x, skips = kernels.fold(planes, weights[layers[0].name].shape[2]), []
    for layer in layers:
        if layer.name.startswith("down"):
            skips.append(x)
            x = kernels.shrink(x, 0.25)
        out = kernels.convolve(x, weights[layer.name], weights[f"{layer.name}_bias"], layer.floor)
        if tape is not None:
            tape.append((x, out))
        x = kernels.grow(out, 1.0, skips.pop()) if layer.name.startswith("up") else out
    return x


def gradient(layers: Sequence[Layer], weights: Weights, tape: Tape, slope: np.ndarray) -> Weights:
    """The slope of a loss at every weight, from its slope at the features, which is used up."""
    slopes, skips, behind = {}, [], []
    for layer, (x, out) in zip(reversed(layers), reversed(tape), strict=True):
        name = layer.name
        if name.startswith("up"):
            skips.append(slope)
            slope = kernels.shrink(slope, 1.0)
        slopes[name], slopes[f"{name}_bias"] = np.zeros_like(weights[name]), np.zeros_like(weights[f"{name}_bias"])
        kernels.gate(slope, out, layer.floor, slopes[f"{name}_bias"])
        behind.append((x, slope, slopes[name]))
        if layer != layers[0]:
            turned = np.ascontiguousarray(weights[name][::-1, ::-1].swapaxes(2, 3))
            slope = kernels.convolve(slope, turned, np.zeros(layer.inputs, np.float32), -np.inf)
        if name.startswith("down"):
            slope = kernels.grow(slope, 0.25, skips.pop())
    shared(lambda arrays: kernels.weight_gradient(*arrays), behind)
    return slopes
