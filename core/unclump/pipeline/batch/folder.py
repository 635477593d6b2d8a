"""The folder of results: whose it is, where each file goes, and what an earlier run left there."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from unclump.errors import FolderTaken, UnclumpError
from unclump.files import DRAFTS, check_writable, write_file
from unclump.images.source import MAX_FRAMES
from unclump.io.folders import COUNTS, RESULT_FOLDERS, RUN_FILE
from unclump.pipeline.batch.job import Survey
from unclump.pipeline.batch.records import read_sealed, write_sealed

OBJECTS = "objects.csv"
FOR_ALL: dict[str, str] = {"xlsx": "results.xlsx", "coco": "coco.json"}
FOR_EACH: dict[str, str] = {
    "objects": ".json",
    "rois": "_RoiSet.zip",
    "geojson": ".geojson",
    "labels": ".tif",
}  # by folder
_TOP_FILES = (COUNTS, OBJECTS, *FOR_ALL.values(), RUN_FILE)
_PROGRESS = ".progress"
_LONGEST_NAME = 255 - max(map(len, FOR_EACH.values()))  # bytes


class Input(msgspec.Struct):
    image: str
    sha256: str | None
    frames: Annotated[int, msgspec.Meta(ge=0, le=MAX_FRAMES)]


class Run(msgspec.Struct, kw_only=True):
    """What run.json holds."""

    format: Literal["unclump run"] = "unclump run"
    version: str
    started: str
    finished: str | None = None
    counted: int | None = None  # images and frames, once it has finished
    settings: dict[str, Any]
    exports: list[str]
    files: dict[str, str]  # the hash of each model, template and file of areas
    folder: str  # that holds the inputs, from this one
    inputs: list[Input]


class Folder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self.earlier: Run | None = self._read(RUN_FILE, Run, Path.read_bytes)

    def export(self, kind: str, name: str) -> Path:
        return self.path / kind / (name + FOR_EACH[kind])

    def overlay(self, name: str, frame: int, frames: int) -> Path:
        return self.path / "overlays" / (f"{name}.jpg" if frames == 1 else f"{name}/{frame:06}.jpg")

    def record(self, name: str, frame: int) -> Path:
        return self.path / _PROGRESS / f"{hashlib.sha256(os.fsencode(name)).hexdigest()[:24]}-{frame}"

    def changed(self, settings: Mapping[str, Any]) -> list[str]:
        """The settings that make this another job than the earlier one. A first choice for stacks only adds to that."""
        before = self.earlier.settings if self.earlier else {}
        names = [name for name in {**before, **settings} if before.get(name) != settings.get(name)]
        return [name for name in names if name != "stack" or before.get(name) is not None]

    def check(self, inputs: Iterable[Path], settings: Mapping[str, Any], overwrite: bool) -> None:
        """Refuse at once a folder that cannot take these results."""
        check_writable(self.path / COUNTS)
        owned = {(self.path / name).resolve() for name in (*_TOP_FILES, *RESULT_FOLDERS, _PROGRESS)}
        for path in inputs:
            real = path.resolve()
            if not owned.isdisjoint([real, *real.parents]):
                raise UnclumpError(f"{path} is an input, and lies where the results would go; choose another folder")
        if overwrite or (self.earlier and self.earlier.counted == 0):
            return
        if self.earlier and (changed := self.changed(settings)):
            raise self._taken(f"the results of another job, with another {changed[0].replace('_', ' ')}")
        for name in () if self.earlier else (*_TOP_FILES, *RESULT_FOLDERS):
            if (path := self.path / name).is_file() or (path.is_dir() and any(path.iterdir())):
                raise self._taken(f"a {name} that is not from this job")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The system frees the lock when its process ends, however that happens."""
        from filelock import FileLock, Timeout

        try:
            (self.path / _PROGRESS).mkdir(parents=True, exist_ok=True)
            with FileLock(self.path / _PROGRESS / "lock", blocking=False):
                yield
        except Timeout as error:
            raise UnclumpError(f"another run is writing to {self.path}") from error
        except OSError as error:
            raise UnclumpError(f"cannot write {error.filename or self.path}: {error.strerror}") from error

    def surveys(self) -> dict[str, Survey]:
        return self._read(f"{_PROGRESS}/surveys", dict[str, Survey], read_sealed) or {}

    def claim(self, run: Run, surveys: Mapping[str, Survey], overwrite: bool) -> None:
        """Take the folder for this run, and clear it of results that will not be among the run's own."""
        earlier, now = self.earlier, {one.image: one for one in run.inputs}
        lost = self._other_images(earlier, run, now) if earlier and earlier.counted != 0 else []
        if lost and not overwrite:
            raise self._taken(f"the results of another job, for other images such as {lost[0]}")
        going_on = not (lost or self.changed(run.settings))
        for old in earlier.inputs if earlier else ():
            new = now.get(old.image)
            if not (going_on and new and (new.sha256, new.frames) == (old.sha256, old.frames)):
                self.remove(old.image, range(old.frames), old.frames)
        if earlier and going_on:
            run.exports = sorted({*run.exports, *earlier.exports})
        else:
            for name in _TOP_FILES[:-1]:
                (self.path / name).unlink(missing_ok=True)
        if not (earlier and earlier.finished):
            self._remove_drafts()
        (self.path / RESULT_FOLDERS[0]).mkdir(exist_ok=True)
        self.write_run(run)
        write_sealed(self.path / _PROGRESS / "surveys", json.dumps(msgspec.to_builtins(surveys)).encode())

    def write_run(self, run: Run) -> None:
        text = json.dumps(msgspec.to_builtins(run), indent=2, ensure_ascii=False)
        write_file(self.path / RUN_FILE, text.encode(errors="backslashreplace"), durable=True)

    def remove(self, name: str, stale: Iterable[int], frames: int) -> None:
        """Some frames' results, and the files that hold all of that image's."""
        if not can_name(name):
            return
        paths = [self.export(kind, name) for kind in FOR_EACH]
        for path in (*paths, *(p for f in stale for p in (self.record(name, f), self.overlay(name, f, frames)))):
            with suppress(FileNotFoundError, NotADirectoryError):
                path.unlink()

    def _remove_drafts(self) -> None:
        """What a killed run was in the middle of writing."""
        inner = [(self.path / name).rglob(DRAFTS) for name in (*RESULT_FOLDERS, _PROGRESS)]
        for draft in list(chain(self.path.glob(DRAFTS), *inner)):
            draft.unlink()

    def _other_images(self, earlier: Run, run: Run, now: Mapping[str, Input]) -> list[str]:
        """Those whose results would be lost. One job's images may be added, changed or deleted, or all move."""
        moved = earlier.folder != run.folder

        def is_here(old: Input) -> bool:
            return old.image in now and not (moved and now[old.image].sha256 != old.sha256)

        counted = [old for old in earlier.inputs if old.frames]
        others = [old.image for old in counted if not is_here(old)]
        kept = [name for name in others if moved or (self.path.absolute() / earlier.folder / name).exists()]
        return kept or (others if len(others) == len(counted) else [])

    def _taken(self, what: str) -> UnclumpError:
        return FolderTaken(f"{self.path} holds {what}; choose another folder, or say --overwrite")

    def _read(self, name: str, form: Any, read: Callable[[Path], bytes]) -> Any:
        with suppress(OSError, ValueError, RecursionError):  # json, unlike msgspec, takes names that are not Unicode
            return msgspec.convert(json.loads(read(self.path / name)), form)
        return None


def can_name(name: str) -> bool:
    """Whether the results of an image of this name have a place inside the folder."""
    path = Path(name)
    return (
        bool(path.parts) and not path.anchor and ".." not in path.parts and len(os.fsencode(path.name)) <= _LONGEST_NAME
    )
