"""ImageJ's ROIs: alone, in a RoiSet.zip, or inside a TIFF.

It ignores EXIF rotation. An integer is a pixel's centre for a point, and its top left corner for an area.
"""

import logging
from collections.abc import Iterable
from functools import reduce
from pathlib import Path

import numpy as np
import shapely
from roifile import ROI_OPTIONS, ROI_SUBTYPE, ROI_TYPE, ImagejRoi
lazy import tifffile
lazy from scipy.interpolate import CubicSpline

from unclump.data.geometry import CORNER
from unclump.data.rings import polygon_of
from unclump.errors import UnclumpError
from unclump.files import check_size, open_archive
from unclump.io.annotations.marks import Annotations, Mark, StackPosition, Wanted, area_of, box, ellipse

_DRAWN = (ROI_TYPE.POLYGON, ROI_TYPE.FREEHAND, ROI_TYPE.TRACED)
_SPLINE_STEPS = 12  # from one knot to the next

logging.getLogger("roifile").setLevel(logging.CRITICAL)


def read(path: Path, wanted: Wanted) -> Annotations:
    if path.suffix.lower() == ".roi":
        check_size(path)
        return _annotations(path, [path.read_bytes()])
    with open_archive(path) as archive:
        names = [name for name in archive.namelist() if name.lower().endswith(".roi") and Path(name).name[0] != "."]
        if archive.namelist() and not names:
            raise UnclumpError(f"{path} holds no ImageJ ROIs")
        return _annotations(path, map(archive.read, names))


def read_embedded(path: Path) -> Annotations:
    """The selection and the overlay that ImageJ saves with a TIFF."""
    with tifffile.TiffFile(path) as tiff:
        stored = [(tiff.imagej_metadata or {}).get(name, []) for name in ("Overlays", "ROI")]
    return _annotations(
        path, dict.fromkeys(roi for some in stored for roi in ([some] if isinstance(some, bytes) else some))
    )


def _annotations(path: Path, contents: Iterable[bytes]) -> Annotations:
    """A point's class is its counter, and any ROI's its group. Lines are left out."""
    marks: list[Mark] = []
    for roi in map(ImagejRoi.frombytes, contents):
        place = StackPosition(page=roi.position - 1 if roi.position else None)
        group = str(roi.group) if roi.group else None
        if roi.t_position or roi.z_position:
            place = StackPosition(
                time=(roi.t_position or roi.z_position) - 1, plane=roi.z_position - 1 if roi.z_position else None
            )
        if roi.roitype == ROI_TYPE.POINT:
            for at, point in enumerate(shapely.points(roi.coordinates())):
                page = 0 if roi.counter_positions is None else int(roi.counter_positions[at])
                name = str(roi.counters[at]) if roi.counters is not None and roi.counters[at] else group
                marks.append(Mark(point, name, place=StackPosition(page=page - 1) if page else place))
        elif roi.subtype not in (ROI_SUBTYPE.TEXT, ROI_SUBTYPE.IMAGE) and (area := _area(roi)):
            marks.append(Mark(shapely.transform(area, lambda corners: corners + CORNER), group, place=place))
    if any(mark.name for mark in marks):
        marks = [mark._replace(name=mark.name or "0") for mark in marks]
    return Annotations(path, "ImageJ ROI", marks, ignores_rotation=True, first_class="0")


def _area(roi: ImagejRoi) -> shapely.Geometry | None:
    if roi.composite:
        return reduce(
            shapely.symmetric_difference, (polygon_of(ring) for ring in roi.coordinates(multi=True) if len(ring) > 2)
        )
    if roi.roitype in _DRAWN:
        corners = np.asarray(roi.coordinates())
        return area_of(_spline(corners) if roi.options & ROI_OPTIONS.SPLINE_FIT and len(corners) > 2 else corners)
    corners = np.array([[roi.left, roi.top], [roi.right, roi.bottom]])
    if roi.subpixelrect:
        corners = np.cumsum([[roi.xd, roi.yd], [roi.widthd, roi.heightd]], 0)
    halves = (corners[1] - corners[0]) / 2
    if roi.roitype == ROI_TYPE.OVAL:
        return ellipse(corners.mean(0), *np.diag(halves))
    if roi.roitype != ROI_TYPE.RECT:
        return None
    radius = min(roi.rounded_rect_arc_size / 2, 0.999 * halves.min())
    return box(corners).buffer(-radius).buffer(radius) if radius else box(corners)


def _spline(knots: np.ndarray) -> np.ndarray:
    closed = np.vstack([knots, knots[:1]])
    along = np.append(0, np.sqrt(np.linalg.norm(np.diff(closed, axis=0), axis=1) + 1e-6).cumsum())
    return CubicSpline(along, closed, bc_type="periodic")(np.linspace(0, along[-1], _SPLINE_STEPS * len(knots), False))
