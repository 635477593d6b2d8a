"""Keeping the pixels that were decoded last."""

import threading
from collections import deque
from collections.abc import Callable
from weakref import WeakValueDictionary

import numpy as np

_recent = threading.local()
_alive: WeakValueDictionary[object, np.ndarray] = WeakValueDictionary()


def cached_pixels(decode: Callable[[], np.ndarray]) -> Callable[[], np.ndarray]:
    """Remembers its array while it is among the last two that some thread asked for, however many images are open."""

    lock = threading.Lock()

    def remembered() -> np.ndarray:
        with lock:
            if (array := _alive.get(decode)) is None:
                array = _alive[decode] = decode()
        recent = vars(_recent).setdefault("arrays", deque(maxlen=2))
        if not (recent and recent[-1] is array):
            recent.append(array)
        return array

    return remembered
