"""The one callback through which every long job reports, and is cancelled."""

from collections.abc import Callable, Iterator, Sequence

Progress = Callable[[str, float], None]
"""Called often with what is being done and the share of it that is done. Raise `Cancelled` to stop."""

on_compiling: list[Callable[[], object]] = []
"""Each is called once, if a kernel has to be compiled, as on the first run."""


def silent(task: str, share: float) -> None:
    """The callback of a caller who does not watch."""


def part(progress: Progress, task: str, start: float, end: float) -> Progress:
    """The callback for a step that fills `start` to `end` of a task."""
    return lambda _, share: progress(task, start + share * (end - start))


def each[T](items: Sequence[T], task: str, progress: Progress) -> Iterator[T]:
    """The items, reporting before each and at the end."""
    for done, item in enumerate(items):
        progress(task, done / len(items))
        yield item
    progress(task, 1.0)
