"""Searching all of a project's images, and writing its results."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from unclump.engines.base import Detector
from unclump.errors import UnclumpError
from unclump.images.reading import Reading
from unclump.io.exports import chosen_exports
from unclump.io.exports.results import Row
from unclump.pipeline.batch.plan import BatchPlan
from unclump.pipeline.batch.run import run_batch
from unclump.pipeline.frame import FrameTask, detect_frame
from unclump.pipeline.workers import local_workers
from unclump.progress import Progress, each, part, silent
from unclump.project.conversion import stored_drawing
from unclump.project.database import ProjectDatabase
from unclump.project.detectors import ProjectDetector
from unclump.project.images import ImageCache
from unclump.project.project import Project
from unclump.project.results import ProjectResults
from unclump.project.saving import load
from unclump.project.training import learn
from unclump.project.values import FrameId, key_of


def run_project(
    path: str | Path,
    out: str | Path,
    *,
    exports: str | Sequence[str] = (),
    overlays: bool = True,
    overwrite: bool = False,
    progress: Progress = silent,
) -> list[Row]:
    """Write the results of a project that the window saved, with its areas, corrections and checked images.

    Parameters
    ----------
    path : path
        The `.unclump-project` file. It is only read.
    out : path
        The folder for the results.
    exports : str or list of str
        Any of "xlsx", "rois", "geojson", "labels" and "coco", or "all".
    overlays : bool
        Whether to draw a picture of each result.
    overwrite : bool
        Replace another job's results, files that were edited, and the rows of images that have gone.
    progress : callable
        Called with a task's name and the share of it that is done. Raise `Cancelled` in it to stop.

    Returns
    -------
    list of Row
        One for each image or frame.
    """
    with closing(ProjectDatabase(Path(path))) as database:
        project, images = load(database), ImageCache()
        files = each(list(project.files), "Opening", part(progress, "Opening", 0, 0))
        project = replace(project, file_info={file: images.survey(project, file) for file in files})
        if project.needs_training:
            project = replace(project, learned=learn(project, images, progress))
        results = ProjectResults(database, read_only=True)
        return export_project(project, results, out, exports, overlays, overwrite, progress)


def search_all(project: Project, results: ProjectResults, progress: Progress = silent) -> None:
    """Bring the cached results up to date, on all cores. An image that fails does not stop the others."""
    names = project.names()
    waiting = [frame_id for frame_id in project.frame_ids() if results.status(project, frame_id).state.waits]
    tasks = (_task(project, results, names[frame_id.file], frame_id) for frame_id in waiting)
    files, done = {name: file for file, name in names.items()}, 0
    largest = max((info.size[0] * info.size[1] for info in project.file_info.values()), default=0)

    def tick() -> None:
        progress(f"{done:,} of {len(waiting):,} done", done / max(len(waiting), 1))

    with local_workers(ProjectDetector(project)) as workers:
        for task, error in workers.each(_search, tasks, tick, largest):
            done += 1
            if error:
                results.record_failure(project, FrameId(files[task.name], task.frame), error)


def export_project(
    project: Project,
    results: ProjectResults,
    out: str | Path,
    exports: str | Sequence[str],
    overlays: bool,
    overwrite: bool,
    progress: Progress,
) -> list[Row]:
    """Write a folder of results, as a batch does."""
    if not project.listed:
        raise UnclumpError("the project has no images")
    if not (project.detector_key or all(project.annotations(frame_id).checked for frame_id in project.frame_ids())):
        raise UnclumpError("the project has not been taught yet; give it a size, dots or an outline in the window")
    files = {name: file for file, name in project.names().items()}
    reviews: dict[int, list[object]] = {file: [] for file in project.files}
    for frame_id, own in sorted(project.annotated.items()):
        reviews[frame_id.file] += [(frame_id.frame, project.review_key(frame_id))] * own.is_reviewed

    def adapt(task: FrameTask) -> FrameTask:
        return replace(_task(project, results, task.name, FrameId(files[task.name], task.frame)), overlay=task.overlay)

    plan = BatchPlan(
        inputs={name: project.path(file) for name, file in files.items()},
        out=out,
        detector=ProjectDetector(project),
        settings=_settings(project),
        title="Writing the results",
        reading=Reading(keep_data_bar=project.settings.keep_data_bar),
        rules=replace(project.rules(project.listed[0]), include=None, exclude=()),
        exports=chosen_exports(exports),
        overlays=overlays,
        overwrite=overwrite,
        progress=progress,
        adapt=adapt,
        input_keys={
            name: key_of(project.search_key(n), project.statistics_key(n), reviews[n]) for name, n in files.items()
        },
    )
    return run_batch(plan)


def _task(project: Project, results: ProjectResults, name: str, frame_id: FrameId) -> FrameTask:
    file = frame_id.file
    reading = Reading(pixel_size_um=project.pixel_size(file), keep_data_bar=project.settings.keep_data_bar)
    task = FrameTask(name, project.path(file), project.info(file), frame_id.frame, reading, project.rules(file))
    return replace(task, review=project.review(frame_id), slot=results.slot(project, frame_id))


def _search(detector: Detector, task: FrameTask, progress: Progress) -> None:
    detect_frame(detector, task.image(detector, progress), task.slot, progress, task.rules)


def _settings(project: Project) -> dict[str, Any]:
    """What `run.json` says of the job."""
    own, model = project.settings, project.active_model
    settings: dict[str, Any] = {"engine": "contours", "project": True, "seed": 0, "channels": own.channels}
    if project.templates:
        drawings = [stored_drawing(drawn.but(made_on="")) for drawn in project.templates]
        settings |= {"template": key_of(drawings), "scale": own.scale, "angle": own.angle}
        settings |= {"mirror": own.mirror, "min_score": own.min_score}
    if project.uses_model:
        settings |= {"engine": "regions", "model": model and model.origin.model_id, "video": own.fixed_camera}
        settings |= {"diameter": own.size and round(own.size.length, 2)}
    return settings
