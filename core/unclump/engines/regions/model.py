"""What training makes, and counting uses."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from unclump.engines.regions.camera import Camera
from unclump.engines.regions.learned import LearnedSurface
from unclump.engines.regions.preprocessing import Preprocessor
from unclump.engines.regions.raw import RawSurface
from unclump.errors import UnclumpError
from unclump.evaluation import Score
from unclump.images.image import Image
from unclump.images.reading import AS_STORED, Reading


@dataclass(frozen=True, eq=False)
class Model:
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

    @property
    def trained(self) -> bool:
        return self.dots > 0

    @property
    def diameter(self) -> float:
        return self.preprocessor.diameter

    def diameter_in(self, image: Image) -> float:
        return self.preprocessor.diameter_in(image)

    def scores(self, features: np.ndarray) -> np.ndarray:
        """The score of each region for each tuple size."""
        return features @ self.tuples.T + self.bias * np.arange(1, len(self.tuples) + 1)

    def with_camera(self, camera: Camera) -> Model:
        """The same model with another region of interest or perspective map."""
        own = self.preprocessor.camera
        if camera.video and not own.video:
            raise UnclumpError("the model was not trained on video, so it has no background")
        if camera.perspective is not None and own.perspective is None:
            raise UnclumpError("the model was trained without a perspective map, so it cannot use one")
        roi = own.roi if camera.roi is None else camera.roi
        perspective = own.perspective if camera.perspective is None else camera.perspective
        return replace(self, preprocessor=replace(self.preprocessor, camera=Camera(own.video, roi, perspective)))

    def aimed_at(self, images: Sequence[Image], diameter: float, camera: Camera) -> Model:
        """The built-in model, for objects of this size in images like these."""
        assert isinstance(self.surface, LearnedSurface)
        sizes = self.surface.architecture.working_diameters
        return replace(self, preprocessor=Preprocessor.fitted(images, diameter, camera, sizes))
