"""A project as the parts of its file."""

import io
import os
from contextlib import closing, suppress
from operator import itemgetter
from pathlib import Path
from typing import Any

from unclump.errors import UnclumpError
from unclump.files import decoding, draft_for, path_from, real_path
from unclump.images.reading import Reading
from unclump.images.source import MAX_FRAMES
from unclump.io.stored.packing import pack, unpack
from unclump.io.stored.project import StoredAnnotations, StoredFile, StoredFileInfo, StoredOrigin, StoredSettings
from unclump.measuring.rules import Rules
from unclump.project import conversion, edits
from unclump.project.database import ProjectDatabase
from unclump.project.project import BLANK, Project, ProjectModel
from unclump.project.values import FrameId
lazy from unclump.io.stored.model import model_bytes, read_model

WORK, RESULTS = "work/", "results/"  # the user's own, and what can be found again


def load(database: ProjectDatabase) -> Project:
    parts, folder = database.under(WORK), real_path(database.path).parent

    def group[T](name: str, form: type[T]) -> list[tuple[tuple[int, ...], T]]:
        own = ((part.split("/")[2:], content) for part, content in parts.items() if part.startswith(f"{WORK}{name}/"))
        return sorted(
            ((tuple(map(int, numbers)), unpack(content, form)) for numbers, content in own), key=itemgetter(0)
        )

    with decoding(database.path, "an Unclump project"):
        learned = None
        if model := parts.get(f"{WORK}model"):
            origin = conversion.restored_origin(unpack(parts[f"{WORK}origin"], StoredOrigin))
            learned = ProjectModel(read_model(database.path, io.BytesIO(model)), origin)
        project = Project(
            conversion.restored_settings(unpack(parts[f"{WORK}settings"], StoredSettings)),
            {
                number: conversion.restored_file(file, os.fsencode(os.path.normpath(folder / os.fsdecode(file.path))))
                for (number,), file in group("file", StoredFile)
            },
            {FrameId(*ids): conversion.restored_annotations(own) for ids, own in group("sheet", StoredAnnotations)},
            {number: conversion.restored_info(info) for (number,), info in group("facts", StoredFileInfo)},
            learned,
        )
        _check(project)
    return edits.with_marks_dated(project)


def _check(project: Project) -> None:
    """Raise ValueError unless its parts agree with each other."""
    settings, annotated = project.settings, project.annotated.values()
    class_ids = [drawn.class_id for drawn in settings.templates]
    class_ids += [dot.class_id for own in annotated for dot in own.dots]
    if max(class_ids, default=0) >= len(settings.classes):
        raise ValueError("it has marks of a class that it lacks")
    frame_ids = [*project.annotated, *(drawn.frame_id for drawn in settings.templates if drawn.frame_id)]
    if any(frame_id.file not in project.files for frame_id in frame_ids):
        raise ValueError("it has marks on an image that it lacks")
    if any(file_info.times * file_info.planes > MAX_FRAMES for file_info in project.file_info.values()):
        raise ValueError("it has a file of too many frames")
    try:
        Reading(settings.channels, settings.stack)
        Rules(min_size=settings.min_size, max_size=settings.max_size)
    except UnclumpError as error:
        raise ValueError(error) from error


def save(database: ProjectDatabase, project: Project, saved: Project | None) -> None:
    """Write what differs from the project that was `saved` there before, if one was."""
    before, folder = saved or Project(), real_path(database.path).parent
    parts: dict[str, object] = {}
    if not (saved and project.settings is saved.settings):
        parts["settings"] = conversion.stored_settings(project.settings)
    for number in _changed(project.files, before.files):
        file = project.files.get(number)
        parts[f"file/{number}"] = file and conversion.stored_file(
            file, os.fsencode(path_from(folder, project.path(number)))
        )
    for number in _changed(project.file_info, before.file_info):
        info = project.file_info.get(number)
        parts[f"facts/{number}"] = info and conversion.stored_info(info)
    for frame_id in _changed(project.annotated, before.annotated):
        own = project.annotated.get(frame_id, BLANK)
        parts[f"sheet/{frame_id.file}/{frame_id.frame}"] = None if own.is_blank else conversion.stored_annotations(own)
    packed = {name: None if part is None else pack(part) for name, part in parts.items()}
    if (learned := project.learned) is not before.learned:
        packed["model"] = model_bytes(learned.model) if learned else None
        packed["origin"] = pack(conversion.stored_origin(learned.origin)) if learned else None
    database.put({WORK + name: content for name, content in packed.items()})
    database.commit()


def save_as(database: ProjectDatabase, project: Project, path: Path) -> None:
    """Write it whole in a new file, with the results that can still be read, and let the database go on there."""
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
