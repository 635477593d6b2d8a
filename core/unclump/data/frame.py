"""What is known of one frame once its pixels are no longer at hand."""

from dataclasses import dataclass

import shapely

from unclump.data.detections import Detections
from unclump.data.geometry import Rect
from unclump.data.units import PixelSize


@dataclass(frozen=True, eq=False)
class FieldOfView:
    """The part of an image in which objects can be seen."""

    name: str
    rect: Rect  # all that lies above any data bar
    pixel_size_um: PixelSize | None = None
    missing: shapely.Geometry | None = None  # where its pixels have no value, or are transparent


@dataclass(frozen=True, eq=False)
class FrameDetections:
    """A detector's result, with all that is needed to count and size the objects without the image."""

    found: Detections
    field: FieldOfView
    diameter: float  # of the objects that were looked for, in pixels
