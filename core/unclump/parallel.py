"""Sharing one job among the cores. What is shared out never depends on their number, so neither does a result."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

from unclump.progress import Progress, silent

_MOST_HELPERS = 7  # with more, memory grows and little is gained


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _helpers(process: int) -> ThreadPoolExecutor:
    """A forked process needs its own."""
    return ThreadPoolExecutor(max(1, min(cores() - 1, _MOST_HELPERS)))


def parallel_map[T, R](
    work: Callable[[T], R], items: Iterable[T], task: str = "", progress: Progress = silent
) -> list[R]:
    """The work's result for each item, in their order.

    The caller works too, and never waits for a helper that has not begun, so calls may nest. Only it reports progress.
    """
    waiting = deque(enumerate(items))
    results: list[Any] = [None] * len(waiting)

    def drain(report: Progress) -> None:
        try:
            while True:
                try:
                    number, item = waiting.popleft()
                except IndexError:
                    return
                report(task, number / len(results))
                results[number] = work(item)
        finally:
            waiting.clear()  # after an error or a cancel, the others stop too

    wanted = min(len(results), cores(), _MOST_HELPERS + 1) - 1
    held = [drain]  # a cancelled task waits in the queue until a helper is free, and must not keep the work's arrays
    helping = [_helpers(os.getpid()).submit(lambda: held[0](silent)) for _ in range(wanted)]
    try:
        drain(progress)
    finally:
        errors = [error for helper in helping if not helper.cancel() and (error := helper.exception())]
        held.clear()
    if errors:
        raise errors[0]
    progress(task, 1.0)
    return results


def parallel_stream[T](work: Callable[[T], object], items: Iterable[T]) -> None:
    """The same for items that take time to make: one core makes the next while others work on those before."""
    waiting, lock = iter(items), threading.Lock()

    def take() -> T | None:
        with lock:
            return next(waiting, None)

    def drain(_: int) -> None:
        while (item := take()) is not None:
            work(item)

    parallel_map(drain, range(cores()))


def in_parallel[T, R](one: Callable[[], T], other: Callable[[], R]) -> tuple[T, R]:
    jobs: list[Callable[[], Any]] = [one, other]
    first, second = parallel_map(lambda job: job(), jobs)
    return first, second


def batches(count: int, size: int) -> list[slice]:
    """The work in batches, of which there is at least one, though it be empty."""
    return [slice(first, min(first + size, count)) for first in range(0, max(1, count), size)]
