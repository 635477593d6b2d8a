"""The edits that a user makes. Each takes a project and gives another, or the same one if nothing changes."""

from unclump.project.edits.classes import renamed, with_names
from unclump.project.edits.dots import (
    accepted,
    as_dots,
    undotted,
    with_area,
    with_areas_done,
    with_dots,
    with_dots_changed,
    without_area,
    without_dots,
)
from unclump.project.edits.files import relinked, with_files, without_files
from unclump.project.edits.limits import calibrated, limits_of, with_corrections, with_limits, without_limit
from unclump.project.edits.marks import keeping_marks, with_marks_dated, without_marks
from unclump.project.edits.templates import (
    as_template,
    reshaped,
    with_few_corners,
    with_outline,
    with_template,
    with_template_changed,
    with_template_named,
    without_template,
)

__all__ = [
    "accepted",
    "as_dots",
    "as_template",
    "calibrated",
    "keeping_marks",
    "limits_of",
    "relinked",
    "renamed",
    "reshaped",
    "undotted",
    "with_area",
    "with_areas_done",
    "with_corrections",
    "with_dots",
    "with_dots_changed",
    "with_few_corners",
    "with_files",
    "with_limits",
    "with_marks_dated",
    "with_names",
    "with_outline",
    "with_template",
    "with_template_changed",
    "with_template_named",
    "without_area",
    "without_dots",
    "without_files",
    "without_limit",
    "without_marks",
    "without_template",
]
