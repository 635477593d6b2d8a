"""Projects made without a window."""

from dataclasses import replace
from pathlib import Path

from unclump.pipeline.frame import detect_frame
from unclump.project import edits
from unclump.project.detectors import ProjectDetector
from unclump.project.images import ImageCache
from unclump.project.project import Project
from unclump.project.results import review_frame
from unclump.project.values import FrameId, SizeLine

FIRST, SECOND = FrameId(1), FrameId(2)


def surveyed(project):
    image_cache = ImageCache()
    return replace(project, file_info={n: image_cache.survey(project, n) for n in project.files})


def sized(folder, diameter=20):
    """Of the folder's images, ready for a first count."""
    project = edits.with_files(Project(), sorted(Path(folder).resolve().iterdir()))[0]
    return surveyed(project.with_settings(size=SizeLine((0.0, 0.0), (float(diameter), 0.0), 1)))


def detected(project, frame_id=FIRST, slot=None):
    return detect_frame(ProjectDetector(project), ImageCache().image(project, frame_id), slot)


def outcome(project, frame_id=FIRST):
    return review_frame(project, frame_id, detected(project, frame_id))


def fixed(project, frame_id, change):
    return edits.with_corrections(
        project, frame_id, change(outcome(project, frame_id).corrected, project.annotations(frame_id).corrections)
    )
