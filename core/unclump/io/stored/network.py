"""A network's part of the model file: its description, and its arrays under one prefix."""

import msgspec
import numpy as np

from unclump.engines.regions.network.architecture import SHAPE_MAPS, Architecture
from unclump.engines.regions.network.network import Network
from unclump.engines.regions.network.planes import SIGMA
from unclump.io.stored.model_schema import StoredLayer, StoredNetwork, StoredOutputs
from unclump.nn.layers import Layer, check_layers
from unclump.nn.trunk import Weights, halved


def stored_network(architecture: Architecture) -> StoredNetwork:
    layers = [StoredLayer(*layer) for layer in architecture.layers]
    return StoredNetwork(layers, architecture.working_diameters, StoredOutputs(SIGMA, SHAPE_MAPS, architecture.classes))


def stored_weights(prefix: str, weights: Weights) -> dict[str, np.ndarray]:
    """In half precision, where that loses nothing."""
    short = halved(weights)
    return {
        f"{prefix}/{name}": array.astype(np.float16) if np.array_equal(array, short[name]) else array
        for name, array in weights.items()
    }


def restored_weights(prefix: str, arrays: dict[str, np.ndarray]) -> Weights:
    own = {name.removeprefix(f"{prefix}/"): array for name, array in arrays.items() if name.startswith(f"{prefix}/")}
    return {name: np.ascontiguousarray(array, np.float32) for name, array in own.items()}


def restored_network(stored: StoredNetwork | None, weights: Weights) -> Network:
    """The parts are checked against each other, since the kernels take them on trust."""
    if not stored or (stored.outputs.surface_sigma, stored.outputs.shape_maps) != (SIGMA, SHAPE_MAPS):
        raise ValueError("its network does not have the outputs that the engine reads")
    layers = tuple(Layer(*msgspec.structs.astuple(layer)) for layer in stored.layers)
    architecture = Architecture(layers, stored.working_diameters, stored.outputs.classes)
    if {name: array.shape for name, array in weights.items()} != architecture.shapes:
        raise ValueError("its network has the wrong shape")
    check_layers(layers)
    if architecture.planes < 4:
        raise ValueError("its network takes too few planes")
    return Network(architecture, weights)
