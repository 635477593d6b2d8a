"""Projects made without a window."""

from dataclasses import replace
from pathlib import Path

from unclump.project import edits
from unclump.project.detectors import DetectorCache
from unclump.project.images import ImageCache
from unclump.project.project import Project
from unclump.project.results import outcome_of
from unclump.project.values import FrameId, SizeLine

FIRST, SECOND = FrameId(1), FrameId(2)


def surveyed(project):
    image_cache = ImageCache()
    return replace(project, facts={n: image_cache.survey(project.path(n), project.about(n)) for n in project.files})


def sized(folder, diameter=20):
    """Of the folder's images, ready for a first count."""
    project = edits.with_files(Project(), sorted(Path(folder).resolve().iterdir()))[0]
    return surveyed(project.with_settings(size=SizeLine((0.0, 0.0), (float(diameter), 0.0), 1)))


def outcome(project, place=FIRST):
    return outcome_of(project, place, DetectorCache().search(project, place, ImageCache().image(project, place))[0])


def fixed(project, place, change):
    return edits.with_fixes(project, place, change(outcome(project, place).corrected, project.sheet(place).fixes))
