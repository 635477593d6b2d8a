"""A project's cached results: what was found in each frame, and the state and the counts that follow."""

import time
from collections.abc import Callable
from contextlib import suppress
from enum import Enum
from typing import NamedTuple

import msgspec
import numpy as np

from unclump.data.frame import FrameDetections
from unclump.errors import UnclumpError
from unclump.images.image import Image
from unclump.io.stored.frame import StoredFrame, restored_frame
from unclump.pipeline.cache import CacheSlot, ResultCache
from unclump.project.database import ProjectDatabase
from unclump.project.project import Project
from unclump.project.saving import RESULTS
from unclump.project.values import FrameId
lazy from unclump.pipeline.review import ReviewedFrame, reviewed

_FOUND, _KEYS, _STATISTICS = f"{RESULTS}found/", f"{RESULTS}key/", f"{RESULTS}tally/"


class RunState(Enum):
    NOT_RUN = "not run"
    RUNNING = "running"
    DONE = "done"
    OUT_OF_DATE = "out of date"
    FAILED = "failed"
    CHECKED = "checked"

    __hash__ = object.__hash__  # an Enum's own is slow, and there may be a million entries

    @property
    def waits(self) -> bool:
        """Whether the frame waits for a search."""
        return self in (RunState.NOT_RUN, RunState.RUNNING, RunState.OUT_OF_DATE)


class FrameStatistics(msgspec.Struct):
    """What is kept in memory of a frame's final result."""

    summary: dict[str, int | float | str | None]
    diameters: np.ndarray  # in pixels, of the objects in the size statistics
    doubt: float  # the share of its count that may be wrong

    @classmethod
    def of(cls, frame: ReviewedFrame) -> FrameStatistics:
        measured = frame.measured
        doubt = float(frame.doubts().sum()) / max(len(frame.found), 1) + bool(frame.found.flag)
        return cls(measured.summary, measured.objects["diameter_px"][measured.sized].astype(np.float32), doubt)


class FrameStatus(NamedTuple):
    """A frame's state. Only one that is done or checked has statistics, so that no old count is ever on show."""

    frame_id: FrameId
    state: RunState
    statistics: FrameStatistics | None = None
    error: UnclumpError | None = None


class ProjectResults(ResultCache):
    """The cache in a project's file. Its keys are in memory, so a state is known at once. Failures are not stored."""

    def __init__(self, database: ProjectDatabase, read_only: bool = False) -> None:
        super().__init__(database)
        self._read_only, self.version = read_only, 0  # which rises with every change of a state
        self._keys: dict[str, str] = {}
        self._statistics: dict[str, tuple[str, FrameStatistics]] = {}
        self._errors: dict[tuple[FrameId, str], UnclumpError] = {}
        self._running: list[str] = []
        with suppress(UnclumpError, ValueError):  # they can be found again
            self._keys = {name.replace(_KEYS, _FOUND): key.decode() for name, key in database.under(_KEYS).items()}

    def slot(self, project: Project, frame_id: FrameId) -> CacheSlot:
        return CacheSlot(self, _FOUND + _name(project, frame_id), project.search_key(frame_id.file))

    def get_or_compute[T](self, name: str, key: str, form: type[T], compute: Callable[[], T]) -> T:
        """A frame's detections. It shows as running meanwhile."""
        if self._read_only:
            return self.get(name, key, form) or compute()
        self._running.append(name)
        self.version += 1
        try:
            value = super().get_or_compute(name, key, form, compute)
            if self._keys.get(name) != key:
                self._store.put({name.replace(_FOUND, _KEYS): key.encode()})
            self._keys[name] = key
            return value
        finally:
            self._running.remove(name)
            self.version += 1

    def record_failure(self, project: Project, frame_id: FrameId, error: UnclumpError) -> None:
        self._errors[frame_id, project.search_key(frame_id.file)] = error
        self.version += 1

    def forget_failures(self) -> None:
        self._errors, self.version = {}, self.version + 1

    def detections(self, project: Project, frame_id: FrameId, however_old: bool = False) -> FrameDetections | None:
        slot = self.slot(project, frame_id)
        known = self._keys.get(slot.name)
        if entry := self.entry(slot.name, StoredFrame):
            return (
                restored_frame(entry[1], project.path(frame_id.file).name)
                if however_old or entry[0] == slot.key
                else None
            )
        if known and self._keys.get(slot.name) is known:  # it is damaged, and no search has replaced it meanwhile
            self._keys.pop(slot.name, None)
            self.version += 1
        return None

    def status(self, project: Project, frame_id: FrameId, key: str | None = None) -> FrameStatus:
        """A frame's state, without its statistics. `key` is the file's search key, if that is at hand."""
        key, name = key or project.search_key(frame_id.file), _FOUND + _name(project, frame_id)
        if project.annotations(frame_id).checked:
            return FrameStatus(frame_id, RunState.CHECKED)
        if unreadable := project.info(frame_id.file).error:
            return FrameStatus(frame_id, RunState.FAILED, error=UnclumpError(unreadable))
        if (stored := self._keys.get(name)) != key and (error := self._errors.get((frame_id, key))):
            return FrameStatus(frame_id, RunState.FAILED, error=error)
        if stored != key and name in self._running:
            return FrameStatus(frame_id, RunState.RUNNING)
        if stored is None or not project.detector_key:
            return FrameStatus(frame_id, RunState.NOT_RUN)
        return FrameStatus(frame_id, RunState.DONE if stored == key else RunState.OUT_OF_DATE)

    def statuses(self, project: Project, seconds: float = np.inf) -> list[FrameStatus]:
        """Every frame's status. One whose statistics are not worked out within so many `seconds` is left running."""
        statuses, deadline = [], time.monotonic() + seconds
        for file in project.listed:
            searching, counting = project.search_key(file), project.statistics_key(file)
            for frame in range(project.frames(file)):
                status = self.status(project, FrameId(file, frame), searching)
                if status.state in (RunState.DONE, RunState.CHECKED):
                    key = searching * (status.state is RunState.DONE) + counting + project.review_key(status.frame_id)
                    status = self._with_statistics(project, status, key, deadline)
                statuses.append(status)
        return statuses

    def _with_statistics(self, project: Project, status: FrameStatus, key: str, deadline: float) -> FrameStatus:
        name = _STATISTICS + _name(project, status.frame_id)
        entry = self._statistics.get(name) or self.entry(name, FrameStatistics)
        if entry is None or entry[0] != key:
            if time.monotonic() > deadline:
                return status._replace(state=RunState.RUNNING)
            detected = self.detections(project, status.frame_id) if status.state is RunState.DONE else None
            if detected is None and status.state is RunState.DONE:
                return status._replace(state=RunState.OUT_OF_DATE)
            try:
                entry = key, FrameStatistics.of(review_frame(project, status.frame_id, detected))
            except UnclumpError as error:
                return status._replace(state=RunState.FAILED, error=error)
            self.put(name, *entry)
        self._statistics[name] = entry
        return status._replace(statistics=entry[1])


def review_frame(
    project: Project, frame_id: FrameId, detected: FrameDetections | None, image: Image | None = None
) -> ReviewedFrame:
    """A frame's final result, by the project's rules and corrections."""
    return reviewed(detected, project.rules(frame_id.file), project.review(frame_id), image)


def _name(project: Project, frame_id: FrameId) -> str:
    return f"{project.settings.teaching}/{frame_id.file}/{frame_id.frame}"
