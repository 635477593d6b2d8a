"""The edits that a user makes. Each takes a project and gives another, or the same one if nothing changes."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain, count, product
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from unclump.dots import DEFAULT_CLASS, MAX_CLASSES
from unclump.errors import UnclumpError
from unclump.geometry import covered, depth_in
from unclump.project.project import Project
from unclump.project.values import Area, Dot, Drawn, File, Fix, Limits, Place, Span, points_of

_BESIDE = 0.5  # diameters within which a suggestion is taken for an object that has a dot already
_EXACT = 0.003  # of an outline's extent
_LEAST_UNDOTTED = 8
_LONGEST_NAME = 100


def with_files(project: Project, paths: Iterable[Path], listed: bool = True) -> tuple[Project, list[int]]:
    """With the files that it lacks, and the number of each. A number is never used twice."""
    files, known = dict(project.files), {file.path: number for number, file in project.files.items()}
    fresh, numbers = count(max(chain(files, project.facts), default=0) + 1), []
    for path in map(os.fsencode, paths):
        if path not in known:
            known[path] = next(fresh)
            files[known[path]] = File(path, listed=listed)
        elif listed and not files[known[path]].listed:
            files[known[path]] = files[known[path]].but(listed=True)
        numbers.append(known[path])
    return (project if files == project.files else replace(project, files=files)), numbers


def without_files(project: Project, numbers: Collection[int]) -> Project:
    """Their marks go with them. One that a template was drawn on stays, out of the list."""
    needed = {drawn.place.file for drawn in project.settings.templates if drawn.place}
    files = {
        number: file.but(listed=False) if number in numbers else file
        for number, file in project.files.items()
        if number not in numbers or number in needed
    }
    sheets = {place: sheet for place, sheet in project.sheets.items() if place.file not in numbers}
    return replace(project, files=files, sheets=sheets)


def relinked(project: Project, paths: Mapping[int, Path]) -> Project:
    moved = {n: project.files[n].but(path=os.fsencode(path)) for n, path in paths.items() if n in project.files}
    return replace(project, files={**project.files, **moved}) if moved else project


def with_kind(project: Project, kind: int) -> Project:
    """With classes up to that one."""
    names = list(project.settings.classes)
    if kind >= MAX_CLASSES:
        raise UnclumpError(f"a project has at most {MAX_CLASSES} classes")
    while len(names) <= kind:
        taken = {name.casefold() for name in names}
        names.append(next(name for n in count(len(names) + 1) if (name := f"class {n}") not in taken))
    return project.with_settings(classes=tuple(names))


def renamed(project: Project, kind: int, name: str) -> Project:
    project, name = with_kind(project, kind), _tidy(name)
    names = project.settings.classes
    if _kind_named(project, name) not in (None, kind):
        raise UnclumpError(f"there is a class called {name} already")
    return project.with_settings(classes=(*names[:kind], name or names[kind], *names[kind + 1 :]))


def kinds_in_use(project: Project) -> set[int]:
    kinds = {drawn.kind for drawn in project.settings.templates}
    for sheet in project.sheets.values():
        kinds |= {dot.kind for dot in sheet.dots} | {fix.kind for fix in sheet.fixes if fix.does == "keep"}
        kinds |= set(range(len(project.settings.classes)) if sheet.checked else ())
    return kinds | {int(name) for name in (project.in_use.model.class_names if project.in_use else ())}


def without_unused_classes(project: Project) -> Project:
    """Those after the last that is in use, so that none changes its key."""
    return project.with_settings(classes=project.settings.classes[: max(kinds_in_use(project), default=0) + 1])


def with_names(project: Project, names: Iterable[str]) -> tuple[Project, dict[str, int]]:
    """With a class for each name, and its kind. The first class gives up its name if it is still unused."""
    kinds = dict.fromkeys(names, 0)
    if list(kinds) == [DEFAULT_CLASS]:  # they have none
        return project, kinds
    if (
        kinds
        and DEFAULT_CLASS not in kinds
        and project.settings.classes == (DEFAULT_CLASS,)
        and not kinds_in_use(project)
    ):
        project = renamed(project, 0, next(iter(kinds)))
    for name in kinds:
        if (kind := _kind_named(project, name)) is None:
            project = renamed(project, kind := len(project.settings.classes), name)
        kinds[name] = kind
    return project, kinds


def _tidy(name: str) -> str:
    return " ".join(name.split())[:_LONGEST_NAME]


def _kind_named(project: Project, name: str) -> int | None:
    return next((n for n, own in enumerate(project.settings.classes) if own.casefold() == _tidy(name).casefold()), None)


def with_dots(project: Project, place: Place, points: np.ndarray, kinds: Iterable[int]) -> Project:
    new = [Dot(x, y, int(kind)) for (x, y), kind in zip(points_of(points), kinds, strict=True)]
    project = with_kind(project, max((dot.kind for dot in new), default=0))
    return project.with_sheet(place, dots=(*project.sheet(place).dots, *new))


def without_dots(project: Project, place: Place, gone: Collection[int]) -> Project:
    return project.with_sheet(place, dots=_without(project.sheet(place).dots, gone))


def with_dots_changed(project: Project, place: Place, some: Iterable[int], **changes: Any) -> Project:
    dots = list(project.sheet(place).dots)
    for index in some:
        dots[index] = dots[index]._replace(**changes)
    return with_kind(project, changes.get("kind", 0)).with_sheet(place, dots=tuple(dots))


def with_area(project: Project, place: Place, ring: np.ndarray) -> Project:
    return project.with_sheet(place, areas=(*project.sheet(place).areas, Area(points_of(ring))))


def without_area(project: Project, place: Place, index: int) -> Project:
    """Its dots stay."""
    return project.with_sheet(place, areas=_without(project.sheet(place).areas, [index]))


def with_areas_done(project: Project, place: Place) -> Project:
    return project.with_sheet(place, areas=tuple(area.but(done=True) for area in project.sheet(place).areas))


def in_open_areas(project: Project, place: Place, points: np.ndarray) -> np.ndarray:
    """Which points lie in an area that is not done, and in none that is."""
    areas = project.sheet(place).areas
    within = (covered([np.array(area.ring) for area in areas if area.done == done], points) for done in (False, True))
    return next(within) & ~next(within)


def accepted(project: Project, place: Place, centres: np.ndarray, kinds: np.ndarray, diameter: float) -> Project:
    """With a dot on each suggestion in the open areas that has none yet."""
    from unclump.evaluation import match

    dotted = match(project.sheet(place).table[:, :2], centres, _BESIDE * diameter) >= 0
    new = in_open_areas(project, place, centres) & ~dotted
    return with_dots(project, place, centres[new], kinds[new].tolist())


def undotted(project: Project, place: Place, centres: np.ndarray, diameter: float) -> int:
    """How many suggestions in the open areas have no dot, if they are so many that the dotting seems unfinished."""
    sheet, more = project.sheet(place), accepted(project, place, centres, np.zeros(len(centres), int), diameter)
    missing, dots = len(more.sheet(place).dots) - len(sheet.dots), in_open_areas(project, place, sheet.table[:, :2])
    return missing if missing >= max(_LEAST_UNDOTTED, dots.sum()) else 0


def as_dots(
    project: Project, place: Place, centres: np.ndarray, kinds: np.ndarray, diameter: float, ring: np.ndarray
) -> Project:
    """Teaching by dots, with one on each of these objects in an area that waits to be marked as done."""
    (x, y), size = ring.mean(0).tolist(), project.settings.size
    size = size or Span((x - diameter / 2, y), (x + diameter / 2, y), place.file)
    project = with_area(project.with_settings(engine="dots", size=size), place, ring)
    return accepted(project, place, centres, kinds, diameter)


def with_template(project: Project, drawn: Drawn) -> Project:
    if len(project.settings.templates) >= MAX_CLASSES:
        raise UnclumpError(f"a project has at most {MAX_CLASSES} templates")
    return with_kind(project, drawn.kind).with_settings(templates=(*project.settings.templates, drawn))


def with_template_changed(project: Project, index: int, **changes: Any) -> Project:
    templates = list(project.settings.templates)
    templates[index] = templates[index].but(**changes)
    return with_kind(project, templates[index].kind).with_settings(templates=tuple(templates))


def with_outline(project: Project, place: Place, ring: np.ndarray) -> Project:
    """A template of a class of its own or, if it lies inside one, a hole in that."""
    ring = with_few_corners(ring)
    for index, drawn in enumerate(project.settings.templates):
        if drawn.place == place and covered([np.array(drawn.outline)], ring).all():
            return reshaped(project, index, [*map(np.array, (drawn.outline, *drawn.holes)), ring])
    project = with_template(project, Drawn(points_of(ring), kind=free_kind(project), place=place))
    return reshaped(project, -1, [ring])


def reshaped(project: Project, index: int, rings: Sequence[np.ndarray]) -> Project:
    """With another outline and holes for a template, unless they would not make one."""
    from unclump.contours.template import Template

    Template(rings[0], holes=tuple(rings[1:]))
    return with_template_changed(project, index, outline=points_of(rings[0]), holes=tuple(map(points_of, rings[1:])))


def as_template(project: Project, place: Place, rings: Sequence[np.ndarray], kind: int) -> Project:
    """Teaching by outline, with a found object for a template."""
    project = with_template(project.with_settings(engine="outline"), Drawn(points_of(rings[0]), (), kind, place))
    return reshaped(project, -1, [with_few_corners(ring) for ring in rings])


def with_few_corners(ring: np.ndarray) -> np.ndarray:
    """The same outline, with few enough corners for each to be dragged."""
    tolerance = max(_EXACT * float(np.ptp(ring, axis=0).max()), 0.15)
    fewer = cv2.approxPolyDP(ring.astype(np.float32), tolerance, True).reshape(-1, 2)
    return fewer.astype(float) if len(fewer) > 3 else ring


def free_kind(project: Project) -> int:
    """The first class that has no template."""
    return next(kind for kind in count() if all(drawn.kind != kind for drawn in project.settings.templates))


def with_template_named(project: Project, index: int, name: str) -> Project:
    """Templates of one name are one class."""
    own, named = project.settings.templates[index].kind, _kind_named(project, name)
    if named not in (None, own):
        return without_unused_classes(with_template_changed(project, index, kind=named))
    if _tidy(name) and named is None and sum(drawn.kind == own for drawn in project.settings.templates) > 1:
        project = with_template_changed(project, index, kind=(own := free_kind(project)))
    return renamed(project, own, name)


def without_template(project: Project, index: int) -> Project:
    """A class that it brought goes with it, if that was the last."""
    classes, kind = project.settings.classes, project.settings.templates[index].kind
    project = project.with_settings(templates=_without(project.settings.templates, [index]))
    return without_unused_classes(project) if kind == len(classes) - 1 else project


def with_fixes(project: Project, place: Place, fixes: tuple[Fix, ...]) -> Project:
    if project.sheet(place).checked:
        raise UnclumpError("this image is checked, so its count is frozen; release it to change it")
    return with_kind(project, max((fix.kind for fix in fixes), default=0)).with_sheet(place, fixes=fixes)


def limits_of(project: Project, file: int | None) -> Limits:
    """Of one file or, for None, of all."""
    return project.settings.limits if file is None else project.files[file].limits


def with_limits(project: Project, file: int | None, **changes: Any) -> Project:
    limits = limits_of(project, file).but(**changes)
    if limits == limits_of(project, file):
        return project
    return project.with_settings(limits=limits) if file is None else project.with_file(file, limits=limits)


def without_limit(project: Project, file: int, point: np.ndarray, reach: float) -> Project:
    """Without the area to include or exclude whose edge lies at a point of that file."""
    for scope, field in product((file, None), ("exclude", "include")):
        rings = getattr(limits_of(project, scope), field)
        if (index := edge_at(rings, point, reach)) is not None:
            return with_limits(project, scope, **{field: _without(rings, [index])})
    return project


def calibrated(project: Project, file: int, pixel_size_um: float | None, everywhere: bool) -> Project:
    """For one file or for all, in place of what they say themselves. None goes back to that."""
    for one in project.files if everywhere else [file]:
        project = with_limits(project, one, pixel_size_um=None if everywhere else pixel_size_um)
    return with_limits(project, None, pixel_size_um=pixel_size_um) if everywhere else project


def nearest(points: np.ndarray, point: np.ndarray, reach: float) -> int | None:
    distances = np.linalg.norm(points - point, axis=1)
    return int(distances.argmin()) if len(points) and distances.min() <= reach else None


def edge_at(rings: Iterable[Any], point: np.ndarray, reach: float) -> int | None:
    """The newest ring whose edge lies within reach."""
    near = [n for n, ring in enumerate(rings) if abs(depth_in(np.array(ring), point[None])[0]) <= reach]
    return near[-1] if near else None


def _without(items: tuple[Any, ...], gone: Collection[int]) -> tuple[Any, ...]:
    gone = set(gone)
    return tuple(item for n, item in enumerate(items) if n not in gone)
