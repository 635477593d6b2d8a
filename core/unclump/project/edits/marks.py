"""The marks on an image whose file has changed."""

from collections.abc import Callable
from dataclasses import replace

from unclump.project.project import Project


def keeping_marks(project: Project, file: int) -> Project:
    """The file's marks and templates hold for the picture that it has now."""
    return _dated(project, lambda own, made_on: project.info(file).sha256 if own == file else made_on)


def without_marks(project: Project, file: int) -> Project:
    """The project without a file's dots, areas, corrections and checks, and the templates that were drawn on it."""
    annotated = {frame_id: own for frame_id, own in project.annotated.items() if frame_id.file != file}
    templates = tuple(one for one in project.settings.templates if not (one.frame_id and one.frame_id.file == file))
    return replace(project, annotated=annotated).with_settings(templates=templates)


def with_marks_dated(project: Project) -> Project:
    """Marks that do not say which picture they were made on were made on the last seen, unless that has changed."""
    return _dated(
        project, lambda file, made_on: made_on or project.info(file).sha256 * (not project.info(file).changed)
    )


def _dated(project: Project, made_on: Callable[[int, str], str]) -> Project:
    annotated = {
        frame_id: own
        if own.is_blank or (sha256 := made_on(frame_id.file, own.made_on)) == own.made_on
        else own.but(made_on=sha256)
        for frame_id, own in project.annotated.items()
    }
    templates = tuple(
        one.but(made_on=made_on(one.frame_id.file, one.made_on)) if one.frame_id else one
        for one in project.settings.templates
    )
    return (project if annotated == project.annotated else replace(project, annotated=annotated)).with_settings(
        templates=templates
    )
