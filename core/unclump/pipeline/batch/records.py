"""A frame's result, stored so that a later run can take it up. It is MessagePack, and only a cache."""

from __future__ import annotations

import zlib
from pathlib import Path

import msgspec

from unclump.files import write_file
from unclump.io.exports.results import Result
from unclump.io.stored.packing import pack, unpack


class Record(msgspec.Struct):
    key: str  # of all that the result depends on
    overlay_bytes: int
    result: Result


def write_sealed(path: Path, content: bytes) -> None:
    """With a checksum, so that damage is never taken up as a count."""
    write_file(path, zlib.compress(content, level=0))


def read_sealed(path: Path) -> bytes:
    """Nothing if it is damaged."""
    try:
        return zlib.decompress(path.read_bytes())
    except zlib.error:
        return b""


def write_record(path: Path, record: Record) -> None:
    write_sealed(path, pack(record))


def read_record(path: Path) -> Record | None:
    """None if it is missing or damaged."""
    try:
        return unpack(read_sealed(path), Record)
    except (OSError, ValueError, TypeError):
        return None
