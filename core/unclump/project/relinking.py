"""Finding a project's images again after they have moved."""

import os
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import takewhile
from operator import eq
from pathlib import Path

from unclump.files import sha256_of
from unclump.progress import Progress, each, silent
from unclump.project.project import Project


def locate_missing(project: Project, folder: Path, progress: Progress = silent) -> dict[int, Path]:
    """Where in and under a folder the project's missing files are.

    A file is known by its contents, whatever its name. Failing that, the one whose path ends most like its own is
    taken, unless two are as like.
    """
    lost = project.missing
    taken = {project.path(file) for file in project.files if not project.info(file).missing}
    names, sizes = _indexed(path for path in _files_under(folder, progress) if path not in taken)
    digest, found = lru_cache(None)(sha256_of), {}
    for file in each(lost, "Looking for the images", progress):
        file_info, old = project.info(file), project.path(file)
        namesakes = names.get(old.name.casefold(), [])
        alike = sizes.get(file_info.stamp[0], []) if file_info.stamp else []
        ranked = sorted((path for path in namesakes if path not in taken), key=lambda path: -_likeness(path, old))
        same = (p for p in (*ranked, *alike) if p not in taken and p in alike and digest(p) == file_info.sha256)
        clear = len(ranked) == 1 or (len(ranked) > 1 and _likeness(ranked[0], old) > _likeness(ranked[1], old))
        if path := next(same, None):
            found[file] = path
            taken.add(path)
        elif clear and digest(ranked[0]) not in {other.sha256 for other in project.file_info.values()}:
            found[file] = ranked[0]
            taken.add(ranked[0])
    return found


def _files_under(folder: Path, progress: Progress) -> Iterable[Path]:
    for parent, _, names in os.walk(folder):
        progress("Looking for the images", 0.0)
        yield from (path for name in sorted(names) if (path := Path(parent, name)).is_file())


def _indexed(paths: Iterable[Path]) -> tuple[Mapping[str, list[Path]], Mapping[int, list[Path]]]:
    names: dict[str, list[Path]] = {}
    sizes: dict[int, list[Path]] = {}
    for path in paths:
        names.setdefault(path.name.casefold(), []).append(path)
        sizes.setdefault(path.stat().st_size, []).append(path)
    return names, sizes


def _likeness(one: Path, other: Path) -> int:
    """How many of their last parts are the same."""
    return sum(takewhile(bool, map(eq, one.parts[::-1], other.parts[::-1], strict=False)))
