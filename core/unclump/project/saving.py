"""A project as the parts of its file."""

from __future__ import annotations

import io
import os
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, TypeVar

from unclump.errors import UnclumpError
from unclump.io.files import decoding, draft_for, path_from
from unclump.io.packing import pack, unpack
from unclump.measuring.rules import Rules
from unclump.project.project import BLANK, Learned, Origin, Project
from unclump.project.store import Store
from unclump.project.values import Facts, File, Place, Settings, Sheet
from unclump.reading import Reading
from unclump.source import MAX_FRAMES

T = TypeVar("T")
WORK, RESULTS = "work/", "results/"  # the user's own, and what can be found again


def load(store: Store) -> Project:
    parts, folder = store.under(WORK), store.path.resolve().parent

    def group(name: str, form: type[T]) -> dict[tuple[int, ...], T]:
        own = ((part.split("/")[2:], content) for part, content in parts.items() if part.startswith(f"{WORK}{name}/"))
        return dict(sorted((tuple(map(int, numbers)), unpack(content, form)) for numbers, content in own))

    with decoding(store.path, "an Unclump project"):
        learned = None
        if model := parts.get(f"{WORK}model"):
            from unclump.io.models import read_model

            learned = Learned(read_model(store.path, io.BytesIO(model)), unpack(parts[f"{WORK}origin"], Origin))
        project = Project(
            unpack(parts[f"{WORK}settings"], Settings),
            {
                number: file.but(path=os.path.normpath(os.path.join(bytes(folder), file.path)))  # noqa: PTH118
                for (number,), file in group("file", File).items()
            },
            {Place(*numbers): sheet for numbers, sheet in group("sheet", Sheet).items()},
            {number: facts for (number,), facts in group("facts", Facts).items()},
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


def save(store: Store, project: Project, saved: Project | None) -> None:
    """Write what differs from the project that was `saved` there before, if one was."""
    before, folder = saved or Project(), store.path.resolve().parent
    parts: dict[str, Any] = {} if saved and project.settings is saved.settings else {"settings": project.settings}
    for number in _changed(project.files, before.files):
        file = project.files.get(number)
        parts[f"file/{number}"] = file and file.but(path=os.fsencode(path_from(folder, project.path(number))))
    parts |= {f"facts/{number}": project.facts.get(number) for number in _changed(project.facts, before.facts)}
    for place in _changed(project.sheets, before.sheets):
        parts[f"sheet/{place.file}/{place.frame}"] = None if project.sheet(place) == BLANK else project.sheets[place]
    packed = {name: None if part is None else pack(part) for name, part in parts.items()}
    if (learned := project.learned) is not before.learned:
        from unclump.io.models import model_bytes

        packed["model"], packed["origin"] = (
            (model_bytes(learned.model), pack(learned.origin)) if learned else (None, None)
        )
    store.put({WORK + name: content for name, content in packed.items()})
    store.commit()


def save_as(store: Store, project: Project, path: Path) -> None:
    """Write it whole in a new file, with the results that can still be read, and let the store go on there."""
    draft = draft_for(path)
    try:
        with closing(Store(draft, new=True)) as copy:
            save(copy, project, None)
            for number, name in enumerate(_result_names(store)):
                with suppress(UnclumpError):
                    copy.put({name: store.get(name)})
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
    store.follow(Store(path))


def _result_names(store: Store) -> list[str]:
    try:
        return store.names(RESULTS)
    except UnclumpError:
        return []


def _changed(now: Any, before: Any) -> list[Any]:
    return [] if now is before else [key for key in now.keys() | before.keys() if now.get(key) is not before.get(key)]
