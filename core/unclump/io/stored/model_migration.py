"""Bringing a model of format 1 up to format 2. It goes on finding the same objects, and gains free-form outlines."""

import msgspec
import numpy as np

from unclump.io.stored.model_schema import ModelV1, ModelV2, StoredLayer, StoredNetwork, StoredOutputs

Arrays = dict[str, np.ndarray]
_LAYERS = (
    *("stem", "fine1", "down1", "middle1", "down2", "coarse1", "coarse2"),
    *("up2", "middle2", "up1", "fine2", "fine3"),
)
_COVARIANCES, _COLOUR_LOOK = slice(4, 13), 19  # where a look of three channels keeps those, and its length
_RAYS = 24  # the first outputs of format 1's head for points; the classes follow
_DERIVED_PLANES, _SHAPE_MAPS, _FOLDED = 2, 4, 0.7  # of format 2; the last is what a further channel adds to each colour


def v2_of(old: ModelV1, arrays: Arrays) -> tuple[ModelV2, Arrays]:
    """Format 1 tells only by its looks whether it saw any colour. The caller gives a learned surface its outliner."""
    looks, network = arrays.get("looks", np.zeros(0)), None
    grey = looks.shape[1:] == (_COLOUR_LOOK,) and bool(np.ptp(looks[:, _COVARIANCES], axis=1).max() < 0.01)
    if old.surface == "learned":
        arrays = _with_new_ends(arrays)
        layers = [StoredLayer(name, *arrays[f"network/{name}"].shape[1:]) for name in _LAYERS]
        for layer in layers:
            if layer.name.startswith("up"):
                layer.activation, layer.resample = "linear", "up"
            elif layer.name.startswith("down"):
                layer.resample = "down"
        network = StoredNetwork(layers, (9.0, 14.0), StoredOutputs(1.5, _SHAPE_MAPS, len(old.class_names)))
    fields = msgspec.structs.asdict(msgspec.structs.replace(old, version=2))
    return ModelV2(**fields, grey=grey, network=network), arrays


def _with_new_ends(old: Arrays) -> Arrays:
    """The first layer ignores the new planes and unfolds the further channels. The rays go; the shape maps are 0."""
    arrays = dict(old)
    stem = old["network/stem"].reshape(3, 3, -1, 4, old["network/stem"].shape[3]).copy()
    stem[:, :, 4 : 1 + len(old["gains"])] -= np.float32(_FOLDED) * stem[:, :, :3].sum(2, keepdims=True)
    stem = np.pad(stem, ((0, 0), (0, 0), (_DERIVED_PLANES, 0), (0, 0), (0, 0)))
    arrays["network/stem"] = stem.reshape(3, 3, -1, stem.shape[4])
    for suffix in ("", "_bias"):
        point = arrays.pop(f"network/point{suffix}")
        arrays[f"network/class{suffix}"] = point[..., _RAYS:]
        arrays[f"network/shape{suffix}"] = np.zeros((*point.shape[:-1], 4 * _SHAPE_MAPS), np.float32)
    return arrays
