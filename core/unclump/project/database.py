"""The project file: an SQLite database with one table of named parts.

A save writes only the parts that changed, in one transaction, so a kill or a power cut leaves the last save whole.
"""

import sqlite3
import threading
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from unclump.errors import UnclumpError
from unclump.files import check_version
from unclump.io.stored.project import FORMAT_VERSION

_APPLICATION = int.from_bytes(b"Uncl")
_TABLE = "CREATE TABLE parts(name TEXT PRIMARY KEY, crc INTEGER, content BLOB)"
_WAIT_SECONDS = 20  # for another program that is reading it


class ProjectDatabase:
    """A project's SQLite file, for any thread. What is `put` can be read at once, and is saved at the next `commit`."""

    def __init__(self, path: Path, new: bool = False) -> None:
        """A `new` one has no file until there is something to commit."""
        self.path, self._lock, self._disk = path, threading.Lock(), threading.RLock()
        self._waiting: dict[str, bytes | None] = {}
        self._database = None if new else self._connect("rw")
        if self._database:
            try:
                self._check(self._database)
            except UnclumpError:
                self.close()
                raise

    def put(self, parts: Mapping[str, bytes | None]) -> None:
        """Store some parts. None removes one."""
        with self._lock:
            self._waiting.update(parts)

    def get(self, name: str) -> bytes | None:
        with self._lock:
            if name in self._waiting:
                return self._waiting[name]
        return self._select(name, name + "\0").get(name)

    def under(self, prefix: str) -> dict[str, bytes]:
        """The parts whose names start so."""
        with self._disk:
            stored = self._select(prefix, prefix + "~")
            with self._lock:
                parts = {**stored, **{name: new for name, new in self._waiting.items() if name.startswith(prefix)}}
        return {name: content for name, content in parts.items() if content is not None}

    def names(self, prefix: str) -> list[str]:
        with self._disk, self._lock, self._failing("read"):
            rows = self._database.execute("SELECT name FROM parts").fetchall() if self._database else []
            return [name for name in {*(row[0] for row in rows), *self._waiting} if name.startswith(prefix)]

    def commit(self) -> None:
        """Write the new parts in one transaction. If that fails, they wait for the next try."""
        with self._disk, self._failing("save"):
            with self._lock:
                parts = dict(self._waiting)
            if not parts:
                return
            with self._database or self._create() as database:
                database.executemany("DELETE FROM parts WHERE name = ?", [(name,) for name in parts])
                rows = [(name, zlib.crc32(content), content) for name, content in parts.items() if content is not None]
                database.executemany("INSERT INTO parts VALUES (?, ?, ?)", rows)
            with self._lock:
                self._waiting = {name: new for name, new in self._waiting.items() if parts.get(name, ...) is not new}

    def close(self) -> None:
        with self._disk:
            if self._database:
                self._database.close()

    def follow(self, other: ProjectDatabase) -> None:
        """Go on in another's file, which has taken over its parts."""
        with self._disk:
            self.close()
            self.path, self._database = other.path, other._database

    def _select(self, first: str, end: str) -> dict[str, bytes]:
        with self._disk, self._failing("read"):
            query, parts = "SELECT * FROM parts WHERE name >= ? AND name < ?", dict[str, bytes]()
            for name, crc, content in self._database.execute(query, (first, end)) if self._database else ():
                if not isinstance(content, bytes) or zlib.crc32(content) != crc:
                    raise UnclumpError(f"{self.path} is damaged: its part {name} is not as it was saved")
                parts[name] = content
        return parts

    def _connect(self, mode: str) -> sqlite3.Connection:
        with self._failing("open"):
            if mode == "rw":
                self.path.open("rb").close()  # SQLite would not say why it cannot
            address = f"{self.path.absolute().as_uri()}?mode={mode}"
            return sqlite3.connect(address, timeout=_WAIT_SECONDS, check_same_thread=False, uri=True)

    def _create(self) -> sqlite3.Connection:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        database = self._connect("rwc")
        marks = f"PRAGMA application_id = {_APPLICATION}; PRAGMA user_version = {FORMAT_VERSION}"
        database.executescript(f"PRAGMA auto_vacuum = FULL; BEGIN; {marks}; {_TABLE}; COMMIT")
        self._database = database
        return database

    def _check(self, database: sqlite3.Connection) -> None:
        with self._failing("read"):
            marks = [database.execute(f"PRAGMA {name}").fetchone()[0] for name in ("application_id", "user_version")]
            tables = database.execute("SELECT sql FROM sqlite_master WHERE sql NOT NULL").fetchall()
        if marks[0] == _APPLICATION:
            check_version(self.path, marks[1], FORMAT_VERSION)
        if marks[0] != _APPLICATION or tables != [(_TABLE,)]:
            raise UnclumpError(f"{self.path} is not an Unclump project")

    @contextmanager
    def _failing(self, verb: str) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error, UnicodeError) as error:
            raise UnclumpError(f"cannot {verb} {self.path}: {getattr(error, 'strerror', None) or error}") from error
