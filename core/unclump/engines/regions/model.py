"""The region engine's detectors: a model, and the built-in one aimed at each image afresh."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from unclump.data.detections import Detections
from unclump.data.units import enlargement
from unclump.digests import cache_key
from unclump.engines.base import Detector, found_in
from unclump.engines.regions.camera import Camera
from unclump.engines.regions.detection import find_objects
from unclump.engines.regions.novelty import strangeness_of
from unclump.engines.regions.parameters import ModelParameters
from unclump.engines.regions.preprocessing import Preprocessor
from unclump.engines.regions.stages import RegionStages
from unclump.errors import UnclumpError
from unclump.images.image import Image
from unclump.progress import Progress, silent


@dataclass(frozen=True, eq=False, repr=False)
class Model(ModelParameters, Detector):
    """What `train` learns from dots. It is a `Detector`.

    Attributes
    ----------
    diameter : float
        A typical object's width, in the pixels of the first image that it learned from.
    class_names : tuple of str
        The classes that it tells apart.
    dots : int
        How many it learned from.
    held_out : Score or None
        Its score on about a sixth of the dots, before it learned from them.
    default_reading : Reading
        The channels and the plane or projection that it learned from.
    """

    # The model that this one went on from, if that had learned from images of another look. It still counts those.
    earlier: Model | None = None

    def __repr__(self) -> str:
        taught = f"{self.dots:,} dots" if self.trained else "untrained"
        return f"<Model: {taught}, diameter {self.diameter:g} px, classes {', '.join(self.class_names)}>"

    @cached_property
    def fingerprint(self) -> str:
        return cache_key(self)

    def detect(self, image: Image, progress: Progress = silent) -> Detections:
        return found_in(image, find_objects(image, self._suited_to(image), progress))

    def diameter_in(self, image: Image) -> float:
        return self.preprocessor.diameter_in(image)

    def relative_sizes(self, points: np.ndarray) -> np.ndarray:
        return self.preprocessor.camera.sizes_at(points)

    def stages(self, image: Image, progress: Progress = silent) -> RegionStages:
        return RegionStages.of(image, self._suited_to(image), progress)

    def strangeness_of(self, image: Image) -> float:
        return strangeness_of(image, self.preprocessor, self.looks)

    def with_bias(self, more: float) -> Model:
        return replace(self, bias=self.bias + more, earlier=self.earlier and self.earlier.with_bias(more))

    def _suited_to(self, image: Image) -> Model:
        """This model or an earlier one, whichever learned from the images that are most like this."""
        if self.earlier is None:
            return self
        rival = replace(self.earlier._suited_to(image), class_names=self.class_names)
        return min(self, rival, key=lambda model: model.strangeness_of(image))

    def with_camera(self, camera: Camera) -> Model:
        """The same model with another region of interest or perspective map."""
        own = self.preprocessor.camera
        if camera.video and not own.video:
            raise UnclumpError("the model was not trained on video, so it has no background")
        if camera.perspective is not None and own.perspective is None:
            raise UnclumpError("the model was trained without a perspective map, so it cannot use one")
        roi = own.roi if camera.roi is None else camera.roi
        perspective = own.perspective if camera.perspective is None else camera.perspective
        preprocessor = replace(self.preprocessor, camera=Camera(own.video, roi, perspective))
        return replace(self, preprocessor=preprocessor, earlier=self.earlier and self.earlier.with_camera(camera))

    def aimed_at(self, images: Sequence[Image], diameter: float, camera: Camera, flatten: bool = True) -> Model:
        """The same networks, for objects of this size in images like these."""
        sizes = self.learned.finder.architecture.working_diameters
        preprocessor = Preprocessor.fitted(images, diameter, camera, sizes, flatten)
        return replace(self, preprocessor=preprocessor, referee=self.referee if preprocessor.has_octaves else None)


@dataclass(frozen=True, eq=False)
class UntrainedDetector(Detector):
    """A first count by the built-in model, from the objects' size alone."""

    start: Model
    diameter: float  # in pixels
    camera: Camera = field(default_factory=Camera)
    pixel_size_um: float | None = None  # at which the diameter holds; without it, it holds in every image

    @cached_property
    def fingerprint(self) -> str:
        return cache_key(self.start.fingerprint, self.diameter, self.camera, self.pixel_size_um)

    def detect(self, image: Image, progress: Progress = silent) -> Detections:
        return self._aimed_at(image).detect(image, progress)

    def diameter_in(self, image: Image) -> float:
        return self.diameter * enlargement(self.pixel_size_um, image.pixel_size_um)

    def relative_sizes(self, points: np.ndarray) -> np.ndarray:
        return self.camera.sizes_at(points)

    def stages(self, image: Image, progress: Progress = silent) -> RegionStages:
        return self._aimed_at(image).stages(image, progress)

    def _aimed_at(self, image: Image) -> Model:
        return self.start.aimed_at([image], self.diameter_in(image), self.camera)
