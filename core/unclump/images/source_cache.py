"""The files that were opened last."""

import threading
from collections.abc import Hashable
from functools import lru_cache
from pathlib import Path

from unclump.images.readers import open_file
from unclump.images.source import Source
from unclump.progress import Progress

_KEPT = 8


class SourceCache:
    """A file is opened once for all its frames and all threads, since a video takes long to open."""

    def __init__(self) -> None:
        self._slot = lru_cache(_KEPT)(lambda path, version: (threading.Lock(), list[Source]()))

    def open(self, path: Path, version: Hashable, progress: Progress) -> Source:
        """A file's source, which is opened afresh if its `version` has changed."""
        lock, opened = self._slot(path, version)
        with lock:
            opened[:] = opened or [open_file(path, progress)]
        return opened[0]

    def clear(self) -> None:
        self._slot.cache_clear()
