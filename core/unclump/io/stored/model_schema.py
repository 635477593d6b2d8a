"""What `model.json` holds in each format.

Saved files depend on every name and value here, so none may change. A change is a new format.
"""

from typing import Annotated, Literal

import msgspec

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
    shape_maps: int
    classes: int


class StoredNetwork(msgspec.Struct):
    layers: Annotated[list[StoredLayer], msgspec.Meta(min_length=1)]
    working_diameters: tuple[_Positive, _Positive]
    outputs: StoredOutputs


class StoredSignal(msgspec.Struct):
    strength: _Positive
    dtype: str
    polarity: Annotated[float, msgspec.Meta(gt=-LARGEST, lt=LARGEST)]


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
    network: StoredNetwork | None = None  # the finder of a learned surface
    outliner: StoredNetwork | None = None  # if that is another network
    flatten: bool = False
    signal: StoredSignal | None = None
    earlier: ModelV2 | None = None  # for images of another look; its arrays are under earlier/
