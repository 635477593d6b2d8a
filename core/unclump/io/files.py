"""Writing a file whole or not at all, and saying why a file cannot be read."""

from __future__ import annotations

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from unclump.errors import UnclumpError


def write_file(path: Path, content: bytes) -> None:
    """Replace `path` in one step, making its folder if need be."""
    draft = path.parent / f".{secrets.token_hex(6)}.part"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(content)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise UnclumpError(f"cannot write {path}: {error.strerror}") from error


def check_writable(path: Path) -> None:
    """Fail now, not after a long job, if `path` could not be written."""
    folder = next(parent for parent in path.resolve().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise UnclumpError(f"cannot write {path}: {folder} is not a folder that you may write to")


@contextmanager
def reading(path: Path, kind: str) -> Iterator[None]:
    """Turn whatever a decoder raises on a damaged file into one line."""
    try:
        yield
    except UnclumpError:
        raise
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise UnclumpError(f"cannot read {path}: {error.strerror}") from error
    except Exception as error:
        raise UnclumpError(f"{path} is damaged or is not {kind}: {' '.join(str(error).split())[:120]}") from error
