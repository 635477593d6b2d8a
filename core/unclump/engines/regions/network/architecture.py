"""The shape of the region engine's network. Each model carries its own, so that the built-in one can change."""

from dataclasses import dataclass, replace

from unclump.nn.layers import Layer
from unclump.nn.trunk import with_biases

DERIVED_PLANES = 2  # the first of the input: local detail, and the objects' centres if they are known
BASE_PLANES = 4  # those that the starting weights know after them: three colours, and where the image is
SHAPE_MAPS = 4  # inside an object, on an edge, and x and y to the object's dot


@dataclass(frozen=True)
class Architecture:
    """A U-Net over 2x2 blocks of pixels, with heads for the surface, the objects' shapes and their classes."""

    layers: tuple[Layer, ...]
    working_diameters: tuple[float, float]  # images are resampled until the typical object is so many pixels wide
    classes: int = 1

    @property
    def planes(self) -> int:
        """How many planes of an image it takes."""
        return self.layers[0].inputs // 4 - DERIVED_PLANES

    @property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        """The shape of every array of weights."""
        width = self.layers[-1].outputs
        heads = {"surface": (width, 4), "shape": (width, 4 * SHAPE_MAPS), "class": (width, self.classes)}
        return with_biases({layer.name: layer.shape for layer in self.layers} | heads)

    def widened(self, planes: int, classes: int) -> Architecture:
        """The same network with room for so many planes and classes."""
        stem = self.layers[0]._replace(inputs=4 * (DERIVED_PLANES + planes + planes % 2))
        return replace(self, layers=(stem, *self.layers[1:]), classes=classes)


# The network that `resources/make_start.py` trains.
STARTING_ARCHITECTURE = Architecture(
    (
        Layer("stem", 3, 4 * (DERIVED_PLANES + BASE_PLANES), 32),
        Layer("fine1", 3, 32, 32),
        Layer("down1", 3, 32, 64, resample="down"),
        Layer("middle1", 3, 64, 64),
        Layer("down2", 3, 64, 128, resample="down"),
        Layer("coarse1", 3, 128, 128),
        Layer("coarse2", 3, 128, 128),
        Layer("up2", 1, 128, 64, "linear", "up"),
        Layer("middle2", 3, 64, 64),
        Layer("middle3", 3, 64, 64),
        Layer("up1", 1, 64, 32, "linear", "up"),
        Layer("fine2", 3, 32, 32),
        Layer("fine3", 3, 32, 64),
    ),
    working_diameters=(11.0, 15.0),
)
