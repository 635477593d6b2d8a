"""What the window remembers from one day to the next."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import msgspec

from unclump.errors import UnclumpError
from unclump.files import write_file
from unclump.project.file import home

_RECENT = 8


class Preferences(msgspec.Struct):
    recent: list[str] = []
    theme: Literal["system", "light", "dark"] = "system"


def preferences() -> Preferences:
    try:
        return msgspec.convert(json.loads(_path().read_bytes()), Preferences)
    except OSError, ValueError:
        return Preferences()


def prefer(**changes: Any) -> None:
    """Save some preferences. They are not worth an error if they cannot be kept."""
    with suppress(UnclumpError):
        write_file(_path(), json.dumps(msgspec.structs.asdict(preferences()) | changes).encode())


def remember(project: Path) -> None:
    prefer(recent=list(dict.fromkeys([str(project), *preferences().recent]))[:_RECENT])


def _path() -> Path:
    return home() / "preferences.json"
