"""Running frames' tasks in this machine's threads, or on a Dask cluster."""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any

from unclump import parallel, version
from unclump.digests import cache_key
from unclump.engines.base import Detector
from unclump.errors import Cancelled, UnclumpError
from unclump.pipeline.frame import OPEN_SOURCES, FrameTask
from unclump.progress import Progress, silent

_PIXELS_AT_ONCE = 300_000_000  # over all threads; images of which fewer fit than there are cores take turns
_CLUSTER_QUEUE = 512  # tasks that a scheduler is given ahead
_CONNECT_SECONDS = 10
_POLL_SECONDS = 0.1


@dataclass(frozen=True)
class Workers:
    executor: Executor
    detector: Any  # the detector, or what stands for it on a cluster
    progress: Progress  # for a task, which only a cancel reaches
    cores: int | None  # None on a cluster, which knows its own
    killed: tuple[type[Exception], ...] = ()  # what is raised for a task that keeps killing workers
    is_lost: Callable[[], bool] = lambda: False

    def each[T](
        self,
        work: Callable[[Detector, FrameTask, Progress], T],
        tasks: Iterable[FrameTask],
        tick: Callable[[], None],
        pixels: int = 0,
    ) -> Iterator[tuple[FrameTask, T | UnclumpError]]:
        """Each task with its outcome or its error, as they finish. `pixels` is the size of the largest image."""
        room = max(1, _PIXELS_AT_ONCE // max(pixels, 1))
        ahead = _CLUSTER_QUEUE if self.cores is None else min(room, 4 * self.cores)
        waiting, running, build = iter(tasks), dict[Future[Any], FrameTask](), cache_key()
        while True:
            for task in islice(waiting, ahead - len(running)):
                self._check()
                running[self.executor.submit(_guarded, work, self.detector, task, self.progress, build)] = task
            if not running:
                return
            tick()
            done = wait(running, _POLL_SECONDS, FIRST_COMPLETED).done
            self._check(any(future.cancelled() for future in done))
            for future in done:
                task = running.pop(future)
                try:
                    outcome = future.result()
                except self.killed:
                    outcome = UnclumpError(f"{task.name} stopped every worker that tried it; it may need more memory")
                yield task, outcome

    def _check(self, cancelled: bool = False) -> None:
        if cancelled or self.is_lost():
            raise UnclumpError("the scheduler was lost; run the same command again to resume")


@contextmanager
def local_workers(detector: Detector) -> Iterator[Workers]:
    cores = parallel.cores()
    pool, stopped = ThreadPoolExecutor(cores), threading.Event()

    def check(task: str, share: float) -> None:
        if stopped.is_set():
            raise Cancelled

    try:
        yield Workers(pool, detector, check, cores)
    finally:
        stopped.set()
        pool.shutdown(cancel_futures=True)
        OPEN_SOURCES.clear()


@contextmanager
def cluster_workers(detector: Detector, address: str) -> Iterator[Workers]:
    """Workers read the images by the same paths as this machine, and send back what they found."""
    try:
        import distributed
    except ImportError as error:
        raise UnclumpError("a scheduler needs Dask; install Unclump with its cluster extra") from error
    for name in ("distributed.client", "distributed.batched", "tornado.application"):
        logging.getLogger(name).setLevel(logging.CRITICAL)  # their failures reach the user as errors
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UnclumpError(f"cannot reach a Dask scheduler at {address}: {error}") from error
    with client:
        # As a task's result the detector is sent once to each worker, and made again if those that hold it die.
        shared, executor = client.submit(_itself, detector, pure=False), client.get_executor(pure=False)
        try:
            yield Workers(
                executor, shared, silent, None, (distributed.KilledWorker,), lambda: client.status != "running"
            )
        finally:
            executor.shutdown(wait=False)


def _itself(detector: Detector) -> Detector:
    return detector


def _guarded[T](
    work: Callable[[Detector, FrameTask, Progress], T],
    detector: Detector,
    task: FrameTask,
    progress: Progress,
    build: str,
) -> T | UnclumpError:
    """Whatever goes wrong with one file must not stop the others."""
    if build != cache_key():
        raise UnclumpError(f"a worker has Unclump {version.__version__}, which is another version or has other weights")
    try:
        return work(detector, task, progress)
    except Cancelled:
        raise
    except UnclumpError as error:
        return error.reworded(str(error).replace(str(task.origin), task.name))
    except MemoryError:
        return UnclumpError(f"there is not enough memory for {task.name}")
    except Exception as error:
        return UnclumpError(f"{task.name} met a fault in Unclump: {error!r:.200}")
