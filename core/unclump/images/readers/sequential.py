"""Frames in any order from a file that can only be decoded from its start."""

import threading
from collections.abc import Callable, Iterator

import numpy as np

from unclump.data.geometry import Rect

Frames = Iterator[Callable[[], np.ndarray]]  # for each frame in turn, what fetches its pixels
_BUFFER_PIXELS, _BUFFER_FRAMES = 64_000_000, 128


class SequentialReader:
    """Seeking lands on the wrong frame in many videos, so it decodes onwards, and keeps the last frames it passed."""

    def __init__(self, start: Callable[[], Frames], size: tuple[int, int]) -> None:
        self._start, self._lock = start, threading.Lock()
        self._depth = int(np.clip(_BUFFER_PIXELS // (size[0] * size[1] + 1), 1, _BUFFER_FRAMES))
        self._frames: Frames = iter(())
        self._next = np.inf
        self._passed: dict[int, np.ndarray] = {}

    def decode(self, time: int, plane: int, rect: Rect) -> np.ndarray:
        with self._lock:
            if time not in self._passed:
                first, self._next = self._next, np.inf  # after a failure, start afresh
                if time < first:
                    self._frames, first = self._start(), 0
                self._passed = {at: frame for at, frame in self._passed.items() if time - self._depth < at < time}
                for at in range(int(first), time + 1):
                    fetch = next(self._frames)
                    if at > time - self._depth:
                        self._passed[at] = fetch()
                self._next = time + 1
            return self._passed[time][rect.slices]
