"""What counts in the end: corrections, areas to include and exclude, and the calibration."""

from itertools import product
from typing import Any

import numpy as np

from unclump.data.geometry import edge_at
from unclump.errors import UnclumpError
from unclump.pipeline.corrections import Correction
from unclump.project.edits.classes import with_class
from unclump.project.project import Project
from unclump.project.values import AreasAndScale, FrameId, without


def with_corrections(project: Project, frame_id: FrameId, corrections: tuple[Correction, ...]) -> Project:
    if project.annotations(frame_id).checked:
        raise UnclumpError("this image is checked, so its count is frozen; unlock it to change it")
    return with_class(project, max((correction.class_id for correction in corrections), default=0)).with_annotations(
        frame_id, corrections=corrections
    )


def limits_of(project: Project, file: int | None) -> AreasAndScale:
    """The areas and the pixel size of one file or, for None, of all."""
    return project.settings.limits if file is None else project.files[file].limits


def with_limits(project: Project, file: int | None, **changes: Any) -> Project:
    limits = limits_of(project, file).but(**changes)
    if limits == limits_of(project, file):
        return project
    return project.with_settings(limits=limits) if file is None else project.with_file(file, limits=limits)


def without_limit(project: Project, file: int, point: np.ndarray, reach: float) -> Project:
    """The project without the area to include or exclude whose edge lies at a point of that file."""
    for scope, field in product((file, None), ("exclude", "include")):
        rings = getattr(limits_of(project, scope), field)
        if (index := edge_at(rings, point, reach)) is not None:
            return with_limits(project, scope, **{field: without(rings, [index])})
    return project


def calibrated(project: Project, file: int, pixel_size_um: float | None, everywhere: bool) -> Project:
    """The project with a pixel size for one file or for all, in place of their own. None goes back to that."""
    for one in project.files if everywhere else [file]:
        project = with_limits(project, one, pixel_size_um=None if everywhere else pixel_size_um)
    return with_limits(project, None, pixel_size_um=pixel_size_um) if everywhere else project
