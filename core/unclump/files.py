"""Reading text, writing a file whole or not at all, and saying why a file cannot be read."""

import errno
import hashlib
import os
import secrets
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import msgspec
lazy from bs4 import UnicodeDammit

from unclump.errors import Cancelled, UnclumpError
from unclump.version import __version__

MAX_TEXT_BYTES = 200_000_000
MAX_ARCHIVE_BYTES = 2_000_000_000  # unpacked
MAX_ARCHIVE_FILES = 1_000_000
_BLOCK = 500  # items of a list
_UNREACHABLE = (errno.ENOENT, errno.EACCES, errno.EPERM, errno.EISDIR, errno.ENOTDIR, errno.ELOOP)
DRAFTS = ".unclump-*.part"
Stamp = tuple[int, int, int, int]  # a file's size, inode and two times, which any change to it alters


def check_size(path: Path) -> None:
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise UnclumpError(f"{path} is over the limit of {MAX_TEXT_BYTES // 10**6} MB for a file of dots or outlines")


def check_version(path: Path, stored: int, known: int) -> None:
    """Refuse a file whose format is newer than this version reads."""
    if stored > known:
        raise UnclumpError(f"{path} was saved by a newer Unclump than this one, {__version__}; please upgrade")


def read_text(path: Path) -> str:
    """A text file in UTF-8, UTF-16 or Windows-1252, the last being what Excel saves in western languages."""
    check_size(path)
    return UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "cp1252"]).unicode_markup or ""


def real_path(path: str | Path) -> Path:
    """A path with its links followed. Unlike `Path.resolve`, it does not raise for a link that leads to itself."""
    return Path(os.path.realpath(path))


def open_archive(path: Path, content: BinaryIO | None = None) -> zipfile.ZipFile:
    """A zip file that unpacks within the limits. Its `content` may be at hand already."""
    archive = zipfile.ZipFile(content or path)
    members = archive.infolist()
    if len(members) > MAX_ARCHIVE_FILES or sum(member.file_size for member in members) > MAX_ARCHIVE_BYTES:
        archive.close()
        raise UnclumpError(
            f"{path} unpacks to more than the limit of {MAX_ARCHIVE_BYTES // 10**9} GB or {MAX_ARCHIVE_FILES:,} files"
        )
    return archive


def path_from(folder: Path, path: Path) -> str:
    """A path relative to a folder. It survives a move of both, and names as few of the user's folders as it can."""
    return Path(os.path.relpath(path, folder) if path.absolute().drive == folder.absolute().drive else path).as_posix()


def stamp_of(path: Path) -> Stamp:
    with decoding(path, "a file"):
        about = path.stat()
    return about.st_size, about.st_ino % 2**63, about.st_mtime_ns, about.st_ctime_ns


def sha256_of(path: Path) -> str:
    with decoding(path, "a file"), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def draft_for(path: Path) -> Path:
    return path.parent / DRAFTS.replace("*", secrets.token_hex(6))


@contextmanager
def writing(path: Path, durable: bool = False) -> Iterator[BinaryIO]:
    """A draft that replaces `path` in one step if all goes well. One that is `durable` survives a power cut too."""
    draft = draft_for(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("w+b") as file:
                yield file
                if durable:
                    file.flush()
                    os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise UnclumpError(f"cannot write {path}: {error.strerror or error}") from error


def write_file(path: Path, content: bytes, durable: bool = False) -> None:
    with writing(path, durable) as file:
        file.write(content)


def write_list(file: BinaryIO, items: Iterator[object]) -> None:
    """One JSON list, without holding more than a block of its items."""
    file.write(b"[")
    for number, block in enumerate(iter(lambda: list(islice(items, _BLOCK)), [])):
        file.write(b"," * bool(number) + msgspec.json.encode(block)[1:-1])
    file.write(b"]")


def check_writable(path: Path) -> None:
    """Fail now, not after a long job, if `path` could not be written."""
    folder = next(parent for parent in real_path(path).parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise UnclumpError(f"cannot write {path}: {folder} is not a folder that you may write to")


@contextmanager
def decoding(path: Path | str, kind: str) -> Iterator[None]:
    """Turn whatever a decoder raises on a damaged file into one line."""
    try:
        yield
    except UnclumpError, Cancelled:
        raise
    except MemoryError as error:
        raise UnclumpError(f"there is not enough memory to read {path}") from error
    except Exception as error:
        if isinstance(error, OSError) and error.errno in _UNREACHABLE:
            raise UnclumpError(f"cannot read {path}: {error.strerror}") from error
        cause = " ".join(str(error).replace(repr(str(path)), "").split())[:120] or type(error).__name__
        raise UnclumpError(f"{path} is damaged or is not {kind}: {cause}") from error
