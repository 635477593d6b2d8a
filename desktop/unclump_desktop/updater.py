"""Keeping all that follows from a project up to date, in the background.

After every change, each step says by a key what it wants, and its worker starts work only if that key is new. The
engines are imported within the work, so that the window never waits for them.
"""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QObject

from unclump.errors import UnclumpError
from unclump.pipeline.inputs import FileInfo
from unclump.project.file import ProjectFile
from unclump.project.images import ImageCache
from unclump.project.project import Project, ProjectModel
from unclump.project.results import RunState, review_frame
from unclump.project.values import FrameId
from unclump_desktop.jobs import Job, Worker
from unclump_desktop.state.overview import Overview
from unclump_desktop.state.pyramid import Pyramid
from unclump_desktop.state.session import Session, Stage, Step
lazy from unclump.engines.base import Detector
lazy from unclump.pipeline.frame import detect_frame
lazy from unclump.pipeline.review import ReviewedFrame
lazy from unclump.project import training
lazy from unclump.project.detectors import ProjectDetector

_SLICE = 0.25  # seconds of work on many files, after which what there is so far is shown
_PAUSE = 0.3  # seconds without another edit, before learning starts
_REST = 25  # times as long as an overview takes
_PATIENT = ("surveying", "summing", "saving")


class Updater(QObject):
    def __init__(self, parent: QObject, session: Session, project_file: ProjectFile) -> None:
        super().__init__(parent)
        self.session = session
        self.project_file = project_file
        self.results = project_file.results
        self.image_cache = ImageCache()
        names = (*_PATIENT, "loading", "learning", "searching", "reviewing", "explaining")
        self.workers = {name: Worker(self, name in _PATIENT) for name in names}
        self._training_images = ImageCache()  # of its own, so that a video on show is not wound back
        self._seen: dict[int, bytes] = {}  # the path at which each file has been surveyed
        self._all_seen: object = None
        self._surveys = self._sums = 0
        self._rested = 0.0  # when the next overview may start
        self._keys: dict[str, object] = {}
        self._errors: dict[str, UnclumpError] = {}
        self._detector: Detector | None = None

    def look_again(self, file: int | None = None) -> None:
        """Survey one file on the disk again, or all of them."""
        self._seen = {} if file is None else {n: path for n, path in self._seen.items() if n != file}
        self._surveys += 1

    def advance(self) -> None:
        project, frame_id = self.session.project, self.session.frame_id
        if not self.workers["surveying"].job and self._all_seen != (self._surveys, project.files):
            self._survey(project)
        self._learn(project)
        if frame_id and project.info(frame_id.file).sha256:
            self._load(project, frame_id)
            self._search(project, frame_id)
            self._review(project, frame_id)
            self._explain(project, frame_id)
        else:
            self._drop("loading", "searching", "reviewing", "explaining")
        self._sum_up(project)
        self._want("saving", (project, self.results.version), lambda _: self.project_file.save(project), lambda _: None)
        self.session.errors = dict(self._errors)

    def _survey(self, project: Project) -> None:
        """The file on show goes first, and by itself."""
        unseen = [number for number, file in project.files.items() if self._seen.get(number) != file.path]
        shown = self.session.frame_id and self.session.frame_id.file

        def work(job: Job) -> dict[int, FileInfo]:
            file_info, deadline = {}, time.monotonic() + _SLICE
            for file in [shown] if shown in unseen else unseen:
                job.progress("Reading the files", 1 - len(unseen) / len(project.files))
                file_info[file] = self.image_cache.survey(project, file, job.progress)
                if time.monotonic() > deadline:
                    break
            return file_info

        def done(file_info: dict[int, FileInfo]) -> None:
            now, self._surveys = self.session.project, self._surveys + 1
            same = {n: own for n, own in file_info.items() if n in now.files and now.path(n) == project.path(n)}
            self._seen |= {file: project.files[file].path for file in same}
            news = {file: own for file, own in same.items() if own != project.info(file)}
            if any(project.info(file).sha256 for file in news):
                self.results.forget_failures()
                self._drop(*(name for name in self._errors if name != "saving"))
            self.session.observe(news)

        if unseen:
            self._want("surveying", (self._surveys, project.files), work, done)
        else:
            self._all_seen = self._surveys, project.files

    def _load(self, project: Project, frame_id: FrameId) -> None:
        whole = project.displayed
        key = frame_id, project.info(frame_id.file).sha256, whole.default_reading, whole.settings.keep_data_bar

        def work(job: Job) -> Pyramid:
            return Pyramid.of(frame_id, self.image_cache.image(whole, frame_id, job.progress), job.progress)

        self._want("loading", key, work, lambda pyramid: self.session.set(pyramid=pyramid))

    def _learn(self, project: Project) -> None:
        needed = (
            project.listed if project.settings.fixed_camera else [frame_id.file for frame_id in project.training_frames]
        )
        if not project.needs_training or not all(map(project.file_info.get, needed)):
            return self._drop("learning")

        def work(job: Job) -> ProjectModel:
            hand_out = partial(job.send, self.session.adopt)
            return training.learn(project, self._training_images, job.progress, hand_out)

        self._want("learning", project.training_key, work, self.session.adopt, _PAUSE)

    def _search(self, project: Project, frame_id: FrameId) -> None:
        if not (project.detector_key and self.results.status(project, frame_id).state.waits):
            return self._drop("searching")

        def work(job: Job) -> None:
            image = self.image_cache.image(project, frame_id, job.progress)
            slot, rules = self.results.slot(project, frame_id), project.rules(frame_id.file)
            detect_frame(self._detector_of(project), image, slot, job.progress, rules)

        def failed(error: UnclumpError) -> None:
            text = str(error).replace(str(project.path(frame_id.file)), "this file")
            self.results.record_failure(project, frame_id, error.reworded(text))

        self.workers["searching"].want((frame_id, project.search_key(frame_id.file)), work, lambda _: None, failed)

    def _detector_of(self, project: Project) -> Detector:
        """A detector takes time to prepare, so the last is kept for as long as it is the project's."""
        new, last = ProjectDetector(project), self._detector
        self._detector = detector = last if last and last.fingerprint == new.fingerprint else new
        return detector

    def _review(self, project: Project, frame_id: FrameId) -> None:
        """While a search runs, the one before it stays on show. Values are measured only for the table."""
        annotations = project.annotations(frame_id)
        state = self.results.status(project, frame_id).state
        file_info = project.info(frame_id.file)
        fresh = state in (RunState.DONE, RunState.CHECKED)
        measured = fresh and self.session.step is Step.RESULTS and not file_info.error

        def work(job: Job) -> ReviewedFrame | None:
            if not (annotations.checked or (project.detector_key and state is not RunState.FAILED)):
                return None
            detected = None if annotations.checked else self.results.detections(project, frame_id, however_old=True)
            image = self.image_cache.image(project, frame_id) if measured else None
            return review_frame(project, frame_id, detected, image) if detected or annotations.checked else None

        searched = project.settings.teaching, bool(project.detector_key), fresh and project.search_key(frame_id.file)
        key = (
            frame_id,
            searched,
            state is RunState.FAILED,
            project.statistics_key(frame_id.file),
            project.review_key(frame_id),
            measured,
        )

        def failed(error: UnclumpError) -> None:
            self.look_again(frame_id.file)
            self.session.show(None, False)

        self.workers["reviewing"].want(key, work, lambda result: self.session.show(result, fresh), failed)

    def _explain(self, project: Project, frame_id: FrameId) -> None:
        if self.session.stage in (Stage.RESULT, Stage.CENTRES) or not project.detector_key:
            return self._drop("explaining")

        def work(job: Job) -> Any:
            return self._detector_of(project).stages(self.image_cache.image(project, frame_id), job.progress)

        self._want(
            "explaining", (frame_id, project.search_key(frame_id.file)), work, lambda e: self.session.set(explained=e)
        )

    def _sum_up(self, project: Project) -> None:
        """The more images there are, the longer it rests between overviews, so that they never slow the rest."""
        detailed = self.session.step is Step.RESULTS

        def work(job: Job) -> tuple[Overview, bool, float]:
            statuses, gathered = self.results.statuses(project, _SLICE), time.monotonic()
            unfinished = gathered - job.started > _SLICE and any(
                status.state is RunState.RUNNING for status in statuses
            )
            spent = time.thread_time()
            return Overview.of(project, statuses, detailed), unfinished, time.thread_time() - spent

        def done(result: tuple[Overview, bool, float]) -> None:
            overview, unfinished, seconds = result
            self._sums, self._rested = self._sums + unfinished, time.monotonic() + _REST * seconds
            self.session.set(overview=overview)

        if not ((job := self.workers["summing"].job) and job.started):
            rest = max(self._rested - time.monotonic(), 0) * (detailed == bool(self.session.overview.table))
            self._want("summing", (project, self.results.version, detailed, self._sums), work, done, rest)

    def _want(
        self, name: str, key: object, work: Callable[[Job], Any], done: Callable[[Any], object], delay: float = 0.0
    ) -> None:
        """A failure stands as a trouble until something else is wanted or, if it is a save's, until one works."""

        def succeeded(result: Any) -> None:
            self._errors.pop(name, None)
            done(result)

        def failed(error: UnclumpError) -> None:
            self._errors[name] = error

        if self._keys.get(name) != key and name != "saving":
            self._errors.pop(name, None)
        self._keys[name] = key
        self.workers[name].want(key, work, succeeded, failed, delay)

    def _drop(self, *names: str) -> None:
        for name in names:
            self.workers[name].drop()
            self._errors.pop(name, None)
