"""Dots, and the areas in which every object is to have one."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import Any

import numpy as np

from unclump.data.geometry import covered
from unclump.project.edits.classes import with_kind
from unclump.project.project import Project
from unclump.project.values import Dot, DottedArea, FrameId, SizeLine, points_of, without

_BESIDE = 0.5  # diameters within which a suggestion is taken for an object that has a dot already
_LEAST_UNDOTTED = 8  # a few undotted suggestions are just its mistakes


def with_dots(project: Project, place: FrameId, points: np.ndarray, kinds: Iterable[int]) -> Project:
    new = [Dot(x, y, int(kind)) for (x, y), kind in zip(points_of(points), kinds, strict=True)]
    project = with_kind(project, max((dot.kind for dot in new), default=0))
    return project.with_sheet(place, dots=(*project.sheet(place).dots, *new))


def without_dots(project: Project, place: FrameId, gone: Collection[int]) -> Project:
    return project.with_sheet(place, dots=without(project.sheet(place).dots, gone))


def with_dots_changed(project: Project, place: FrameId, some: Iterable[int], **changes: Any) -> Project:
    dots = list(project.sheet(place).dots)
    for index in some:
        dots[index] = dots[index]._replace(**changes)
    return with_kind(project, changes.get("kind", 0)).with_sheet(place, dots=tuple(dots))


def with_area(project: Project, place: FrameId, ring: np.ndarray) -> Project:
    return project.with_sheet(place, areas=(*project.sheet(place).areas, DottedArea(points_of(ring))))


def without_area(project: Project, place: FrameId, index: int) -> Project:
    """Its dots stay."""
    return project.with_sheet(place, areas=without(project.sheet(place).areas, [index]))


def with_areas_done(project: Project, place: FrameId) -> Project:
    return project.with_sheet(place, areas=tuple(area.but(done=True) for area in project.sheet(place).areas))


def in_open_areas(project: Project, place: FrameId, points: np.ndarray) -> np.ndarray:
    """Which points lie in an area that is not done, and in none that is."""
    areas = project.sheet(place).areas
    within = (covered([np.array(area.ring) for area in areas if area.done == done], points) for done in (False, True))
    return next(within) & ~next(within)


def accepted(project: Project, place: FrameId, centres: np.ndarray, kinds: np.ndarray, diameter: float) -> Project:
    """With a dot on each suggestion in the open areas that has none yet."""
    from unclump.evaluation import match

    dotted = match(project.sheet(place).table[:, :2], centres, _BESIDE * diameter) >= 0
    new = in_open_areas(project, place, centres) & ~dotted
    return with_dots(project, place, centres[new], kinds[new].tolist())


def undotted(project: Project, place: FrameId, centres: np.ndarray, diameter: float) -> int:
    """How many suggestions in the open areas have no dot, if they are so many that the dotting seems unfinished."""
    sheet, more = project.sheet(place), accepted(project, place, centres, np.zeros(len(centres), int), diameter)
    missing, dots = len(more.sheet(place).dots) - len(sheet.dots), in_open_areas(project, place, sheet.table[:, :2])
    return missing if missing >= max(_LEAST_UNDOTTED, dots.sum()) else 0


def as_dots(
    project: Project, place: FrameId, centres: np.ndarray, kinds: np.ndarray, diameter: float, ring: np.ndarray
) -> Project:
    """Teaching by dots, with one on each of these objects in an area that waits to be marked as done."""
    (x, y), size = ring.mean(0).tolist(), project.settings.size
    size = size or SizeLine((x - diameter / 2, y), (x + diameter / 2, y), place.file)
    project = with_area(project.with_settings(engine="dots", size=size), place, ring)
    return accepted(project, place, centres, kinds, diameter)
