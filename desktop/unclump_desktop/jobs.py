"""Running the core's long functions without freezing the window."""

from __future__ import annotations

import threading
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal

from unclump.errors import Cancelled, UnclumpError

_REPORT_EVERY = 0.05  # seconds


@dataclass(eq=False)
class Job:
    """What running work may do: report progress, which raises `Cancelled` once asked to, and send results."""

    runner: Runner
    cancelled: bool = False
    _reported: float = 0.0

    def progress(self, task: str, share: float) -> None:
        if self.cancelled:
            raise Cancelled
        if time.monotonic() - self._reported > _REPORT_EVERY:
            self._reported = time.monotonic()
            self.send(self.runner.progressed.emit, task, share)

    def send(self, receiver: Callable[..., object], *values: Any) -> None:
        """Call `receiver` on the window's thread, unless the job has been cancelled by then."""
        self.runner.posted.emit(lambda: self.cancelled or receiver(*values))


class Runner(QObject):
    """One lane of work: starting a job cancels the one before, whose results are then never delivered."""

    progressed = Signal(str, float)
    busy_changed = Signal()
    posted = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._job: Job | None = None
        self._threads: list[threading.Thread] = []
        self.posted.connect(self._call, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        return self._job is not None

    def start(self, work: Callable[[Job], Any], done: Callable[[Any], object], failed: Callable[[str], object]) -> None:
        """Run `work` on a thread, then `done` with its result, or `failed` with a line for the user."""
        if self._job:
            self._job.cancelled = True
        job = self._job = Job(self)

        def run() -> None:
            try:
                job.send(self._finish, done, work(job))
            except Cancelled:
                pass
            except UnclumpError as error:
                job.send(self._finish, failed, str(error))
            except Exception as error:
                traceback.print_exc()
                job.send(self._finish, failed, f"Unclump met an error of its own: {error!r}")

        self._threads = [*filter(threading.Thread.is_alive, self._threads), threading.Thread(target=run)]
        self._threads[-1].start()
        self.busy_changed.emit()

    def cancel(self) -> None:
        if self._job:
            self._job.cancelled, self._job = True, None
            self.busy_changed.emit()

    def close(self) -> None:
        """Cancel, and wait until no thread can touch this object."""
        self.cancel()
        for thread in self._threads:
            thread.join()

    def _call(self, function: Callable[[], object]) -> None:
        function()

    def _finish(self, receiver: Callable[[Any], object], value: Any) -> None:
        self._job = None
        receiver(value)
        self.busy_changed.emit()
