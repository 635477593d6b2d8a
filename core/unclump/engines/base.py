"""The one interface to every engine."""

from abc import abstractmethod
from dataclasses import replace
from typing import Any, Protocol, runtime_checkable

import numpy as np

from unclump.data.detections import Detections
from unclump.images.image import Image
from unclump.images.reading import AS_STORED, Reading
from unclump.progress import Progress, silent


@runtime_checkable
class Detector(Protocol):
    """Anything that finds objects in an image: a `Model`, a `Matcher`, or a class of your own.

    A subclass needs `fingerprint`, `detect` and `diameter_in`. It then serves as the `model` of `count`,
    `count_files` and `evaluate`. It must be safe to use from several threads at once.

    Attributes
    ----------
    fingerprint : str
        A hash of all that its results depend on: settings, weights and version. Results are cached under it.
    default_reading : Reading
        The channels and the plane or projection to use where the user chooses none.
    """

    @property
    @abstractmethod
    def fingerprint(self) -> str: ...

    @property
    def default_reading(self) -> Reading:
        return AS_STORED

    @abstractmethod
    def detect(self, image: Image, progress: Progress = silent) -> Detections:
        """Find the objects above an image's data bar.

        Parameters
        ----------
        image : Image
            Already read with the chosen channels.
        progress : callable
            Called with a task's name and the share of it that is done.

        Returns
        -------
        Detections
            In the image's pixels.
        """

    @abstractmethod
    def diameter_in(self, image: Image) -> float:
        """How wide a typical object is.

        Parameters
        ----------
        image : Image
            Its pixel size may differ from the one that was taught.

        Returns
        -------
        float
            The equivalent diameter, in the image's pixels.
        """

    def relative_sizes(self, points: np.ndarray) -> np.ndarray:
        """An object's size at each point over the typical one, which is 1 but in a view with a perspective."""
        return np.ones(len(points))

    def stages(self, image: Image, progress: Progress = silent) -> Any:
        """The steps of its method in an image, for the window to draw. None if it has none to show."""
        return None


def found_in(image: Image, found: Detections) -> Detections:
    """Detections that know their image's shape, frame and pixel size."""
    frames, shape = np.full(len(found), image.frame), (image.height, image.width)
    return replace(found, frames=frames, image_shape=shape, pixel_size_um=image.pixel_size_um)
