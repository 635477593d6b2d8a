"""A frame's result, stored so that a later run can take it up. It is plain MessagePack, and only a cache."""

from __future__ import annotations

from pathlib import Path

import msgspec

from unclump.io.files import write_file
from unclump.io.packing import pack, unpack
from unclump.io.results import Result


class Record(msgspec.Struct):
    key: str  # of all that the result depends on
    overlay_bytes: int
    result: Result


def write_record(path: Path, record: Record) -> None:
    write_file(path, pack(record))


def read_record(path: Path) -> Record | None:
    """None if it is missing or damaged."""
    try:
        return unpack(path.read_bytes(), Record)
    except (OSError, ValueError, TypeError):
        return None
