"""Knowing an input by its contents, so that no result is ever kept for the wrong pixels."""

import os
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np

from unclump.data.geometry import Rect
from unclump.data.units import PixelSize
from unclump.digests import digest_of
from unclump.errors import UnclumpError
from unclump.files import Stamp, sha256_of, stamp_of
from unclump.images.image import Image
from unclump.images.source import Source
from unclump.images.source_cache import SourceCache
from unclump.imaging.tiling import strips
from unclump.io.inputs import Origin
from unclump.progress import Progress, silent


@dataclass(frozen=True, slots=True)
class FileInfo:
    """What was last seen of an input. A file that can no longer be read keeps that, and gains an error."""

    stamp: Stamp | None = None
    sha256: str = ""
    size: tuple[int, int] = (0, 0)
    times: int = 1
    planes: int = 1
    pixel_size_um: PixelSize | None = None
    error: str = ""
    missing: bool = False
    changed: bool = False  # since it was first seen, and the user has not yet been told

    def frames(self, stack: int | str | None) -> int:
        return self.times * (self.planes if stack == "time" else 1)


def survey(origin: Origin, known: FileInfo, sources: SourceCache, progress: Progress = silent) -> FileInfo:
    """What an input holds now. A file is read only if it has been touched since it was `known`."""
    if isinstance(origin, Source):
        return _info_of(origin, None, _array_digest(origin))
    try:
        stamp = stamp_of(origin)
        if stamp == known.stamp and not known.error:
            return known
        sha256 = sha256_of(origin)
        if sha256 == known.sha256:
            return replace(known, stamp=stamp, error="", missing=False)
        return replace(_info_of(sources.open(origin, sha256, progress), stamp, sha256), changed=bool(known.sha256))
    except UnclumpError as error:
        missing = not os.path.lexists(origin)
        text = f"{origin.name} is no longer in its folder" if missing else str(error).replace(str(origin), origin.name)
        return replace(known, error=text, missing=missing)


def open_surveyed(origin: Origin, known: FileInfo, sources: SourceCache, progress: Progress = silent) -> Source:
    """An input's source. It is refused unless it still holds what is `known` of it."""
    if not isinstance(origin, Path):
        return origin
    now = survey(origin, known, sources, progress)
    if now.error or now.sha256 != known.sha256:
        raise UnclumpError(now.error or f"{origin.name} has just changed on the disk")
    return sources.open(origin, now.sha256, progress)


def image_digest(image: Image) -> str:
    """A hash of all that a detector sees of an image."""

    def digest(rect: Rect) -> str:
        return digest_of(np.asarray(image.fetch(rect)), image.missing(rect) if image.may_lack_values else None)

    layout = image.rect, image.channels, image.dtype.str, image.frame, image.pixel_size_um, image.data_bar
    return digest_of(layout, list(map(digest, strips(image.rect, image.channels))))


def _array_digest(source: Source) -> str:
    parts = product(range(source.times), range(source.planes), strips(source.rect, source.channels))
    layout = source.size, source.times, source.planes, source.dtype.str, source.pixel_size_um
    return digest_of(layout, [digest_of(source.fetch(*part)) for part in parts])


def _info_of(source: Source, stamp: Stamp | None, sha256: str) -> FileInfo:
    return FileInfo(stamp, sha256, source.size, source.times, source.planes, source.pixel_size_um)
