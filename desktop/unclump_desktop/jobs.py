"""Running the core's long functions without freezing the window."""

import gc
import threading
import time
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from unclump.errors import Cancelled, UnclumpError

Failed = Callable[[UnclumpError], object]
_YOUNG = 5000  # objects
_REPORT_EVERY = 0.1  # seconds


class Job:
    """What running work may do: report progress, which raises `Cancelled` once asked to, and send results."""

    def __init__(self, worker: Worker) -> None:
        self.cancelled, self.started = threading.Event(), 0.0
        self.task, self.share = "", 0.0
        self._worker, self._reported = worker, 0.0

    def progress(self, task: str, share: float) -> None:
        if self.cancelled.is_set():
            raise Cancelled
        self.task, self.share = task, share
        if time.monotonic() - self._reported > _REPORT_EVERY:
            self._reported = time.monotonic()
            self.send(self._worker.progressed.emit)

    def send(self, receiver: Callable[..., object], *values: Any) -> None:
        """Call `receiver` on the window's thread, unless the job has been cancelled by then."""
        self._worker.posted.emit(lambda: self.cancelled.is_set() or receiver(*values))

    @property
    def seconds_left(self) -> float | None:
        spent = time.monotonic() - self.started
        return spent * (1 - self.share) / self.share if self.share > 0 and spent > 1 else None


class Worker(QObject):
    """One thread, which works on whatever was wanted last. Work that is no longer wanted is never delivered.

    A patient worker lets the work in hand finish and deliver first, so it gets somewhere however often it is asked.
    """

    progressed = Signal()
    finished = Signal()
    posted = Signal(object)

    def __init__(self, parent: QObject, patient: bool = False) -> None:
        super().__init__(parent)
        self._patient, self._thread = patient, ThreadPoolExecutor(1)
        self._key: object = None
        self._jobs: list[Job] = []
        self.posted.connect(self._call, Qt.ConnectionType.QueuedConnection)

    @property
    def job(self) -> Job | None:
        return self._jobs[-1] if self._jobs else None

    def want(
        self, key: object, work: Callable[[Job], Any], done: Callable[[Any], object], failed: Failed, delay: float = 0.0
    ) -> None:
        """Run `work` and then `done` with its result, unless the last thing wanted had this key."""
        if key == self._key:
            return
        self._cancel([job for job in self._jobs if not (self._patient and job.started)])
        self._key, job = key, Job(self)
        self._jobs.append(job)

        def run() -> None:
            if job.cancelled.wait(delay):
                return
            job.started = time.monotonic()
            try:
                job.send(self._finish, job, done, work(job))
            except Cancelled:
                pass
            except UnclumpError as error:
                job.send(self._finish, job, failed, error)
            except MemoryError:
                job.send(self._finish, job, failed, UnclumpError("there is not enough memory for this"))
            except Exception as error:
                traceback.print_exc()
                job.send(self._finish, job, failed, UnclumpError(f"Unclump met a fault of its own: {error!r:.200}"))

        self._thread.submit(run)

    def drop(self) -> None:
        self._key = None
        self._cancel(self._jobs)

    def close(self, wait: bool = True) -> None:
        """Cancel, and `wait` until no thread can touch this object."""
        self.drop()
        self._thread.shutdown(wait)

    def _cancel(self, jobs: list[Job]) -> None:
        for job in jobs:
            job.cancelled.set()
        self._jobs = [job for job in self._jobs if job not in jobs]

    def _call(self, function: Callable[[], object]) -> None:
        function()

    def _finish(self, job: Job, receiver: Callable[[Any], object], value: Any) -> None:
        self._jobs.remove(job)
        receiver(value)
        self.finished.emit()


class GarbageCollector(QTimer):
    """Python's search for garbage, kept to the window's thread, since Qt's objects must not die on another."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent, interval=1000)
        self.timeout.connect(self._collect)
        self._thorough = False
        self.start()
        gc.disable()

    def sweep(self) -> None:
        """Let the next search take in old objects too, which is slow."""
        self._thorough = True

    def close(self) -> None:
        self.stop()
        gc.enable()

    def _collect(self) -> None:
        if self._thorough or gc.get_count()[0] > _YOUNG:
            gc.collect(2 if self._thorough else 0)
            self._thorough = False
