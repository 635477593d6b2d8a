"""What `model.json` holds in each format, and the migrations between formats.

Saved files depend on every name and value here, so none may change. A change is a new format.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Annotated, Literal

import msgspec
import numpy as np

FORMAT_VERSION = 2
LARGEST = 1e12  # far beyond any number that training gives
_Positive = Annotated[float, msgspec.Meta(gt=0, lt=LARGEST)]
_Channels = Annotated[int, msgspec.Meta(gt=0, le=4096)]


class StoredScore(msgspec.Struct):
    images: int = 0
    found: int = 0
    true: int = 0
    matched: int = 0
    miscount: int = 0
    overlap: float = 0.0


class StoredLayer(msgspec.Struct):
    name: str
    kernel_size: int
    inputs: _Channels
    outputs: _Channels
    activation: Literal["relu", "linear"] = "relu"
    resample: Literal["down", "up"] | None = None


class StoredOutputs(msgspec.Struct):
    surface_sigma: float  # of the Gaussian that stands for one object, in working pixels
    rays: int
    classes: int


class StoredNetwork(msgspec.Struct):
    layers: Annotated[list[StoredLayer], msgspec.Meta(min_length=1)]
    working_diameters: tuple[_Positive, _Positive]
    outputs: StoredOutputs


class ModelHeader(msgspec.Struct):
    format: Literal["unclump model"]
    version: int


class ModelV1(ModelHeader):
    made_by: str
    surface: Literal["learned", "raw"]
    diameter: _Positive
    zoom: _Positive
    video: bool
    bias: Annotated[float, msgspec.Meta(gt=-LARGEST, lt=LARGEST)]
    class_names: Annotated[tuple[str, ...], msgspec.Meta(min_length=1)]
    dots: int
    held_out: StoredScore | None
    seed: int = 0
    pixel_size_um: _Positive | None = None
    channels: tuple[int | str, ...] | None = None
    stack: int | str | None = None


class ModelV2(ModelV1):
    grey: bool = False  # it learned from grey pictures that were saved as RGB
    network: StoredNetwork | None = None  # of a learned surface


_V1_LAYERS = (
    *("stem", "fine1", "down1", "middle1", "down2", "coarse1", "coarse2"),
    *("up2", "middle2", "up1", "fine2", "fine3"),
)
_V1_COVARIANCES, _V1_COLOUR_LOOK = slice(4, 13), 19  # where a look of three channels keeps those, and its length


def v2_of(old: ModelV1, arrays: Mapping[str, np.ndarray]) -> ModelV2:
    """Format 1 had one network, and tells only by its looks whether it saw any colour."""
    looks, network = arrays.get("looks", np.zeros(0)), None
    grey = looks.shape[1:] == (_V1_COLOUR_LOOK,) and bool(np.ptp(looks[:, _V1_COVARIANCES], axis=1).max() < 0.01)
    if old.surface == "learned":
        layers = [StoredLayer(name, *arrays[f"network/{name}"].shape[1:]) for name in _V1_LAYERS]
        for layer in layers:
            if layer.name.startswith("up"):
                layer.activation, layer.resample = "linear", "up"
            elif layer.name.startswith("down"):
                layer.resample = "down"
        network = StoredNetwork(layers, (9.0, 14.0), StoredOutputs(1.5, 24, len(old.class_names)))
    return ModelV2(**msgspec.structs.asdict(msgspec.structs.replace(old, version=2)), grey=grey, network=network)
