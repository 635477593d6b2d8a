"""Hashes of values, and the keys under which results are cached."""

import hashlib
import json
from dataclasses import fields, is_dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

import unclump_resources
from unclump import version


def digest_of(*parts: object) -> str:
    """A hash of plain values, arrays, shapely regions and dataclasses. It takes no notice of the names of fields."""
    return hashlib.sha256(json.dumps(parts, default=_plain).encode()).hexdigest()


def cache_key(*parts: object) -> str:
    """A key to a result that depends on these parts. Another version, or other built-in weights, give another key."""
    return digest_of(version.__version__, _digest_of_files(unclump_resources.WEIGHTS), *parts)


@cache
def _digest_of_files(paths: tuple[Path, ...]) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()


def _plain(value: Any) -> object:
    if is_dataclass(value):
        return [getattr(value, field.name) for field in fields(value)]
    if isinstance(value, np.generic):
        return value.item()
    return hashlib.sha256(value.wkb if hasattr(value, "wkb") else value.tobytes()).hexdigest()
