"""The part of an image that has no values, and so was not searched."""

import cv2
import numpy as np
import shapely

from unclump.data.detections import Detections
from unclump.data.frame import FieldOfView
from unclump.data.rings import region_of_mask
from unclump.images.image import Image
from unclump.imaging.tiling import strips, with_halo

_PINHOLE = 5  # pixels; objects are found across narrower gaps
_CUT_OUT_COVER, _CUT_OUT_CLUMP = 0.6, 10  # the share of cut-outs' pixels that objects cover, and objects to a piece


def field_of_view(image: Image, found: Detections) -> FieldOfView:
    """Where the objects of an image could be seen."""
    missing = _missing_region(image, found) if image.may_lack_values else None
    return FieldOfView(image.name, image.scene.rect, image.pixel_size_um, missing)


def _missing_region(image: Image, found: Detections) -> shapely.Geometry | None:
    """A patch too small to hide an object, such as a saturated core, is not missing. Nor is the ground of cut-outs."""
    frame, parts = image.scene.rect, []
    for tile in with_halo(strips(frame, image.channels), _PINHOLE, frame):
        if (mask := image.missing(tile.seen)).any():
            opened = cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, np.ones((_PINHOLE, _PINHOLE), np.uint8))
            parts.append(shapely.transform(region_of_mask(opened[tile.inner.slices]), tile.core.corner.__add__))
    if not parts:
        return None
    areas = found.outlines.areas()
    typical = float(np.median(areas)) if len(areas) else 0.0
    patches = shapely.get_parts(shapely.union_all(parts))
    if (missing := shapely.multipolygons(patches[shapely.area(patches) > typical])) is None or missing.is_empty:
        return None
    pieces = shapely.area(shapely.get_parts(shapely.Polygon(frame.ring) - missing))
    covered, few = areas.sum() > _CUT_OUT_COVER * pieces.sum(), len(areas) <= _CUT_OUT_CLUMP * len(pieces)
    return None if covered and few else missing
