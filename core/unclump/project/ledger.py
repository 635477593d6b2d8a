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
from unclump.io.packing import pack, unpack
from unclump.project.project import Project
from unclump.project.saving import RESULTS
from unclump.project.store import Store
from unclump.project.values import Place

if TYPE_CHECKING:
    from unclump.project.results import Finding, Outcome


class State(Enum):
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
        return self in (State.NOT_RUN, State.RUNNING, State.OUT_OF_DATE)


class Tally(msgspec.Struct):
    """What is kept in memory of an image's outcome."""

    key: str
    summary: dict[str, int | float | str | None]
    diameters: np.ndarray  # in pixels, of the objects in the size statistics
    doubt: float  # the share of its count that may be wrong

    @classmethod
    def of(cls, key: str, outcome: Outcome) -> Tally:
        measured = outcome.measured
        doubt = float(outcome.doubts().sum()) / max(len(outcome.found), 1) + bool(outcome.found.flag)
        return cls(key, measured.summary, measured.objects["diameter_px"][measured.sized].astype(np.float32), doubt)


class Entry(NamedTuple):
    """Only one that is done or checked has a tally, so that a count on show is never an old one."""

    place: Place
    state: State
    tally: Tally | None = None
    error: str = ""


class Ledger:
    """Any thread may use it. Findings stay in the store until they are needed. Failures are not stored."""

    def __init__(self, store: Store) -> None:
        self._store, self.version = store, 0
        self._keys: dict[str, str] = {}
        self._tallies: dict[str, Tally] = {}
        self._errors: dict[tuple[Place, str], str] = {}
        self._running: list[Place] = []
        with suppress(UnclumpError, ValueError, TypeError):  # they can be found again
            self._keys = {name: key.decode() for name, key in self._group("key")}
            self._tallies = {name: unpack(tally, Tally) for name, tally in self._group("tally")}

    def record(self, project: Project, place: Place, result: Finding | str) -> None:
        """What was found, or why nothing could be."""
        name, key = _name(project, place), project.search_key(place.file)
        if isinstance(result, str):
            self._errors[place, key] = result
        else:
            self._store.put({f"{RESULTS}found/{name}": pack((key, result)), f"{RESULTS}key/{name}": key.encode()})
            self._keys[name] = key
            self._errors.pop((place, key), None)
        self.version += 1

    def search(self, project: Project, place: Place, find: Callable[[], Finding], keep: bool = True) -> Finding:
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

    def finding(self, project: Project, place: Place, however_old: bool = False) -> Finding | None:
        from unclump.project.results import Finding

        name = _name(project, place)
        known = self._keys.get(name)
        try:
            content = self._store.get(f"{RESULTS}found/{name}")
            key, finding = unpack(content or b"", tuple[str, Finding])
        except (UnclumpError, ValueError, TypeError):
            if known and self._keys.get(name) is known:  # not one that a search has recorded meanwhile
                self._keys.pop(name, None)
                self.version += 1
            return None
        return finding if however_old or key == project.search_key(place.file) else None

    def state(self, project: Project, place: Place, key: str | None = None) -> Entry:
        """With no tally. `key` is the file's search key, if that is at hand."""
        key = key or project.search_key(place.file)
        if project.sheet(place).checked:
            return Entry(place, State.CHECKED)
        if error := project.about(place.file).error or self._errors.get((place, key)):
            return Entry(place, State.FAILED, error=error)
        stored = self._keys.get(_name(project, place))
        if stored != key and place in self._running:
            return Entry(place, State.RUNNING)
        if stored is None or not project.finder:
            return Entry(place, State.NOT_RUN)
        return Entry(place, State.DONE if stored == key else State.OUT_OF_DATE)

    def entries(self, project: Project, seconds: float = np.inf) -> list[Entry]:
        """Of every image. Tallies that are not worked out within so many `seconds` leave theirs running."""
        entries, deadline = [], time.monotonic() + seconds
        for file in project.listed:
            searching, counting = project.search_key(file), project.tally_key(file)
            for frame in range(project.frames(file)):
                entry = self.state(project, Place(file, frame), searching)
                if entry.state in (State.DONE, State.CHECKED):
                    key = searching * (entry.state is State.DONE) + counting + project.sheet(entry.place).review
                    entry = self._tallied(project, entry, key, deadline)
                entries.append(entry)
        return entries

    def _tallied(self, project: Project, entry: Entry, key: str, deadline: float) -> Entry:
        name = _name(project, entry.place)
        if (tally := self._tallies.get(name)) is None or tally.key != key:
            from unclump.project.results import outcome_of

            if time.monotonic() > deadline:
                return entry._replace(state=State.RUNNING)
            finding = self.finding(project, entry.place) if entry.state is State.DONE else None
            if finding is None and entry.state is State.DONE:
                return entry._replace(state=State.OUT_OF_DATE)
            try:
                tally = self._tallies[name] = Tally.of(key, outcome_of(project, entry.place, finding))
            except UnclumpError as error:
                return entry._replace(state=State.FAILED, error=str(error))
            self._store.put({f"{RESULTS}tally/{name}": pack(tally)})
        return entry._replace(tally=tally)

    def _group(self, kind: str) -> Iterator[tuple[str, bytes]]:
        prefix = f"{RESULTS}{kind}/"
        return ((name.removeprefix(prefix), content) for name, content in self._store.under(prefix).items())


def _name(project: Project, place: Place) -> str:
    return f"{project.settings.engine}/{place.file}/{place.frame}"
