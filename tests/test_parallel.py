"""What the threads that share a job hold on to."""

import threading
import weakref

import numpy as np

from unclump import parallel


def test_work_that_no_helper_was_free_for_is_let_go(monkeypatch):
    monkeypatch.setattr(parallel, "cores", lambda: 2)
    release, helpers = threading.Event(), parallel._helpers(parallel.os.getpid())
    for _ in range(8):
        helpers.submit(release.wait)
    try:
        array = np.arange(2)
        alive = weakref.ref(array)
        assert parallel.parallel_map(array.__getitem__, range(2)) == [0, 1]
        del array
        assert alive() is None
    finally:
        release.set()
