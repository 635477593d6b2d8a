"""ImageJ's RoiSet. It ignores EXIF rotation, and counts an area's corners from a pixel's top left."""

import zipfile
from collections.abc import Sequence
from typing import BinaryIO

import numpy as np
from roifile import ROI_OPTIONS, ROI_TYPE, ImagejRoi

from unclump.data.geometry import CORNER
from unclump.display import class_colour
from unclump.io.exports.results import Results

_MOVE, _LINE, _CLOSE = 0, 1, 4  # the steps of a composite's path


def write(file: BinaryIO, results: Results) -> None:
    """A RoiSet with an area for each object, named by its number. Several classes are groups."""
    with zipfile.ZipFile(file, "w") as archive:
        for result in results:
            found = result.measured.found
            many, position = len(found.class_names) > 1, (result.frame + 1) * (result.frames > 1)
            for index, rings in enumerate(result.rings(CORNER, as_stored=True)):
                kind, number = int(found.classes[index]), f"{position:04}-" * bool(position) + f"{index + 1:05}"
                roi = _roi(rings)
                roi.name, roi.group = f"{number} {found.class_names[kind]}" if many else number, (kind + 1) * many
                roi.position = roi.t_position = position
                roi.stroke_color = bytes((255, *class_colour(kind))) if many else roi.stroke_color
                roi.name = "".join(
                    letter for letter in roi.name if ord(letter) < 0xD800
                )  # its length is in UTF-16 units
                archive.writestr(zipfile.ZipInfo(f"{number}.roi"), roi.tobytes())


def _roi(rings: Sequence[np.ndarray]) -> ImagejRoi:
    roi = ImagejRoi.frompoints(rings[0], name="")
    roi.roitype, roi.options = ROI_TYPE.POLYGON, ROI_OPTIONS.SUB_PIXEL_RESOLUTION
    if len(rings) == 1:
        return roi
    steps = [np.append(np.column_stack([[_MOVE] + [_LINE] * (len(ring) - 1), ring]), _CLOSE) for ring in rings]
    path = np.concatenate(steps).astype(np.float32)
    box = {side: getattr(roi, side) for side in ("left", "top", "right", "bottom")}
    return ImagejRoi(roitype=ROI_TYPE.RECT, shape_roi_size=len(path), multi_coordinates=path, **box)
