"""A project's files on the disk: what each holds, its images, and where it has gone."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from itertools import takewhile
from operator import eq
from pathlib import Path

from unclump.errors import UnclumpError
from unclump.files import sha256_of, stamp_of
from unclump.images.image import Image
from unclump.images.reading import Reading
from unclump.images.source import Source
from unclump.images.source_cache import SourceCache
from unclump.progress import Progress, each, silent
from unclump.project.project import Project
from unclump.project.values import FileInfo, FrameId

_IMAGES = 16  # that are kept open, so that all who ask for one share its decoded pixels


class ImageCache:
    """Any thread may use it. Each library decodes a video onwards by itself."""

    def __init__(self) -> None:
        self._sources, self._lock = SourceCache(), threading.Lock()
        self._image = lru_cache(_IMAGES)(Source.image)
        self._held: dict[tuple[str, int, Reading], Image] = {}

    def survey(self, path: Path, known: FileInfo, progress: Progress = silent) -> FileInfo:
        """What a file holds now. It is read only if it has been touched since it was `known`."""
        try:
            stamp = stamp_of(path)
            if stamp == known.stamp and not known.error:
                return known
            sha256 = sha256_of(path)
            if sha256 == known.sha256:
                return known.but(stamp=stamp, error="", missing=False)
            source = self._sources.open(path, sha256, progress)
        except UnclumpError as error:
            missing = not os.path.lexists(path)
            text = f"{path.name} is no longer in {path.parent}" if missing else str(error).replace(str(path), path.name)
            return known.but(error=text, missing=missing)
        about = source.size, source.times, source.planes, source.pixel_size_um
        return FileInfo(stamp, sha256, *about, changed=bool(known.sha256))

    def source(self, project: Project, file: int, progress: Progress = silent) -> Source:
        """It is refused unless it is what the project last saw, so that no result is kept for the wrong pixels."""
        known = project.about(file)
        facts = self.survey(project.path(file), known, progress)
        if facts.error or facts.sha256 != known.sha256:
            raise UnclumpError(facts.error or f"{project.path(file).name} has just changed on the disk")
        return self._sources.open(project.path(file), facts.sha256, progress)

    def image(self, project: Project, place: FrameId, progress: Progress = silent) -> Image:
        source = self.source(project, place.file, progress)
        reading = source.settled(Reading(keep_data_bar=project.settings.keep_data_bar), project.default_reading)
        with self._lock:
            image = self._image(source, reading, place.frame)
        return replace(image, pixel_size_um=project.pixel_size(place.file))

    def held(self, project: Project, places: Iterable[FrameId], progress: Progress) -> dict[FrameId, Image]:
        """Images to be read many times and in any order. A video's are kept in memory until the next call."""
        images, held = {}, {}
        for place in each(sorted(set(places)), "Reading the frames", progress):
            image = images[place] = self.image(project, place)
            if image.source and image.source.format == "video":
                key = project.about(place.file).sha256, place.frame, image.reading
                held[key] = self._held.get(key) or Image.from_array(image.fetch(image.rect))
                images[place] = replace(image, fetch=held[key].fetch)
        self._held = held
        return images


def locate_missing(project: Project, folder: Path, progress: Progress = silent) -> dict[int, Path]:
    """Where in and under a folder the project's missing files are.

    A file is known by its contents, whatever its name. Failing that, the one whose path ends most like its own is
    taken, unless two are as like.
    """
    lost = project.missing
    taken = {project.path(file) for file in project.files if not project.about(file).missing}
    names, sizes = _indexed(path for path in _files_under(folder, progress) if path not in taken)
    digest, found = lru_cache(None)(sha256_of), {}
    for file in each(lost, "Looking for the images", progress):
        facts, old = project.about(file), project.path(file)
        namesakes, alike = names.get(old.name.casefold(), []), sizes.get(facts.stamp[0], []) if facts.stamp else []
        ranked = sorted((path for path in namesakes if path not in taken), key=lambda path: -_likeness(path, old))
        same = (p for p in (*ranked, *alike) if p not in taken and p in alike and digest(p) == facts.sha256)
        clear = len(ranked) == 1 or (len(ranked) > 1 and _likeness(ranked[0], old) > _likeness(ranked[1], old))
        if path := next(same, None):
            found[file] = path
            taken.add(path)
        elif clear and digest(ranked[0]) not in {other.sha256 for other in project.facts.values()}:
            found[file] = ranked[0]
            taken.add(ranked[0])
    return found


def _files_under(folder: Path, progress: Progress) -> Iterable[Path]:
    for place, _, names in os.walk(folder):
        progress("Looking for the images", 0.0)
        yield from (path for name in sorted(names) if (path := Path(place, name)).is_file())


def _indexed(paths: Iterable[Path]) -> tuple[Mapping[str, list[Path]], Mapping[int, list[Path]]]:
    names: dict[str, list[Path]] = {}
    sizes: dict[int, list[Path]] = {}
    for path in paths:
        names.setdefault(path.name.casefold(), []).append(path)
        sizes.setdefault(path.stat().st_size, []).append(path)
    return names, sizes


def _likeness(one: Path, other: Path) -> int:
    """How many of their last parts are the same."""
    return sum(takewhile(bool, map(eq, one.parts[::-1], other.parts[::-1])))
