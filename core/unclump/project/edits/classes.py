"""The classes. Each is known by its number, its kind."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import count

from unclump.data.dots import DEFAULT_CLASS, MAX_CLASSES
from unclump.errors import UnclumpError
from unclump.project.project import Project

_LONGEST_NAME = 100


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
    project, name = with_kind(project, kind), tidy(name)
    names = project.settings.classes
    if kind_named(project, name) not in (None, kind):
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
        if (kind := kind_named(project, name)) is None:
            project = renamed(project, kind := len(project.settings.classes), name)
        kinds[name] = kind
    return project, kinds


def tidy(name: str) -> str:
    return " ".join(name.split())[:_LONGEST_NAME]


def kind_named(project: Project, name: str) -> int | None:
    return next((n for n, own in enumerate(project.settings.classes) if own.casefold() == tidy(name).casefold()), None)
