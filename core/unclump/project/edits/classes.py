"""The classes. Each is known by its number, its id."""

from collections.abc import Iterable
from itertools import count

from unclump.data.dots import DEFAULT_CLASS, MAX_CLASSES
from unclump.errors import UnclumpError
from unclump.project.project import Project

_LONGEST_NAME = 100


def with_class(project: Project, class_id: int) -> Project:
    """The project with classes up to that one."""
    names = list(project.settings.classes)
    if class_id >= MAX_CLASSES:
        raise UnclumpError(f"a project has at most {MAX_CLASSES} classes")
    while len(names) <= class_id:
        taken = {name.casefold() for name in names}
        names.append(next(name for n in count(len(names) + 1) if (name := f"class {n}") not in taken))
    return project.with_settings(classes=tuple(names))


def renamed(project: Project, class_id: int, name: str) -> Project:
    project, name = with_class(project, class_id), tidy(name)
    names = project.settings.classes
    if class_named(project, name) not in (None, class_id):
        raise UnclumpError(f"there is a class called {name} already")
    return project.with_settings(classes=(*names[:class_id], name or names[class_id], *names[class_id + 1 :]))


def classes_in_use(project: Project) -> set[int]:
    class_ids = {drawn.class_id for drawn in project.settings.templates}
    for own in project.annotated.values():
        class_ids |= {dot.class_id for dot in own.dots}
        class_ids |= {correction.class_id for correction in own.corrections if correction.action == "keep"}
        class_ids |= set(range(len(project.settings.classes)) if own.checked else ())
    return class_ids | {int(name) for name in (project.active_model.model.class_names if project.active_model else ())}


def without_unused_classes(project: Project) -> Project:
    """The project without the classes after the last that is in use, so that none changes its key."""
    return project.with_settings(classes=project.settings.classes[: max(classes_in_use(project), default=0) + 1])


def with_names(project: Project, names: Iterable[str]) -> tuple[Project, dict[str, int]]:
    """The project with a class for each name, and their ids. An unused first class gives up its name."""
    class_ids = dict.fromkeys(names, 0)
    if list(class_ids) == [DEFAULT_CLASS]:  # they have none
        return project, class_ids
    if (
        class_ids
        and DEFAULT_CLASS not in class_ids
        and project.settings.classes == (DEFAULT_CLASS,)
        and not classes_in_use(project)
    ):
        project = renamed(project, 0, next(iter(class_ids)))
    for name in class_ids:
        if (class_id := class_named(project, name)) is None:
            project = renamed(project, class_id := len(project.settings.classes), name)
        class_ids[name] = class_id
    return project, class_ids


def tidy(name: str) -> str:
    return " ".join(name.split())[:_LONGEST_NAME]


def class_named(project: Project, name: str) -> int | None:
    return next((n for n, own in enumerate(project.settings.classes) if own.casefold() == tidy(name).casefold()), None)
