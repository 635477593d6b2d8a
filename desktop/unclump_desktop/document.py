"""The open project: its session, its file, and the work that goes on around it."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from typing import Any

from PySide6.QtCore import QObject, Signal

from unclump.project.file import ProjectFile
from unclump.project.project import Project
from unclump_desktop.jobs import Failed, Job, Worker
from unclump_desktop.state.session import Session
from unclump_desktop.updater import Updater


@dataclass(frozen=True)
class UserTask:
    """Work that the user has asked for."""

    name: str
    work: Callable[[Project, Job], Any]
    done: Callable[[Any], object]
    failed: Failed
    after: tuple[str, ...] = ()  # the workers that it waits for


class Document(QObject):
    changed = Signal()

    def __init__(
        self, parent: QObject, project: Project | None = None, project_file: ProjectFile | None = None
    ) -> None:
        super().__init__(parent)
        self.session, self.project_file = Session(project or Project()), project_file or ProjectFile()
        self.updater = Updater(self, self.session, self.project_file)
        self.workers = self.updater.workers | {
            name: Worker(self) for name in ("running", "filing", "tracing", "sketching")
        }
        self.user_tasks: dict[str, deque[UserTask]] = {"running": deque(), "filing": deque()}
        self._numbers, self._frame_id = count(), self.session.frame_id
        self._advancing = self._again = self.closed = False
        self.session.observers.append(self.advance)
        for worker in self.workers.values():
            worker.finished.connect(self.advance)
        self.workers["running"].progressed.connect(self.advance)

    @property
    def busy(self) -> bool:
        return any(self.user_tasks.values()) or any(worker.job for worker in self.workers.values())

    def advance(self) -> None:
        """Start what work is called for, and tell the views. A change that they make is taken up in turn."""
        self._again = True
        if self._advancing or self.closed:
            return
        self._advancing = True
        try:
            while self._again:
                self._again, frame_id = False, self.session.frame_id
                if frame_id and (self._frame_id is None or frame_id.file != self._frame_id.file):
                    self.updater.look_again(frame_id.file)
                self._frame_id = frame_id
                self.updater.advance()
                for name, waiting in self.user_tasks.items():
                    if (
                        waiting
                        and not self.workers[name].job
                        and not any(self.workers[own].job for own in waiting[0].after)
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
        self.updater.look_again()
        self.user_tasks["running"].append(
            UserTask(name, work, done, failed or self.session.warn, ("surveying", *["learning"] * taught))
        )
        self.session.set(notice=None)

    def file(self, name: str, work: Callable[[Project, Job], Any], done: Callable[[Any], object]) -> None:
        """Read or write files, after those that were asked for before."""
        self.user_tasks["filing"].append(UserTask(name, work, done, self.session.warn))
        self.advance()

    def stop(self) -> None:
        for name, waiting in self.user_tasks.items():
            waiting.clear()
            self.workers[name].drop()
        self.session.tell("Stopped. What was done so far is kept.")

    def close(self, discard: bool = False) -> None:
        """Raises UnclumpError, and stays open, if the last edits cannot be saved."""
        self.project_file.close(None if discard else self.session.project)
        self.closed = True
        for worker in self.workers.values():
            worker.close(wait=False)
            worker.setParent(self.parent())  # it outlives this, for as long as its cancelled work may
        self.deleteLater()

    def _start(self, worker: str, user_task: UserTask) -> None:
        project, error = self.session.project, "learning" in user_task.after and self.session.errors.get("learning")

        def work(job: Job) -> Any:
            if error:
                raise error.reworded(f"It could not learn: {error}")
            job.progress(user_task.name, 0.0)
            return user_task.work(project, job)

        def then(receiver: Callable[[Any], object]) -> Callable[[Any], object]:
            def finish(value: Any) -> None:
                self.user_tasks[worker].popleft()
                receiver(value)

            return finish

        self.workers[worker].want(next(self._numbers), work, then(user_task.done), then(user_task.failed))
