"""What is known about a fixed camera."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from unclump.data.geometry import values_at
from unclump.data.rings import region_of_mask
from unclump.errors import UnclumpError
from unclump.images.image import Image
from unclump.images.opening import read_map


@dataclass(frozen=True, eq=False)
class Camera:
    """What is known about a fixed camera.

    Parameters
    ----------
    video : bool
        The images are frames with one background.
    roi : array or path, optional
        Shape (height, width), as the images: not 0 where objects count.
    perspective : array or path, optional
        Shape (height, width): an object's length at each pixel, over the stated diameter.
    """

    video: bool = False
    roi: np.ndarray | None = None
    perspective: np.ndarray | None = None

    def __post_init__(self) -> None:
        if self.perspective is not None:
            object.__setattr__(self, "perspective", read_map(self.perspective))
        if self.roi is not None:
            object.__setattr__(self, "roi", read_map(self.roi) != 0)
            if not self.roi.any():
                raise UnclumpError("the region of interest is empty: it must be above 0 where objects count")
        if self.perspective is not None:
            used = (
                self.perspective
                if self.roi is None or self.roi.shape != self.perspective.shape
                else self.perspective[self.roi]
            )
            if not (np.isfinite(self.perspective).all() and (used > 0).all()):
                raise UnclumpError("the perspective map must hold a relative size above 0 at every pixel that counts")

    @property
    def is_plain(self) -> bool:
        """Whether it says nothing."""
        return not self.video and self.roi is None and self.perspective is None

    def check(self, image: Image) -> None:
        """Refuse an image that the maps do not fit."""
        for name, plane in (("region of interest", self.roi), ("perspective map", self.perspective)):
            if plane is not None and plane.shape != (image.height, image.width):
                size = " x ".join(map(str, plane.shape[::-1]))
                raise UnclumpError(f"{image.name} is {image.width} x {image.height} pixels, but the {name} is {size}")

    def counts(self, points: np.ndarray) -> np.ndarray:
        """Which points lie in the region of interest."""
        return np.ones(len(points), bool) if self.roi is None else values_at(self.roi, points)

    def sizes_at(self, points: np.ndarray) -> np.ndarray:
        """The relative size of an object at each point."""
        return np.ones(len(points)) if self.perspective is None else values_at(self.perspective, points)

    @cached_property
    def region(self) -> Any:
        """The region of interest as a shapely geometry, if there is one."""
        return None if self.roi is None else region_of_mask(self.roi)

    @cached_property
    def typical_size(self) -> float:
        """The median relative size where objects count."""
        if self.perspective is None:
            return 1.0
        return float(np.median(self.perspective if self.roi is None else self.perspective[self.roi]))
