"""What a user tells Unclump about one image."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from unclump.data.dots import Dots
from unclump.data.geometry import covered
from unclump.errors import UnclumpError
from unclump.images.image import Image
from unclump.images.opening import open_image


@dataclass(frozen=True, eq=False)
class Example:
    """An image with a dot on each object, to train on or to score against.

    Parameters
    ----------
    image : Image, array or path
        For a `reading` or a `channel_axis`, pass it through `open_image`.
    dots : Dots or numpy.ndarray
        An array has shape (dots, 2): x and y in pixels.
    areas : sequence of numpy.ndarray, optional
        The polygons in which every object is dotted, each of shape (corners, 2). By default, the whole image.
    outlines : numpy.ndarray, optional
        Shape (dots,): a shapely region for each object, to learn from or to score against. One with none has None.
    """

    image: Image
    dots: Dots
    areas: Sequence[np.ndarray] | None = None
    outlines: np.ndarray | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "image", open_image(self.image))
        object.__setattr__(self, "dots", self.dots if isinstance(self.dots, Dots) else Dots(self.dots))
        if self.outlines is not None and len(self.outlines) != len(self.dots):
            raise UnclumpError(f"{self.image.name} has {len(self.dots)} dots but {len(self.outlines)} outlines")
        # Tools disagree by up to a pixel on where an image starts and ends.
        off = self.dots.points[~self.image.rect.grown(1).holds(self.dots.points)]
        if len(off):
            swapped = self.image.rect.grown(1).holds(self.dots.points[:, ::-1]).all()
            raise UnclumpError(
                f"dots lie off {self.image.name}, which is {self.image.width} x {self.image.height} pixels: "
                f"{len(off)} of {len(self.dots)}, the first at x={off[0, 0]:g}, y={off[0, 1]:g}"
                + "; x and y may be swapped"
                * bool(swapped)
            )

    @property
    def outlined(self) -> np.ndarray:
        """Which dots have an outline."""
        return np.zeros(len(self.dots), bool) if self.outlines is None else shapely.area(self.outlines) > 0

    def covers(self, points: np.ndarray) -> np.ndarray:
        """Which points lie in the fully dotted areas."""
        return np.ones(len(points), bool) if self.areas is None else covered(self.areas, points)
