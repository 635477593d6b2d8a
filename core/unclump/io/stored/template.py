"""What a template's JSON holds. Saved files depend on every name here, so none may change."""

from pathlib import Path
from typing import Any

import msgspec

from unclump.files import check_version

FORMAT_VERSION = 1
_Ring = list[tuple[float, float]]


class _VersionOnly(msgspec.Struct):
    version: int = FORMAT_VERSION


class StoredOutline(msgspec.Struct, kw_only=True):
    outline: _Ring
    holes: list[_Ring] = []
    name: str | None = msgspec.field(default=None, name="class")


class StoredTemplate(StoredOutline, kw_only=True):
    image: str | None = None
    frame: int | None = None  # these three say how the image was read
    channels: list[int | str] | None = None
    stack: int | str | None = None
    pixel_size_um: float | None = None
    to_scale: bool = True
    version: int = FORMAT_VERSION


def converted[T](path: Path, document: Any, form: type[T]) -> T:
    """A JSON document as one of these schemas, unless its format is newer."""
    check_version(path, msgspec.convert(document, _VersionOnly, strict=False).version, FORMAT_VERSION)
    return msgspec.convert(document, form, strict=False)
