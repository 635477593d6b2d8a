"""The one cache of results, for scripts, batches and projects.

An entry has a name, which says what it is about, and a key to all that it depends on. Keys come from `cache_key`, so no
entry outlives the version or the weights that made it.
"""

import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Protocol

from unclump.errors import UnclumpError
from unclump.files import write_file
from unclump.io.stored.packing import pack, unpack


class ByteStore(Protocol):
    """Where a cache lies: in a folder, or in a project's file. It never hands back damaged bytes."""

    def get(self, name: str) -> bytes | None: ...

    def put(self, parts: Mapping[str, bytes | None]) -> None:
        """Store some parts. None removes one."""


class FolderStore:
    """A file for each part, with a checksum."""

    def __init__(self, folder: str | Path) -> None:
        self._folder = Path(folder)

    def get(self, name: str) -> bytes | None:
        with suppress(OSError, zlib.error):
            return zlib.decompress((self._folder / name).read_bytes())
        return None

    def put(self, parts: Mapping[str, bytes | None]) -> None:
        for name, content in parts.items():
            if content is None:
                (self._folder / name).unlink(missing_ok=True)
            else:
                write_file(self._folder / name, zlib.compress(content, level=0))


class ResultCache:
    """Results under keys, for any thread. An entry that is damaged, or is of another form, is not there."""

    def __init__(self, store: ByteStore) -> None:
        self._store = store

    def entry[T](self, name: str, form: type[T]) -> tuple[str, T] | None:
        """The key and the value that were last put under a name, however old."""
        with suppress(UnclumpError, ValueError, TypeError):
            return unpack(self._store.get(name) or b"", tuple[str, form])  # type: ignore[valid-type]
        return None

    def get[T](self, name: str, key: str, form: type[T]) -> T | None:
        entry = self.entry(name, form)
        return entry[1] if entry and entry[0] == key else None

    def put(self, name: str, key: str, value: object) -> None:
        self._store.put({name: pack((key, value))})

    def remove(self, name: str) -> None:
        self._store.put({name: None})

    def get_or_compute[T](self, name: str, key: str, form: type[T], compute: Callable[[], T]) -> T:
        if (value := self.get(name, key, form)) is None:
            self.put(name, key, value := compute())
        return value


class CacheSlot(NamedTuple):
    """Where one frame's detections are cached."""

    cache: ResultCache
    name: str
    key: str
