"""A network with its weights, run on one tile."""

from dataclasses import dataclass

import numpy as np

from unclump.engines.regions.network import unet
from unclump.engines.regions.network.architecture import Architecture
from unclump.engines.regions.network.crops import EDGE
from unclump.engines.regions.network.planes import network_input
from unclump.nn import trunk
from unclump.nn.layers import padded_side
from unclump.nn.trunk import Weights

MARGIN = 4  # the surface runs this far past the tile, so that a bump on the border keeps its mass


@dataclass(frozen=True, eq=False)
class Network:
    architecture: Architecture
    weights: Weights

    def widened(self, planes: int, classes: int) -> Network:
        """A copy with room for so many planes and classes, which gives the same maps."""
        architecture = self.architecture.widened(max(planes, self.architecture.planes), classes)
        return Network(architecture, unet.widened(self.weights, architecture))

    def run(self, planes: np.ndarray, centres: np.ndarray | None = None) -> Outputs:
        """Look at a tile's planes. Told the objects' `centres`, it outlines those and no others."""
        height, width = planes.shape[:2]
        sides = (padded_side(self.architecture.layers, side + 2 * MARGIN) for side in (height, width))
        padded = np.zeros((*sides, min(planes.shape[2], self.architecture.planes)), np.float32)
        padded[MARGIN : MARGIN + height, MARGIN : MARGIN + width] = planes[..., : padded.shape[2]]
        given = network_input(padded, None if centres is None else centres + MARGIN)
        return Outputs(self.weights, trunk.run(self.architecture.layers, self.weights, given[None]), height, width)


@dataclass(frozen=True, eq=False)
class Outputs:
    """What a network makes of a tile. Each head is worked out when it is asked for."""

    weights: Weights
    features: np.ndarray
    height: int
    width: int

    def surface(self) -> np.ndarray:
        """With its margin."""
        heights = unet.surface_of(self.weights, self.features)[0]
        return np.pad(heights[EDGE : self.height + 2 * MARGIN - EDGE, EDGE : self.width + 2 * MARGIN - EDGE], EDGE)

    def shapes(self) -> np.ndarray:
        """(height, width, 4): the chances of being inside an object and on an edge, and x and y to its centre."""
        maps = unet.shapes_of(self.weights, self.features)[
            0, MARGIN : MARGIN + self.height, MARGIN : MARGIN + self.width
        ]
        scaled = maps * np.float32(unet.OFFSET_UNIT)
        for plane in range(2):
            scaled[..., plane] = trunk.sigmoid(maps[..., plane])
        return scaled

    def classes(self, points: np.ndarray) -> np.ndarray:
        return unet.class_chances(self.weights, unet.features_at(self.features, points + MARGIN)).argmax(1)
