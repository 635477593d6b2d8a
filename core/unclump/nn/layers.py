"""A U-Net's layers as plain data, which a model's file can hold."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

_LEAST_CELLS = 8  # across the coarsest level, which the kernels need
CHANNEL_UNIT = 32  # the kernels work on so many outputs at once
_MOST_HALVINGS = 5


class Layer(NamedTuple):
    """A convolution. One that goes "down" halves its input first; one that goes "up" is doubled and added to a skip."""

    name: str
    kernel_size: int
    inputs: int
    outputs: int
    activation: Literal["relu", "linear"] = "relu"
    resample: Literal["down", "up"] | None = None

    @property
    def floor(self) -> float:
        """The least value of its output."""
        return 0.0 if self.activation == "relu" else -np.inf

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of its weights."""
        return self.kernel_size, self.kernel_size, self.inputs, self.outputs


def padded_side(layers: Sequence[Layer], side: int) -> int:
    """The least side, in pixels, that these layers take and that holds `side` pixels."""
    stride = 2 * 2 ** sum(layer.resample == "down" for layer in layers)
    return max(_LEAST_CELLS * stride, side + -side % stride)


def check_layers(layers: Sequence[Layer]) -> None:
    """Raise ValueError unless the layers fit together. The compiled kernels take their shapes on trust."""
    channels, skips = layers[0].inputs, list[int]()
    if channels % 8 or layers[0].resample or len({layer.name for layer in layers}) < len(layers):
        raise ValueError("its network starts wrongly, or names two layers alike")
    for layer in layers:
        skips += [channels] * (layer.resample == "down")
        fits = layer.kernel_size in (1, 3) and layer.inputs == channels and not layer.outputs % CHANNEL_UNIT
        if not fits or (layer.resample == "up" and not (skips and skips.pop() == layer.outputs)):
            raise ValueError(f"its network's layer {layer.name} does not fit those before it")
        channels = layer.outputs
    if skips or sum(layer.resample == "down" for layer in layers) > _MOST_HALVINGS:
        raise ValueError("its network goes down further than it comes up, or too far")
