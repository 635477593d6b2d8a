"""`run.json`, which says what a folder's results were made from. It names no folder above the inputs."""

import json
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from unclump.files import write_file
from unclump.images.source import MAX_FRAMES


class InputRecord(msgspec.Struct):
    image: str
    sha256: str | None
    frames: Annotated[int, msgspec.Meta(ge=0, le=MAX_FRAMES)]
    counted: int | None = None  # frames, once a run has finished them


class RunRecord(msgspec.Struct, kw_only=True):
    format: Literal["unclump run"] = "unclump run"
    version: str
    started: datetime
    finished: datetime | None = None
    counted: int | None = None  # images and frames, once it has finished
    settings: dict[str, Any]
    exports: list[str]
    files: dict[str, str]  # the hash of each model, template and file of areas
    inputs: list[InputRecord]

    @classmethod
    def read(cls, path: Path) -> RunRecord | None:
        """The record in a file, or None if that is missing or damaged."""
        with suppress(OSError, ValueError, RecursionError):  # json, unlike msgspec, takes names that are not Unicode
            return msgspec.convert(json.loads(path.read_bytes()), cls)
        return None

    def write(self, path: Path) -> None:
        fields = msgspec.to_builtins(self, builtin_types=[datetime])
        text = json.dumps(fields, indent=2, ensure_ascii=False, default=datetime.isoformat)
        write_file(path, text.encode(errors="backslashreplace"), durable=True)

    def differences(self, settings: Mapping[str, Any]) -> list[str]:
        """The settings that make those of another job. A first choice for stacks only adds to this one."""
        names = [name for name in {**self.settings, **settings} if self.settings.get(name) != settings.get(name)]
        return [name for name in names if name != "stack" or self.settings.get(name) is not None]


def now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)
