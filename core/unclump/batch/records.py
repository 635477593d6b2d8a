"""A frame's result, stored so that a later run can take it up. It is plain MessagePack, and only a cache."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from unclump.io.files import write_file
from unclump.io.results import Result


class Record(msgspec.Struct):
    key: str  # of all that the result depends on
    overlay_bytes: int
    result: Result


def _packed(array: Any) -> Any:
    return array.item() if isinstance(array, np.generic) else (array.dtype.str, array.shape, array.tobytes())


def _unpacked(kind: type, parts: Any) -> np.ndarray:
    dtype, shape, content = parts
    return np.frombuffer(content, dtype).reshape(shape)


_DECODER = msgspec.msgpack.Decoder(Record, dec_hook=_unpacked)


def write_record(path: Path, record: Record) -> None:
    write_file(path, msgspec.msgpack.encode(record, enc_hook=_packed))


def read_record(path: Path) -> Record | None:
    """None if it is missing or damaged."""
    try:
        return _DECODER.decode(path.read_bytes())
    except (OSError, ValueError, TypeError):
        return None
