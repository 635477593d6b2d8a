"""Telling the files that Unclump wrote from those that the user has edited or put there."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO


class WrittenFiles:
    """The hash of everything that was written in a folder. Each is noted before its file appears."""

    def __init__(self, journal: Path) -> None:
        self._journal, self._digests = journal, set[bytes]()
        with suppress(FileNotFoundError):
            self._digests = set(journal.read_bytes().split())

    def __bool__(self) -> bool:
        return bool(self._digests)

    def note(self, file: BinaryIO) -> None:
        if (digest := _digest_of(file)) not in self._digests:
            with self._journal.open("ab") as journal:
                journal.write(b"\n" + digest)  # so that a line which a full disk cut short spoils no other
            self._digests.add(digest)

    def adopt(self, paths: Iterable[Path], written_by: float) -> None:
        """Take those files for Unclump's that have not been touched since a time."""
        for path in paths:
            if path.is_file() and path.stat().st_mtime <= written_by:
                with path.open("rb") as file:
                    self.note(file)

    def is_users(self, path: Path) -> bool:
        """Whether a file holds anything but what Unclump wrote."""
        if not (path.is_file() and path.stat().st_size):
            return False
        with path.open("rb") as file:
            return _digest_of(file) not in self._digests


def _digest_of(file: BinaryIO) -> bytes:
    file.seek(0)
    return hashlib.file_digest(file, "sha256").hexdigest()[:32].encode()  # type: ignore[call-overload]
