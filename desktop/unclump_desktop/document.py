"""The open project: its session, its file, and the work that goes on around it."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from typing import Any

from PySide6.QtCore import QObject, Signal

from unclump.errors import UnclumpError
from unclump.project.custody import Custody
from unclump.project.project import Project
from unclump_desktop.jobs import Failed, Job, Lane
from unclump_desktop.pipeline import Pipeline
from unclump_desktop.state.session import Session


@dataclass(frozen=True)
class Errand:
    """Work that the user has asked for."""

    name: str
    work: Callable[[Project, Job], Any]
    done: Callable[[Any], object]
    failed: Failed
    after: tuple[str, ...] = ()  # the lanes that it waits for


class Document(QObject):
    changed = Signal()

    def __init__(self, parent: QObject, project: Project | None = None, custody: Custody | None = None) -> None:
        super().__init__(parent)
        self.session, self.custody = Session(project or Project()), custody or Custody()
        self.pipeline = Pipeline(self, self.session, self.custody)
        self.lanes = self.pipeline.lanes | {name: Lane(self) for name in ("running", "filing", "tracing", "sketching")}
        self.errands: dict[str, deque[Errand]] = {"running": deque(), "filing": deque()}
        self._numbers, self._place = count(), self.session.place
        self._advancing = self._again = self.closed = False
        self.session.observers.append(self.advance)
        for lane in self.lanes.values():
            lane.finished.connect(self.advance)
        self.lanes["running"].progressed.connect(self.advance)

    @property
    def busy(self) -> bool:
        return any(self.errands.values()) or any(lane.job for lane in self.lanes.values())

    def advance(self) -> None:
        """Start what work is called for, and tell the views. A change that they make is taken up in turn."""
        self._again = True
        if self._advancing or self.closed:
            return
        self._advancing = True
        try:
            while self._again:
                self._again, place = False, self.session.place
                if place and (self._place is None or place.file != self._place.file):
                    self.pipeline.look_again(place.file)
                self._place = place
                self.pipeline.advance()
                for name, waiting in self.errands.items():
                    if (
                        waiting
                        and not self.lanes[name].job
                        and not any(self.lanes[own].job for own in waiting[0].after)
                    ):
                        self._start(name, waiting[0])
                self.changed.emit()
        finally:
            self._advancing = False

    def run(
        self,
        name: str,
        work: Callable[[Project, Job], Any],
        done: Callable[[Any], object],
        failed: Failed | None = None,
        taught: bool = True,
    ) -> None:
        """Work on all the images, which can be stopped. It waits for them and, if `taught`, for the last model."""
        self.pipeline.look_again()
        self.errands["running"].append(
            Errand(name, work, done, failed or self.session.warn, ("surveying", *["learning"] * taught))
        )
        self.session.set(notice=None)

    def file(self, name: str, work: Callable[[Project, Job], Any], done: Callable[[Any], object]) -> None:
        """Read or write files, after those that were asked for before."""
        self.errands["filing"].append(Errand(name, work, done, self.session.warn))
        self.advance()

    def stop(self) -> None:
        for name, waiting in self.errands.items():
            waiting.clear()
            self.lanes[name].drop()
        self.session.tell("Stopped. What was done so far is kept.")

    def close(self, discard: bool = False) -> None:
        """Raises UnclumpError, and stays open, if the last edits cannot be saved."""
        self.custody.close(None if discard else self.session.project)
        self.closed = True
        for lane in self.lanes.values():
            lane.close(wait=False)
            lane.setParent(self.parent())  # it outlives this, for as long as its cancelled work may
        self.deleteLater()

    def _start(self, lane: str, errand: Errand) -> None:
        project, trouble = self.session.project, "learning" in errand.after and self.session.troubles.get("learning")

        def work(job: Job) -> Any:
            if trouble:
                raise UnclumpError(f"It could not learn: {trouble}")
            job.progress(errand.name, 0.0)
            return errand.work(project, job)

        def then(receiver: Callable[[Any], object]) -> Callable[[Any], object]:
            def finish(value: Any) -> None:
                self.errands[lane].popleft()
                receiver(value)

            return finish

        self.lanes[lane].want(next(self._numbers), work, then(errand.done), then(errand.failed))
