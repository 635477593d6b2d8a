"""A U-Net with added skips, which works at half the image's size and below, and its gradient."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path

import numpy as np

from unclump.nn import kernels
from unclump.nn.layers import Layer

Weights = dict[str, np.ndarray]
PendingGradient = Callable[[], Weights]  # works out the gradients of some weights, on any core
Tape = list[tuple[np.ndarray, np.ndarray]]


def sigmoid(log_odds: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * log_odds)


@cache
def stored_weights(path: Path) -> Weights:
    with np.load(path) as stored:
        return {name: array.astype(np.float32) for name, array in stored.items()}


def halved(weights: Weights) -> Weights:
    """Rounded to half precision, which changes no result that matters and halves their file."""
    return {name: array.astype(np.float16).astype(np.float32) for name, array in weights.items()}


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
    x, skips = kernels.space_to_depth(planes, weights[layers[0].name].shape[2]), []
    for layer in layers:
        if layer.resample == "down":
            skips.append(x)
            x = kernels.sum_pool(x, 0.25)
        out = kernels.convolve(x, weights[layer.name], weights[f"{layer.name}_bias"], layer.floor)
        if tape is not None:
            tape.append((x, out))
        x = kernels.upsample_add(out, 1.0, skips.pop()) if layer.resample == "up" else out
    return x


def gradient(layers: Sequence[Layer], weights: Weights, tape: Tape, grad: np.ndarray) -> Iterator[PendingGradient]:
    """The gradient of a loss at each layer's weights, from its gradient at the features, which is used up.

    A layer's weights are not read again once it has been yielded, so they may be moved at once.
    """
    skips = []
    for layer, (x, out) in zip(reversed(layers), reversed(tape), strict=True):
        name, bias = layer.name, np.zeros(out.shape[3], np.float32)
        if layer.resample == "up":
            skips.append(grad)
            grad = kernels.sum_pool(grad, 1.0)
        kernels.relu_backward(grad, out, layer.floor, bias)
        pending = partial(_layer_gradient, layer, x, grad, bias)
        if layer != layers[0]:
            turned = np.ascontiguousarray(weights[name][::-1, ::-1].swapaxes(2, 3))
            grad = kernels.convolve(grad, turned, np.zeros(layer.inputs, np.float32), -np.inf)
        if layer.resample == "down":
            grad = kernels.upsample_add(grad, 0.25, skips.pop())
        yield pending


def evaluated(pending: Iterable[PendingGradient]) -> Weights:
    return {name: grad for some in pending for name, grad in some().items()}


def _layer_gradient(layer: Layer, x: np.ndarray, grad: np.ndarray, bias: np.ndarray) -> Weights:
    out = np.zeros((layer.kernel_size, layer.kernel_size, x.shape[3], layer.outputs), np.float32)
    kernels.weight_gradient(x, grad, out)
    return {layer.name: out, f"{layer.name}_bias": bias}
