"""Searching all of a project's images, and writing its results."""

from __future__ import annotations

from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from unclump.errors import UnclumpError
from unclump.images.image import Image
from unclump.measuring.report import Measurements
from unclump.pipeline.batch import Row, run_plan
from unclump.pipeline.batch.job import Job, Task
from unclump.pipeline.batch.plan import Options, Plan
from unclump.pipeline.batch.workers import local_workers
from unclump.progress import Progress, each, part, silent
from unclump.project.database import ProjectDatabase
from unclump.project.detectors import DetectorCache
from unclump.project.images import ImageCache
from unclump.project.ledger import ProjectResults
from unclump.project.project import Project
from unclump.project.results import FrameDetections, outcome_of
from unclump.project.saving import load
from unclump.project.training import learn
from unclump.project.values import FrameId, key_of


@dataclass(frozen=True, eq=False, kw_only=True)
class _ProjectJob(Job):
    """A batch's job that takes each image's finding from the ledger if it can, and lays the corrections over it."""

    project: Project
    numbers: dict[str, int]  # of the files, by their names
    ledger: ProjectResults
    image_cache: ImageCache
    searcher: DetectorCache
    keeps: bool  # what it finds goes into the ledger

    @classmethod
    def of(cls, project: Project, ledger: ProjectResults, keeps: bool, **options: Any) -> _ProjectJob:
        numbers = {name: file for file, name in project.names().items()}
        own = {"ledger": ledger, "image_cache": ImageCache(), "searcher": DetectorCache(), "keeps": keeps}
        return cls(0.0, default_reading=project.default_reading, project=project, numbers=numbers, **own, **options)  # type: ignore[arg-type]

    def measured(self, task: Task, progress: Progress) -> tuple[Image, Measurements]:
        place = FrameId(self.numbers[task.name], task.frame)
        image = self.image_cache.image(self.project, place, progress)
        finding = None if self.project.sheet(place).checked else self._finding(place, image, progress)
        return image, outcome_of(self.project, place, finding, image).measured

    def find(self, task: Task, progress: Progress) -> str:
        """Only search the image. It gives the error, if there is one."""

        def look() -> str:
            place = FrameId(self.numbers[task.name], task.frame)
            self._finding(place, self.image_cache.image(self.project, place, progress), progress)
            return ""

        return self._guarded(task, look, str)

    def _finding(self, place: FrameId, image: Image, progress: Progress) -> FrameDetections:
        def find() -> FrameDetections:
            return self.searcher.search(self.project, place, image, progress)[0]

        return self.ledger.finding(self.project, place) or self.ledger.search(self.project, place, find, self.keeps)


def search_all(project: Project, ledger: ProjectResults, progress: Progress = silent) -> None:
    """Bring the ledger up to date, on all cores. An image that fails does not stop the others."""
    job, names = _ProjectJob.of(project, ledger, True), project.names()
    waiting = [p for p in project.places() if ledger.state(project, p).state.waits]
    tasks = (Task(names[place.file], project.path(place.file), frame=place.frame) for place in waiting)
    largest, done = max((facts.size[0] * facts.size[1] for facts in project.facts.values()), default=0), 0

    def tick() -> None:
        progress(f"{done:,} of {len(waiting):,} done", done / max(len(waiting), 1))

    with local_workers(job) as workers:
        for task, error in workers.each(_ProjectJob.find, tasks, str, tick, largest):  # type: ignore[arg-type]
            done += 1
            if error:
                ledger.record(project, FrameId(job.numbers[task.name], task.frame), error)


def export(project: Project, ledger: ProjectResults, out: str | Path, keeps: bool = True, **options: Any) -> list[Row]:
    """Write a folder of results, as a batch does. The `options` are `overlays`, `exports`, `overwrite`, `progress`."""
    if not project.listed:
        raise UnclumpError("the project has no images")
    if not (project.finder or all(project.sheet(place).checked for place in project.places())):
        raise UnclumpError("the project has not been taught yet; give it a size, dots or an outline in the window")
    own, settings = project.settings, dict[str, Any]()
    reading = replace(project.default_reading, keep_data_bar=own.keep_data_bar)
    chosen = Options(reading, replace(project.rules(project.listed[0]), include=None, exclude=()), **options)
    if project.templates:
        settings |= {"template": key_of(project.templates), "scale": own.scale, "angle": own.angle}
        settings |= {"mirror": own.mirror, "min_score": own.min_score}
    if own.engine == "dots":
        settings |= {"model": project.in_use and project.in_use.origin.fingerprint, "video": own.fixed_camera}
        settings |= {"diameter": own.size and round(own.size.length, 2)}
    settings |= {"engine": "regions" if own.engine == "dots" else "contours", "project": True, "seed": 0}
    reviews: dict[int, list[object]] = {file: [] for file in project.files}
    for place, sheet in sorted(project.sheets.items()):
        reviews[place.file] += [(place.frame, sheet.review)] * bool(sheet.fixes or sheet.checked)
    job = _ProjectJob.of(project, ledger, keeps, overlays=chosen.overlays)
    keys = {name: key_of(project.search_key(n), project.tally_key(n), reviews[n]) for name, n in job.numbers.items()}
    files = {name: project.path(file) for name, file in job.numbers.items()}
    return run_plan(files, out, Plan(job, "Writing the results", settings, "", [], keys), chosen)


def run_project(path: str | Path, out: str | Path, *, progress: Progress = silent, **options: Any) -> list[Row]:
    """Write the results of a project that the window saved, with its areas, corrections and checked images.

    The project's file is left as it is. The `options` are `overlays`, `exports` and `overwrite`.
    """
    with closing(ProjectDatabase(Path(path))) as database:
        project, image_cache = load(database), ImageCache()
        files = each(list(project.files), "Opening", part(progress, "Opening", 0, 0))
        project = replace(project, facts={n: image_cache.survey(project.path(n), project.about(n)) for n in files})
        if project.settings.engine == "dots" and project.must_learn:
            project = replace(project, learned=learn(project, image_cache, progress))
        return export(project, ProjectResults(database), out, keeps=False, progress=progress, **options)
