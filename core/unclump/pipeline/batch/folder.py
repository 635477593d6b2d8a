"""The folder of results: where each file goes, and what may be replaced in it."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

lazy from filelock import FileLock, Timeout

from unclump.errors import FolderTaken, UnclumpError
from unclump.files import DRAFTS, check_writable, real_path, writing
from unclump.io.exports import EXPORTS, OPTIONAL, OVERLAYS, RESULT_FOLDERS, RUN_FILE
from unclump.pipeline.batch.ownership import WrittenFiles
from unclump.pipeline.batch.record import InputRecord, RunRecord
from unclump.pipeline.cache import FolderStore, ResultCache

_PROGRESS = ".progress"
_TOP_FILES = (*(export.path for export in EXPORTS.values() if not export.per_image), RUN_FILE)
_LONGEST_NAME = 255 - max(len(export.path.partition("{}")[2]) for export in EXPORTS.values())  # bytes
_CLOCK_STEP = 2  # seconds to which times are known, in run.json and on some disks


class ResultsFolder:
    """A batch's folder. Nothing in it that the user has made or changed is lost, unless it is to `overwrite`."""

    def __init__(self, path: str | Path, overwrite: bool) -> None:
        self.path, self.overwrite = Path(path), overwrite
        self.earlier = RunRecord.read(self.path / RUN_FILE)
        self.earlier_inputs = {old.image: old for old in self.earlier.inputs} if self.earlier else {}
        self.cache = ResultCache(FolderStore(self.path / _PROGRESS))
        self._written: WrittenFiles

    def export_path(self, export: str, name: str = "") -> Path:
        return self.path / EXPORTS[export].path.format(name)

    def exports_of(self, name: str | None) -> list[Path]:
        """Where one image's exports would lie or, for None, those of the whole batch."""
        return [self.export_path(export, name or "") for export, own in EXPORTS.items() if own.per_image == bool(name)]

    def overlay_path(self, name: str, frame: int, frames: int) -> Path:
        return self.path / OVERLAYS / (f"{name}.jpg" if frames == 1 else f"{name}/{frame:06}.jpg")

    def files_of(self, one: InputRecord) -> list[Path]:
        """The files that a run may have written for an input."""
        overlays = (self.overlay_path(one.image, frame, one.frames) for frame in range(one.frames))
        return [*self.exports_of(one.image), *overlays] if can_name(one.image) else []

    def check(self, inputs: Iterable[Path], settings: Mapping[str, Any]) -> None:
        """Refuse at once a folder that cannot take these results."""
        check_writable(self.path / RUN_FILE)
        owned = {real_path(self.path / name) for name in (*_TOP_FILES, *RESULT_FOLDERS, _PROGRESS)}
        for path in inputs:
            real = real_path(path)
            if not owned.isdisjoint([real, *real.parents]):
                raise UnclumpError(f"{path} is an input, and lies where the results would go; choose another folder")
        if self.overwrite or (self.earlier and self.earlier.counted == 0):
            return
        if self.earlier and (changed := self.earlier.differences(settings)):
            raise self.taken(f"the results of another job, with another {changed[0].replace('_', ' ')}")
        for name in () if self.earlier else (*_TOP_FILES, *RESULT_FOLDERS):
            if (path := self.path / name).is_file() or (path.is_dir() and any(path.iterdir())):
                raise self.taken(f"a {name} that is not from this job")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The system frees the lock when its process ends, however that happens."""
        try:
            (self.path / _PROGRESS).mkdir(parents=True, exist_ok=True)
            with FileLock(self.path / _PROGRESS / "lock", blocking=False):
                self._written = self._written_files()
                yield
        except Timeout as error:
            raise UnclumpError(f"another run is writing to {self.path}") from error
        except OSError as error:
            raise UnclumpError(f"cannot write {error.filename or self.path}: {error.strerror}") from error

    def carried_exports(self, settings: Mapping[str, Any], inputs: Mapping[str, InputRecord]) -> list[str]:
        """The earlier run's optional exports, if this run is the same job and so keeps them up to date."""
        return self.earlier.exports if self.earlier and self._continues(settings, inputs) else []

    def start(self, run: RunRecord, outdated: Sequence[Path]) -> None:
        """Remove the `outdated` files and all else that the run supersedes, unless the user has changed any of them."""
        inputs, exports, outdated = {one.image: one for one in run.inputs}, written_by(run), list(outdated)
        for name, old in self.earlier_inputs.items():
            if (one := inputs.get(name)) and (one.sha256, one.frames) == (old.sha256, old.frames):
                one.counted = old.counted
            else:
                outdated += self.files_of(old)
        if not self._continues(run.settings, inputs):
            unasked = [export for export, own in EXPORTS.items() if own.per_image and export not in exports]
            outdated += self.exports_of(None)
            outdated += [
                self.export_path(own, name) for name in filter(can_name, self.earlier_inputs) for own in unasked
            ]
        tables = [self.export_path(export) for export in exports if not EXPORTS[export].per_image]
        for path in () if self.overwrite else (*tables, *outdated):
            if self._written.is_users(path):
                name = path.relative_to(self.path).as_posix()
                raise self.taken(f"{name}, which has been changed since it was written")
        self._remove(outdated)
        for name, old in self.earlier_inputs.items():
            for frame in range(inputs[name].frames if name in inputs else 0, old.frames):
                self.cache.remove(entry_name(name, frame))
        (self.path / RESULT_FOLDERS[0]).mkdir(exist_ok=True)
        self.write_record(run)

    def has(self, path: Path) -> bool:
        """Whether a file that is up to date need not be written. One that the user has edited stays."""
        return path.is_file() and bool(path.stat().st_size) and not (self.overwrite and self._written.is_users(path))

    @contextmanager
    def writing(self, path: Path) -> Iterator[BinaryIO]:
        with writing(path) as file:
            yield file
            self._written.note(file)

    def write_record(self, run: RunRecord) -> None:
        run.write(self.path / RUN_FILE)

    def taken(self, contents: str) -> FolderTaken:
        return FolderTaken(f"{self.path} holds {contents}; choose another folder, or overwrite it", contents)

    def _continues(self, settings: Mapping[str, Any], inputs: Mapping[str, InputRecord]) -> bool:
        hashes = {name: one.sha256 for name, one in inputs.items()}
        replaces = self.overwrite and any(hashes.get(name) != old.sha256 for name, old in self.earlier_inputs.items())
        return bool(self.earlier and not self.earlier.differences(settings) and not replaces)

    def _remove(self, paths: Iterable[Path]) -> None:
        if not (self.earlier and self.earlier.finished):  # a killed run may have been in the middle of writing
            inner = [(self.path / name).rglob(DRAFTS) for name in (*RESULT_FOLDERS, _PROGRESS)]
            paths = [*paths, *chain(self.path.glob(DRAFTS), *inner)]
        for path in paths:
            with suppress(FileNotFoundError, NotADirectoryError):
                path.unlink()

    def _written_files(self) -> WrittenFiles:
        """The files that Unclump wrote. If their hashes have been deleted, their times tell which are untouched."""
        written = WrittenFiles(self.path / _PROGRESS / "written")
        if not written and self.earlier and self.earlier.finished:
            end = min((self.path / RUN_FILE).stat().st_mtime, self.earlier.finished.timestamp() + _CLOCK_STEP)
            written.adopt(chain(self.exports_of(None), *map(self.files_of, self.earlier.inputs)), end)
        return written


def written_by(run: RunRecord) -> list[str]:
    """The exports that a run writes: those of every run, and those that it asks for."""
    return [name for name in EXPORTS if name in run.exports or name not in OPTIONAL]


def entry_name(name: str, frame: int) -> str:
    """What a frame's result is called in the folder's cache."""
    return f"{hashlib.sha256(os.fsencode(name)).hexdigest()[:24]}-{frame}"


def can_name(name: str) -> bool:
    """Whether the results of an image of this name have a place inside the folder."""
    path = Path(name)
    return (
        bool(path.parts) and not path.anchor and ".." not in path.parts and len(os.fsencode(path.name)) <= _LONGEST_NAME
    )
