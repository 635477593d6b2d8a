"""Dots, and the areas in which every object is to have one."""

from collections.abc import Collection, Iterable
from typing import Any

import numpy as np

from unclump.data.geometry import covered, points_of
from unclump.project.edits.classes import with_class
from unclump.project.project import Project
from unclump.project.values import Dot, DottedArea, FrameId, SizeLine, without
lazy from unclump.evaluation import match

_BESIDE = 0.5  # diameters within which a suggestion is taken for an object that has a dot already
_LEAST_UNDOTTED = 8  # a few undotted suggestions are just its mistakes


def with_dots(project: Project, frame_id: FrameId, points: np.ndarray, class_ids: Iterable[int]) -> Project:
    new = [Dot(x, y, int(class_id)) for (x, y), class_id in zip(points_of(points), class_ids, strict=True)]
    project = with_class(project, max((dot.class_id for dot in new), default=0))
    return project.with_annotations(frame_id, dots=(*project.annotations(frame_id).dots, *new))


def without_dots(project: Project, frame_id: FrameId, gone: Collection[int]) -> Project:
    return project.with_annotations(frame_id, dots=without(project.annotations(frame_id).dots, gone))


def with_dots_changed(project: Project, frame_id: FrameId, some: Iterable[int], **changes: Any) -> Project:
    dots = list(project.annotations(frame_id).dots)
    for index in some:
        dots[index] = dots[index]._replace(**changes)
    return with_class(project, changes.get("kind", 0)).with_annotations(frame_id, dots=tuple(dots))


def with_area(project: Project, frame_id: FrameId, ring: np.ndarray) -> Project:
    return project.with_annotations(frame_id, areas=(*project.annotations(frame_id).areas, DottedArea(points_of(ring))))


def without_area(project: Project, frame_id: FrameId, index: int) -> Project:
    """The project without one dotted area. The dots in it stay."""
    return project.with_annotations(frame_id, areas=without(project.annotations(frame_id).areas, [index]))


def with_areas_done(project: Project, frame_id: FrameId) -> Project:
    return project.with_annotations(
        frame_id, areas=tuple(area.but(done=True) for area in project.annotations(frame_id).areas)
    )


def in_open_areas(project: Project, frame_id: FrameId, points: np.ndarray) -> np.ndarray:
    """Which points lie in an area that is not done, and in none that is."""
    areas = project.annotations(frame_id).areas
    within = (covered([np.array(area.ring) for area in areas if area.done == done], points) for done in (False, True))
    return next(within) & ~next(within)


def accepted(
    project: Project, frame_id: FrameId, centres: np.ndarray, class_ids: np.ndarray, diameter: float
) -> Project:
    """The project with a dot on each suggestion in the open areas that has none yet."""
    dotted = match(project.annotations(frame_id).table[:, :2], centres, _BESIDE * diameter) >= 0
    new = in_open_areas(project, frame_id, centres) & ~dotted
    return with_dots(project, frame_id, centres[new], class_ids[new].tolist())


def undotted(project: Project, frame_id: FrameId, centres: np.ndarray, diameter: float) -> int:
    """How many suggestions in the open areas have no dot, if they are so many that the dotting seems unfinished."""
    annotations = project.annotations(frame_id)
    more = accepted(project, frame_id, centres, np.zeros(len(centres), int), diameter)
    missing = len(more.annotations(frame_id).dots) - len(annotations.dots)
    dots = in_open_areas(project, frame_id, annotations.table[:, :2])
    return missing if missing >= max(_LEAST_UNDOTTED, dots.sum()) else 0


def as_dots(
    project: Project, frame_id: FrameId, centres: np.ndarray, class_ids: np.ndarray, diameter: float, ring: np.ndarray
) -> Project:
    """Teaching by dots, with one on each of these objects in an area that waits to be marked as done."""
    (x, y), size = ring.mean(0).tolist(), project.settings.size
    size = size or SizeLine((x - diameter / 2, y), (x + diameter / 2, y), frame_id.file)
    project = with_area(project.with_settings(teaching="dots", size=size), frame_id, ring)
    return accepted(project, frame_id, centres, class_ids, diameter)
