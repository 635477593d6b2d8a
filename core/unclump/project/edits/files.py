"""The list of images."""

import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from itertools import chain, count
from pathlib import Path

from unclump.project.project import Project
from unclump.project.values import InputFile


def with_files(project: Project, paths: Iterable[Path], listed: bool = True) -> tuple[Project, list[int]]:
    """The project with the files that it lacks, and the number of each. A number is never used twice."""
    files, known = dict(project.files), {file.path: number for number, file in project.files.items()}
    fresh, numbers = count(max(chain(files, project.file_info), default=0) + 1), []
    for path in map(os.fsencode, paths):
        if path not in known:
            known[path] = next(fresh)
            files[known[path]] = InputFile(path, listed=listed)
        elif listed and not files[known[path]].listed:
            files[known[path]] = files[known[path]].but(listed=True)
        numbers.append(known[path])
    return (project if files == project.files else replace(project, files=files)), numbers


def without_files(project: Project, numbers: Collection[int]) -> Project:
    """The project without some files and their marks. One that a template was drawn on stays, out of the list."""
    needed = {drawn.frame_id.file for drawn in project.settings.templates if drawn.frame_id}
    files = {
        number: file.but(listed=False) if number in numbers else file
        for number, file in project.files.items()
        if number not in numbers or number in needed
    }
    annotated = {
        frame_id: annotations for frame_id, annotations in project.annotated.items() if frame_id.file not in numbers
    }
    return replace(project, files=files, annotated=annotated)


def relinked(project: Project, paths: Mapping[int, Path]) -> Project:
    moved = {n: project.files[n].but(path=os.fsencode(path)) for n, path in paths.items() if n in project.files}
    return replace(project, files={**project.files, **moved}) if moved else project
