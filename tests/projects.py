"""Projects made without a window."""

from dataclasses import replace
from pathlib import Path

from unclump.project import edits
from unclump.project.finder import Finder
from unclump.project.library import Library
from unclump.project.project import Project
from unclump.project.results import outcome_of
from unclump.project.values import Place, Span

FIRST, SECOND = Place(1), Place(2)


def surveyed(project):
    library = Library()
    return replace(project, facts={n: library.survey(project.path(n), project.about(n)) for n in project.files})


def sized(folder, diameter=20):
    """Of the folder's images, ready for a first count."""
    project = edits.with_files(Project(), sorted(Path(folder).resolve().iterdir()))[0]
    return surveyed(project.with_settings(size=Span((0.0, 0.0), (float(diameter), 0.0), 1)))


def outcome(project, place=FIRST):
    return outcome_of(project, place, Finder().search(project, place, Library().image(project, place))[0])


def fixed(project, place, change):
    return edits.with_fixes(project, place, change(outcome(project, place).corrected, project.sheet(place).fixes))
