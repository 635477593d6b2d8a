"""The results so far: what each engine found in each image, and the state and the counts that follow."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import Enum
from typing import TYPE_CHECKING, NamedTuple

import msgspec
import numpy as np

from unclump.errors import UnclumpError
from unclump.io.stored.packing import pack, unpack
from unclump.project.database import ProjectDatabase
from unclump.project.project import Project
from unclump.project.saving import RESULTS
from unclump.project.values import FrameId

if TYPE_CHECKING:
    from unclump.project.results import FrameDetections, ReviewedFrame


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
        """For a search."""
        return self in (RunState.NOT_RUN, RunState.RUNNING, RunState.OUT_OF_DATE)


class FrameStatistics(msgspec.Struct):
    """What is kept in memory of an image's outcome."""

    key: str
    summary: dict[str, int | float | str | None]
    diameters: np.ndarray  # in pixels, of the objects in the size statistics
    doubt: float  # the share of its count that may be wrong

    @classmethod
    def of(cls, key: str, outcome: ReviewedFrame) -> FrameStatistics:
        measured = outcome.measured
        doubt = float(outcome.doubts().sum()) / max(len(outcome.found), 1) + bool(outcome.found.flag)
        return cls(key, measured.summary, measured.objects["diameter_px"][measured.sized].astype(np.float32), doubt)


class FrameStatus(NamedTuple):
    """Only one that is done or checked has a tally, so that a count on show is never an old one."""

    place: FrameId
    state: RunState
    tally: FrameStatistics | None = None
    error: str = ""


class ProjectResults:
    """Any thread may use it. Findings stay in the store until they are needed. Failures are not stored."""

    def __init__(self, database: ProjectDatabase) -> None:
        self._database, self.version = database, 0
        self._keys: dict[str, str] = {}
        self._tallies: dict[str, FrameStatistics] = {}
        self._errors: dict[tuple[FrameId, str], str] = {}
        self._running: list[FrameId] = []
        with suppress(UnclumpError, ValueError, TypeError):  # they can be found again
            self._keys = {name: key.decode() for name, key in self._group("key")}
            self._tallies = {name: unpack(tally, FrameStatistics) for name, tally in self._group("tally")}

    def record(self, project: Project, place: FrameId, result: FrameDetections | str) -> None:
        """What was found, or why nothing could be."""
        name, key = _name(project, place), project.search_key(place.file)
        if isinstance(result, str):
            self._errors[place, key] = result
        else:
            self._database.put({f"{RESULTS}found/{name}": pack((key, result)), f"{RESULTS}key/{name}": key.encode()})
            self._keys[name] = key
            self._errors.pop((place, key), None)
        self.version += 1

    def search(
        self, project: Project, place: FrameId, find: Callable[[], FrameDetections], keep: bool = True
    ) -> FrameDetections:
        """The image shows as running meanwhile."""
        self._running.append(place)
        self.version += 1
        try:
            finding = find()
            if keep:
                self.record(project, place, finding)
            return finding
        finally:
            self._running.remove(place)
            self.version += 1

    def forget_failures(self) -> None:
        self._errors, self.version = {}, self.version + 1

    def finding(self, project: Project, place: FrameId, however_old: bool = False) -> FrameDetections | None:
        from unclump.project.results import FrameDetections

        name = _name(project, place)
        known = self._keys.get(name)
        try:
            content = self._database.get(f"{RESULTS}found/{name}")
            key, finding = unpack(content or b"", tuple[str, FrameDetections])
        except (UnclumpError, ValueError, TypeError):
            if known and self._keys.get(name) is known:  # not one that a search has recorded meanwhile
                self._keys.pop(name, None)
                self.version += 1
            return None
        return finding if however_old or key == project.search_key(place.file) else None

    def state(self, project: Project, place: FrameId, key: str | None = None) -> FrameStatus:
        """With no tally. `key` is the file's search key, if that is at hand."""
        key = key or project.search_key(place.file)
        if project.sheet(place).checked:
            return FrameStatus(place, RunState.CHECKED)
        if error := project.about(place.file).error or self._errors.get((place, key)):
            return FrameStatus(place, RunState.FAILED, error=error)
        stored = self._keys.get(_name(project, place))
        if stored != key and place in self._running:
            return FrameStatus(place, RunState.RUNNING)
        if stored is None or not project.finder:
            return FrameStatus(place, RunState.NOT_RUN)
        return FrameStatus(place, RunState.DONE if stored == key else RunState.OUT_OF_DATE)

    def entries(self, project: Project, seconds: float = np.inf) -> list[FrameStatus]:
        """Of every image. Tallies that are not worked out within so many `seconds` leave theirs running."""
        entries, deadline = [], time.monotonic() + seconds
        for file in project.listed:
            searching, counting = project.search_key(file), project.tally_key(file)
            for frame in range(project.frames(file)):
                entry = self.state(project, FrameId(file, frame), searching)
                if entry.state in (RunState.DONE, RunState.CHECKED):
                    key = searching * (entry.state is RunState.DONE) + counting + project.sheet(entry.place).review
                    entry = self._tallied(project, entry, key, deadline)
                entries.append(entry)
        return entries

    def _tallied(self, project: Project, entry: FrameStatus, key: str, deadline: float) -> FrameStatus:
        name = _name(project, entry.place)
        if (tally := self._tallies.get(name)) is None or tally.key != key:
            from unclump.project.results import outcome_of

            if time.monotonic() > deadline:
                return entry._replace(state=RunState.RUNNING)
            finding = self.finding(project, entry.place) if entry.state is RunState.DONE else None
            if finding is None and entry.state is RunState.DONE:
                return entry._replace(state=RunState.OUT_OF_DATE)
            try:
                tally = self._tallies[name] = FrameStatistics.of(key, outcome_of(project, entry.place, finding))
            except UnclumpError as error:
                return entry._replace(state=RunState.FAILED, error=str(error))
            self._database.put({f"{RESULTS}tally/{name}": pack(tally)})
        return entry._replace(tally=tally)

    def _group(self, kind: str) -> Iterator[tuple[str, bytes]]:
        prefix = f"{RESULTS}{kind}/"
        return ((name.removeprefix(prefix), content) for name, content in self._database.under(prefix).items())


def _name(project: Project, place: FrameId) -> str:
    return f"{project.settings.engine}/{place.file}/{place.frame}"
