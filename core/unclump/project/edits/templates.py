"""Templates."""

from collections.abc import Sequence
from itertools import count
from typing import Any

import cv2
import numpy as np

from unclump.data.dots import MAX_CLASSES
from unclump.data.geometry import covered, points_of
from unclump.errors import UnclumpError
from unclump.project.edits.classes import class_named, renamed, tidy, with_class, without_unused_classes
from unclump.project.project import Project
from unclump.project.values import DrawnTemplate, FrameId, without
lazy from unclump.engines.contours.template import Template

_EXACT, _FINEST = 0.003, 0.15  # how far corners may be left out: a share of the extent, and pixels


def with_template(project: Project, drawn: DrawnTemplate) -> Project:
    if len(project.settings.templates) >= MAX_CLASSES:
        raise UnclumpError(f"a project has at most {MAX_CLASSES} templates")
    if drawn.frame_id:
        drawn = drawn.but(made_on=project.info(drawn.frame_id.file).sha256)
    return with_class(project, drawn.class_id).with_settings(templates=(*project.settings.templates, drawn))


def with_template_changed(project: Project, index: int, **changes: Any) -> Project:
    templates = list(project.settings.templates)
    templates[index] = templates[index].but(**changes)
    return with_class(project, templates[index].class_id).with_settings(templates=tuple(templates))


def with_outline(project: Project, frame_id: FrameId, ring: np.ndarray) -> Project:
    """A template of a class of its own or, if it lies inside one, a hole in that."""
    ring = with_few_corners(ring)
    for index, drawn in enumerate(project.settings.templates):
        if drawn.frame_id == frame_id and covered([np.array(drawn.outline)], ring).all():
            return reshaped(project, index, [*map(np.array, (drawn.outline, *drawn.holes)), ring])
    project = with_template(project, DrawnTemplate(points_of(ring), class_id=free_class(project), frame_id=frame_id))
    return reshaped(project, -1, [ring])


def reshaped(project: Project, index: int, rings: Sequence[np.ndarray]) -> Project:
    """The project with another outline and holes for a template, unless they would not make one."""
    Template(rings[0], holes=tuple(rings[1:]))
    return with_template_changed(project, index, outline=points_of(rings[0]), holes=tuple(map(points_of, rings[1:])))


def as_template(project: Project, frame_id: FrameId, rings: Sequence[np.ndarray], class_id: int) -> Project:
    """Teaching by outline, with a found object for a template."""
    project = with_template(
        project.with_settings(teaching="outline"), DrawnTemplate(points_of(rings[0]), (), class_id, frame_id)
    )
    return reshaped(project, -1, [with_few_corners(ring) for ring in rings])


def with_few_corners(ring: np.ndarray) -> np.ndarray:
    """The same outline, with few enough corners for each to be dragged."""
    tolerance = max(_EXACT * float(np.ptp(ring, axis=0).max()), _FINEST)
    fewer = cv2.approxPolyDP(ring.astype(np.float32), tolerance, True).reshape(-1, 2)
    return fewer.astype(float) if len(fewer) > 3 else ring


def free_class(project: Project) -> int:
    """The first class that has no template."""
    return next(
        class_id for class_id in count() if all(drawn.class_id != class_id for drawn in project.settings.templates)
    )


def with_template_named(project: Project, index: int, name: str) -> Project:
    """Templates of one name are one class."""
    own, named = project.settings.templates[index].class_id, class_named(project, name)
    if named not in (None, own):
        return without_unused_classes(with_template_changed(project, index, class_id=named))
    if tidy(name) and named is None and sum(drawn.class_id == own for drawn in project.settings.templates) > 1:
        project = with_template_changed(project, index, class_id=(own := free_class(project)))
    return renamed(project, own, name)


def without_template(project: Project, index: int) -> Project:
    """A class that it brought goes with it, if that was the last."""
    classes, class_id = project.settings.classes, project.settings.templates[index].class_id
    project = project.with_settings(templates=without(project.settings.templates, [index]))
    return without_unused_classes(project) if class_id == len(classes) - 1 else project
