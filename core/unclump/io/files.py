"""Reading text, writing a file whole or not at all, and saying why a file cannot be read."""

from __future__ import annotations

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from unclump.errors import UnclumpError

MAX_TEXT_BYTES = 200_000_000


def read_text(path: Path) -> str:
    """A text file in any encoding."""
    from charset_normalizer import from_path

    if path.stat().st_size > MAX_TEXT_BYTES:
        raise UnclumpError(
            f"{path} is over the limit of {MAX_TEXT_BYTES // 10**6} MB for a table or a list of outlines"
        )
    text = from_path(path).best()
    if text is None:
        raise UnclumpError(f"{path} is not a text file")
    return str(text)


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
