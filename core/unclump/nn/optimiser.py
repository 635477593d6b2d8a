"""Adam in the principal axes of each layer's gradient (SOAP, Vyas et al. 2024).

Neighbouring pixels and channels are strongly correlated, so plain descent spends its steps on a few
directions. Turning the gradient along each of its axes (taps, inputs, outputs) undoes that.
"""

from collections.abc import Iterable

import numpy as np

from unclump.compiled import kernel
from unclump.nn.trunk import PendingGradient, Weights
from unclump.parallel import parallel_stream

_MOMENTUM = 0.95
_SQUARE_MOMENTUM = 0.99
_COVARIANCE_MOMENTUM = 0.99
_WATCH_EVERY, _TURN_EVERY = 3, 24  # steps between updates of the covariances, and of their axes
_HEAD_RATE = 0.5  # a head's weights move the output directly


class Optimiser:
    """Moves `weights` in place."""

    def __init__(self, weights: Weights, decay: float = 0.0) -> None:
        self.weights, self._decay, self._steps = weights, decay, 0
        self._layers = {name: _Layer(array) for name, array in weights.items()}

    def step(self, grads: Iterable[PendingGradient], rate: float) -> None:
        """One step, in which no weight moves much more than `rate`."""
        self._steps += 1

        def update(pending: PendingGradient) -> None:
            for name, grad in pending().items():
                array = self.weights[name]
                move = self._layers[name].move(grad, self._steps).reshape(array.shape)
                if array.ndim == 4 and self._decay:
                    array *= 1 - rate * self._decay
                move *= rate * (_HEAD_RATE if array.ndim == 2 else 1)
                array -= move

        parallel_stream(update, grads)


class _Layer:
    """The state of one array, seen as (taps, inputs, outputs)."""

    def __init__(self, array: np.ndarray) -> None:
        self.shape = (-1, *((1, *array.shape)[-2:]))
        self.mean, self.square = np.zeros((2, *array.reshape(self.shape).shape), np.float32)
        sides = self.mean.shape if array.ndim > 1 else ()
        self.covariances = [np.zeros((side, side), np.float32) for side in sides]
        self.axes = [np.eye(side, dtype=np.float32) for side in sides]

    def move(self, grad: np.ndarray, step: int) -> np.ndarray:
        grad = grad.reshape(self.shape)
        early = step <= _TURN_EVERY // 2
        if early or step % _WATCH_EVERY == 0:
            for axis, covariance in enumerate(self.covariances):
                rows = np.moveaxis(grad, axis, 0).reshape(len(covariance), -1)
                covariance *= _COVARIANCE_MOMENTUM
                covariance += rows @ rows.T
        if self.axes and (step % _TURN_EVERY == 0 or (early and step % 4 == 1)):
            axes = [np.linalg.eigh(covariance)[1] for covariance in self.covariances]
            changes = [old.T @ new for old, new in zip(self.axes, axes, strict=True)]
            self.mean, self.square = _turned(self.mean, changes), _turned(self.square, [c * c for c in changes])
            self.axes = axes
        turned = _turned(grad, self.axes)
        _adam(turned.ravel(), self.mean.ravel(), self.square.ravel(), step)
        return _turned(turned, [axis.T for axis in self.axes])


def _turned(array: np.ndarray, axes: list[np.ndarray]) -> np.ndarray:
    """A new array of the coordinates along the columns of one matrix for each axis."""
    if not axes:
        return array.copy()
    taps, inputs, outputs = axes
    turned = inputs.T @ (array.reshape(-1, len(outputs)) @ outputs).reshape(array.shape)
    return (taps.T @ turned.reshape(len(taps), -1)).reshape(array.shape)


@kernel(error_model="numpy")
def _adam(grad: np.ndarray, mean: np.ndarray, square: np.ndarray, step: int) -> None:
    """Update the running means, and replace the gradient by the move."""
    quick = np.float32((1 - _MOMENTUM) / (1 - _MOMENTUM**step))
    slow = np.float32((1 - _SQUARE_MOMENTUM) / (1 - _SQUARE_MOMENTUM**step))
    for i in range(len(grad)):
        mean[i] += quick * (grad[i] - mean[i])
        square[i] += slow * (grad[i] * grad[i] + np.float32(1e-14) - square[i])
        grad[i] = mean[i] / np.sqrt(square[i])
