"""An open project's file and its lock, and the projects that were left with no name."""

import os
import threading
import uuid
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout
from platformdirs import user_data_path

from unclump.errors import UnclumpError
from unclump.files import real_path
from unclump.project import SUFFIX
from unclump.project.database import ProjectDatabase
from unclump.project.project import Project
from unclump.project.results import ProjectResults
from unclump.project.saving import load, save, save_as


def home() -> Path:
    """Unclump's own folder among the user's."""
    return Path(os.environ.get("UNCLUMP_HOME") or user_data_path("unclump", appauthor=False))


def unnamed_projects() -> list[Path]:
    """The projects with no name that no window has open, the newest first."""
    found = []
    for path in (home() / "unnamed").glob(f"*{SUFFIX}"):
        with suppress(OSError, UnclumpError), _locked(path):
            found.append((path.stat().st_mtime, path))
    return [path for _, path in sorted(found, reverse=True)]


class OpenedProject(NamedTuple):
    project: Project
    file: ProjectFile | None = None  # a new project has none yet
    warning: str = ""


class ProjectFile:
    """One project's file, which no other window may write meanwhile. Any thread may use it."""

    def __init__(self, database: ProjectDatabase | None = None, saved: Project | None = None) -> None:
        """A new project has no file until it holds some work."""
        self._database, self._saved = database or ProjectDatabase(_unnamed(), new=True), saved
        self._lock: ExitStack | None = None
        self._turn, self._closed = threading.RLock(), False
        self.results = ProjectResults(self._database)

    @classmethod
    def open(cls, path: Path) -> OpenedProject:
        """A project that cannot be written to opens as a copy with no name, and a warning says so."""
        with ExitStack() as undo:
            database = undo.enter_context(closing(ProjectDatabase(real_path(path))))
            lock, warning = None, ""
            try:
                lock = undo.enter_context(_locked(database.path))
            except UnclumpError as error:
                warning = f"{error}, so this is a copy of it; save it under another name to keep your changes"
            project = load(database)
            project_file = cls(database, project)
            project_file._lock = lock
            if warning:
                project_file.save_as(project, _unnamed())
            undo.pop_all()
        return OpenedProject(project, project_file, warning)

    @property
    def path(self) -> Path:
        return self._database.path

    @property
    def named(self) -> bool:
        return self.path.parent != _unnamed().parent

    def save(self, project: Project) -> None:
        """Write what has changed, with the results so far."""
        with self._turn:
            if self._closed or not (self._saved or project.has_work):
                return
            self._lock = self._lock or _locked(self.path)
            if self._saved and not self.path.exists():  # SQLite would go on writing to a file that has been deleted
                save_as(self._database, project, self.path)
            else:
                save(self._database, project, self._saved)
            self._saved = project

    def save_as(self, project: Project, path: Path) -> None:
        """Write the project in another file, where it goes on being saved."""
        if (path := real_path(path)) == self.path:
            return self.save(project)
        with self._turn, ExitStack() as undo:
            lock, before = undo.enter_context(_locked(path)), self.path
            spent = self._lock and not self.named
            save_as(self._database, project, path)
            undo.pop_all()
            self._release(before if spent else None)
            self._lock, self._saved = lock, project

    def close(self, last: Project | None) -> None:
        """Save the `last` state, or stay open if that fails. Without one, a project that has no name is deleted."""
        with self._turn:
            if last:
                self.save(last)
            self._closed = True
            self._database.close()
            self._release(None if last or self.named else self.path)

    def _release(self, spent: Path | None) -> None:
        if spent:
            with suppress(OSError):
                spent.unlink()
        if self._lock:
            self._lock.close()


def _unnamed() -> Path:
    return real_path(home() / "unnamed") / f"{uuid.uuid4().hex}{SUFFIX}"


def _locked(path: Path) -> ExitStack:
    """The system frees the lock when its process ends, however that happens."""
    held, marker = ExitStack(), path.with_name(f".{path.name}.lock")
    try:
        if path.exists() and not path.stat().st_mode & 0o200:
            raise UnclumpError(f"{path.name} is read-only")
        held.enter_context(FileLock(marker, timeout=0, thread_local=False))
    except Timeout as error:
        raise UnclumpError(f"{path.name} is open in another window") from error
    except OSError as error:
        raise UnclumpError(f"cannot write in {path.parent}: {error.strerror}") from error
    held.enter_context(suppress(OSError))  # Windows removes it by itself, and not before
    held.callback(marker.unlink)
    return held
