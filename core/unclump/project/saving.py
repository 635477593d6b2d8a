"""A project as the parts of its file."""

from __future__ import annotations

import io
import os
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, TypeVar

from unclump.errors import UnclumpError
from unclump.files import decoding, draft_for, path_from
from unclump.images.reading import Reading
from unclump.images.source import MAX_FRAMES
from unclump.io.stored.packing import pack, unpack
from unclump.measuring.rules import Rules
from unclump.project.database import ProjectDatabase
from unclump.project.project import BLANK, ModelOrigin, Project, ProjectModel
from unclump.project.values import FileInfo, FrameAnnotations, FrameId, InputFile, Settings

T = TypeVar("T")
WORK, RESULTS = "work/", "results/"  # the user's own, and what can be found again


def load(database: ProjectDatabase) -> Project:
    parts, folder = database.under(WORK), database.path.resolve().parent

    def group(name: str, form: type[T]) -> dict[tuple[int, ...], T]:
        own = ((part.split("/")[2:], content) for part, content in parts.items() if part.startswith(f"{WORK}{name}/"))
        return dict(sorted((tuple(map(int, numbers)), unpack(content, form)) for numbers, content in own))

    with decoding(database.path, "an Unclump project"):
        learned = None
        if model := parts.get(f"{WORK}model"):
            from unclump.io.stored.model import read_model

            learned = ProjectModel(
                read_model(database.path, io.BytesIO(model)), unpack(parts[f"{WORK}origin"], ModelOrigin)
            )
        project = Project(
            unpack(parts[f"{WORK}settings"], Settings),
            {
                number: file.but(path=os.path.normpath(os.path.join(bytes(folder), file.path)))  # noqa: PTH118
                for (number,), file in group("file", InputFile).items()
            },
            {FrameId(*numbers): sheet for numbers, sheet in group("sheet", FrameAnnotations).items()},
            {number: facts for (number,), facts in group("facts", FileInfo).items()},
            learned,
        )
        _check(project)
    return project


def _check(project: Project) -> None:
    """That its parts agree with each other."""
    settings, sheets = project.settings, project.sheets.values()
    kinds = [drawn.kind for drawn in settings.templates] + [dot.kind for sheet in sheets for dot in sheet.dots]
    if max(kinds, default=0) >= len(settings.classes):
        raise ValueError("it has marks of a class that it lacks")
    places = [*project.sheets, *(drawn.place for drawn in settings.templates if drawn.place)]
    if any(place.file not in project.files for place in places):
        raise ValueError("it has marks on an image that it lacks")
    if any(facts.times * facts.planes > MAX_FRAMES for facts in project.facts.values()):
        raise ValueError("it has a file of too many frames")
    try:
        Reading(settings.channels, settings.stack)
        Rules(min_size=settings.min_size, max_size=settings.max_size)
    except UnclumpError as error:
        raise ValueError(error) from error


def save(database: ProjectDatabase, project: Project, saved: Project | None) -> None:
    """Write what differs from the project that was `saved` there before, if one was."""
    before, folder = saved or Project(), database.path.resolve().parent
    parts: dict[str, Any] = {} if saved and project.settings is saved.settings else {"settings": project.settings}
    for number in _changed(project.files, before.files):
        file = project.files.get(number)
        parts[f"file/{number}"] = file and file.but(path=os.fsencode(path_from(folder, project.path(number))))
    parts |= {f"facts/{number}": project.facts.get(number) for number in _changed(project.facts, before.facts)}
    for place in _changed(project.sheets, before.sheets):
        parts[f"sheet/{place.file}/{place.frame}"] = None if project.sheet(place) == BLANK else project.sheets[place]
    packed = {name: None if part is None else pack(part) for name, part in parts.items()}
    if (learned := project.learned) is not before.learned:
        from unclump.io.stored.model import model_bytes

        packed["model"], packed["origin"] = (
            (model_bytes(learned.model), pack(learned.origin)) if learned else (None, None)
        )
    database.put({WORK + name: content for name, content in packed.items()})
    database.commit()


def save_as(database: ProjectDatabase, project: Project, path: Path) -> None:
    """Write it whole in a new file, with the results that can still be read, and let the store go on there."""
    draft = draft_for(path)
    try:
        with closing(ProjectDatabase(draft, new=True)) as copy:
            save(copy, project, None)
            for number, name in enumerate(_result_names(database)):
                with suppress(UnclumpError):
                    copy.put({name: database.get(name)})
                if not number % 256:
                    copy.commit()
            copy.commit()
        Path(f"{path}-journal").unlink(missing_ok=True)  # a killed save of the file that is replaced
        draft.replace(path)
    except OSError as error:
        raise UnclumpError(f"cannot save {path}: {error.strerror}") from error
    except UnclumpError as error:
        raise UnclumpError(str(error).replace(str(draft), str(path))) from error
    finally:
        with suppress(OSError):
            draft.unlink()
    database.follow(ProjectDatabase(path))


def _result_names(database: ProjectDatabase) -> list[str]:
    try:
        return database.names(RESULTS)
    except UnclumpError:
        return []


def _changed(now: Any, before: Any) -> list[Any]:
    return [] if now is before else [key for key in now.keys() | before.keys() if now.get(key) is not before.get(key)]
