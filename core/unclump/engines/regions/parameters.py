"""What training learns."""

from dataclasses import dataclass

import numpy as np

from unclump.engines.regions.learned import LearnedSurface
from unclump.engines.regions.preprocessing import Preprocessor
from unclump.engines.regions.raw import RawSurface
from unclump.engines.regions.signal import Signal
from unclump.evaluation import Score
from unclump.images.reading import AS_STORED, Reading
from unclump.nn.trunk import Weights


@dataclass(frozen=True, eq=False, repr=False)
class ModelParameters:
    """A way to look at images, a surface to make of them, and the weights that choose among its regions."""

    preprocessor: Preprocessor
    surface: LearnedSurface | RawSurface
    tuples: np.ndarray  # (D, features): row d - 1 scores a region as d objects
    bias: float  # added to the score for each object: more gives recall, less gives precision
    class_names: tuple[str, ...]
    dots: int = 0  # how many it learned from
    held_out: Score | None = None  # on dots that it had not learned from when they were scored
    seed: int = 0
    default_reading: Reading = AS_STORED  # the channels and the plane or projection that it learned from
    looks: np.ndarray | None = None  # a row for each tile that it learned from
    referee: Weights | None = None  # chooses among the octaves; a model without one looks at one scale
    signal: Signal | None = None

    @property
    def trained(self) -> bool:
        return self.dots > 0

    @property
    def diameter(self) -> float:
        return self.preprocessor.diameter

    @property
    def learned(self) -> LearnedSurface:
        """The surface, of a model that is known to have networks."""
        assert isinstance(self.surface, LearnedSurface)
        return self.surface

    def scores(self, features: np.ndarray) -> np.ndarray:
        """The score of each region for each tuple size."""
        return features @ self.tuples.T + self.bias * np.arange(1, len(self.tuples) + 1)
