"""Keeping all that follows from a project up to date, in the background.

After every change, each step says by a key what it wants, and its lane starts work only if that key is new. The
engines are imported within the work, so that the window never waits for them.
"""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject

import unclump.project
from unclump.errors import UnclumpError
from unclump.project.file import ProjectFile
from unclump.project.images import ImageCache
from unclump.project.ledger import RunState
from unclump.project.project import Project, ProjectModel
from unclump.project.values import FileInfo, FrameId
from unclump_desktop.jobs import Job, Worker
from unclump_desktop.state.overview import Overview
from unclump_desktop.state.pyramid import Pyramid
from unclump_desktop.state.session import Explained, Session, Stage, Step

if TYPE_CHECKING:
    from unclump.project.detectors import DetectorCache
    from unclump.project.results import ReviewedFrame

_SLICE = 0.25  # seconds of work on many files, after which what there is so far is shown
_PAUSE = 0.3  # seconds without another edit, before learning starts
_REST = 25  # times as long as an overview takes
_PATIENT = ("surveying", "summing", "saving")


class Updater(QObject):
    def __init__(self, parent: QObject, session: Session, project_file: ProjectFile) -> None:
        super().__init__(parent)
        self.session, self.project_file, self.ledger, self.image_cache = (
            session,
            project_file,
            project_file.ledger,
            ImageCache(),
        )
        names = (*_PATIENT, "loading", "learning", "searching", "reviewing", "explaining")
        self.workers = {name: Worker(self, name in _PATIENT) for name in names}
        self._lessons = ImageCache()  # of its own, so that a video on show is not wound back
        self._seen: dict[int, bytes] = {}  # the path at which each file has been surveyed
        self._all_seen: object = None
        self._surveys = self._sums = 0
        self._rested = 0.0  # when the next overview may start
        self._keys: dict[str, object] = {}
        self._troubles: dict[str, str] = {}

    @cached_property
    def finder(self) -> DetectorCache:
        return unclump.project.detectors.DetectorCache()

    def look_again(self, file: int | None = None) -> None:
        """At one file on the disk, or at all."""
        self._seen = {} if file is None else {n: path for n, path in self._seen.items() if n != file}
        self._surveys += 1

    def advance(self) -> None:
        project, place = self.session.project, self.session.place
        if not self.workers["surveying"].job and self._all_seen != (self._surveys, project.files):
            self._survey(project)
        self._learn(project)
        if place and project.about(place.file).sha256:
            self._load(project, place)
            self._search(project, place)
            self._review(project, place)
            self._explain(project, place)
        else:
            self._drop("loading", "searching", "reviewing", "explaining")
        self._sum_up(project)
        self._want("saving", (project, self.ledger.version), lambda _: self.project_file.save(project), lambda _: None)
        self.session.troubles = dict(self._troubles)

    def _survey(self, project: Project) -> None:
        """The file on show goes first, and by itself."""
        unseen = [number for number, file in project.files.items() if self._seen.get(number) != file.path]
        shown = self.session.place and self.session.place.file

        def work(job: Job) -> dict[int, FileInfo]:
            facts, deadline = {}, time.monotonic() + _SLICE
            for file in [shown] if shown in unseen else unseen:
                job.progress("Reading the files", 1 - len(unseen) / len(project.files))
                facts[file] = self.image_cache.survey(project.path(file), project.about(file), job.progress)
                if time.monotonic() > deadline:
                    break
            return facts

        def done(facts: dict[int, FileInfo]) -> None:
            now, self._surveys = self.session.project, self._surveys + 1
            same = {n: own for n, own in facts.items() if n in now.files and now.path(n) == project.path(n)}
            self._seen |= {file: project.files[file].path for file in same}
            news = {file: own for file, own in same.items() if own != project.about(file)}
            if any(project.about(file).sha256 for file in news):
                self.ledger.forget_failures()
                self._drop(*(name for name in self._troubles if name != "saving"))
            self.session.observe(news)

        if unseen:
            self._want("surveying", (self._surveys, project.files), work, done)
        else:
            self._all_seen = self._surveys, project.files

    def _load(self, project: Project, place: FrameId) -> None:
        whole = project.unread
        key = place, project.about(place.file).sha256, whole.default_reading, whole.settings.keep_data_bar

        def work(job: Job) -> Pyramid:
            return Pyramid.of(place, self.image_cache.image(whole, place, job.progress), job.progress)

        self._want("loading", key, work, lambda pyramid: self.session.set(pyramid=pyramid))

    def _learn(self, project: Project) -> None:
        needed = project.listed if project.settings.fixed_camera else [place.file for place in project.teachers]
        if not (self.session.by_dots and project.must_learn) or not all(map(project.facts.get, needed)):
            return self._drop("learning")

        def work(job: Job) -> ProjectModel:
            hand_out = partial(job.send, self.session.adopt)
            return unclump.project.training.learn(project, self._lessons, job.progress, hand_out)

        self._want("learning", project.lessons, work, self.session.adopt, _PAUSE)

    def _search(self, project: Project, place: FrameId) -> None:
        if not (project.finder and self.ledger.state(project, place).state.waits):
            return self._drop("searching")

        def work(job: Job) -> None:
            image = self.image_cache.image(project, place, job.progress)
            self.ledger.search(project, place, lambda: self.finder.search(project, place, image, job.progress)[0])

        def failed(error: UnclumpError) -> None:
            self.ledger.record(project, place, str(error).replace(str(project.path(place.file)), "this file"))

        self.workers["searching"].want((place, project.search_key(place.file)), work, lambda _: None, failed)

    def _review(self, project: Project, place: FrameId) -> None:
        """While a search runs, the one before it stays on show. Values are measured only for the table."""
        sheet, state, facts = project.sheet(place), self.ledger.state(project, place).state, project.about(place.file)
        fresh = state in (RunState.DONE, RunState.CHECKED)
        measured = fresh and self.session.step is Step.RESULTS and not facts.error

        def work(job: Job) -> ReviewedFrame | None:
            if not (sheet.checked or (project.finder and state is not RunState.FAILED)):
                return None
            finding = None if sheet.checked else self.ledger.finding(project, place, however_old=True)
            image = self.image_cache.image(project, place) if measured else None
            return (
                unclump.project.results.outcome_of(project, place, finding, image) if finding or sheet.checked else None
            )

        searched = project.settings.engine, bool(project.finder), fresh and project.search_key(place.file)
        key = place, searched, state is RunState.FAILED, project.tally_key(place.file), sheet.review, measured

        def failed(error: UnclumpError) -> None:
            self.look_again(place.file)
            self.session.show(None, False)

        self.workers["reviewing"].want(key, work, lambda outcome: self.session.show(outcome, fresh), failed)

    def _explain(self, project: Project, place: FrameId) -> None:
        if self.session.stage in (Stage.RESULT, Stage.CENTRES) or not project.finder:
            return self._drop("explaining")

        def work(job: Job) -> Explained:
            image = self.image_cache.image(project, place)
            if project.settings.engine == "dots":
                return Explained(self.finder.regions(project, place, image, job.progress))
            finding, stages = self.finder.search(project, place, image, job.progress, explain=True)
            return Explained(None, stages, finding.found)

        self._want("explaining", (place, project.search_key(place.file)), work, lambda e: self.session.set(explained=e))

    def _sum_up(self, project: Project) -> None:
        """The more images there are, the longer it rests between overviews, so that they never slow the rest."""
        detailed = self.session.step is Step.RESULTS

        def work(job: Job) -> tuple[Overview, bool, float]:
            entries, tallied = self.ledger.entries(project, _SLICE), time.monotonic()
            unfinished = tallied - job.started > _SLICE and any(entry.state is RunState.RUNNING for entry in entries)
            spent = time.thread_time()
            return Overview.of(project, entries, detailed), unfinished, time.thread_time() - spent

        def done(result: tuple[Overview, bool, float]) -> None:
            self._sums, self._rested = self._sums + result[1], time.monotonic() + _REST * result[2]
            self.session.set(overview=result[0])

        if not ((job := self.workers["summing"].job) and job.started):
            rest = max(self._rested - time.monotonic(), 0) * (detailed == bool(self.session.overview.table))
            self._want("summing", (project, self.ledger.version, detailed, self._sums), work, done, rest)

    def _want(
        self, name: str, key: object, work: Callable[[Job], Any], done: Callable[[Any], object], delay: float = 0.0
    ) -> None:
        """A failure stands as a trouble until something else is wanted or, if it is a save's, until one works."""

        def succeeded(result: Any) -> None:
            self._troubles.pop(name, None)
            done(result)

        def failed(error: UnclumpError) -> None:
            self._troubles[name] = str(error)

        if self._keys.get(name) != key and name != "saving":
            self._troubles.pop(name, None)
        self._keys[name] = key
        self.workers[name].want(key, work, succeeded, failed, delay)

    def _drop(self, *names: str) -> None:
        for name in names:
            self.workers[name].drop()
            self._troubles.pop(name, None)
