"""Ways to damage a file, as hypothesis draws them, and what must hold however it is damaged."""

import copy
import time
import tracemalloc
from contextlib import contextmanager

import numpy as np
from hypothesis import strategies as st

from unclump.errors import UnclumpError

MOST_SECONDS, MOST_BYTES = 30, 600_000_000  # far above any sound run, so that only a blow-up passes them
NUMBERS = (0, 1, -1, 2, 63, 0.5, 1e-9, 1e5, 30_000, 10**9, -(10**9), 2**62, 1e300)
WILD = (*NUMBERS, None, True, "", "x", "../\0", [], {}, [[]], [0], [[0, 0]] * 3, [[1e9, 0], [0, 1e9], [0, 0]])
SCRAPS = (
    b"\0",
    b"\xff" * 4,
    b"\xff\xff\xff\x7f",
    b"9" * 9,
    b"-",
    b"1e999",
    b"nan",
    b'"',
    b"\n",
    b",",
    b"<",
    b"[" * 2000,
)


def with_bytes_changed(data, content):
    """Cut short, or with up to three stretches overwritten, put in or taken out."""
    content = bytearray(content)
    for _ in range(data.draw(st.integers(1, 3))):
        at = data.draw(st.randoms(use_true_random=False)).randrange(len(content) + 1)
        scrap = data.draw(st.sampled_from(SCRAPS) | st.binary(max_size=4))
        content[at : at + data.draw(st.sampled_from([len(scrap), len(scrap), 0, 30, len(content)]))] = scrap
    return bytes(content)


def with_a_value_changed(data, tree):
    """Of plain lists and dictionaries: one value becomes another, or goes."""
    node = top = [copy.deepcopy(tree)]
    key = 0
    while isinstance(node[key], dict | list) and node[key] and data.draw(st.integers(0, 7)) < 7:
        node = node[key]
        key = data.draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
    if node is not top and data.draw(st.integers(0, 7)) == 7:
        del node[key]
    else:
        node[key] = data.draw(st.sampled_from(NUMBERS if isinstance(node[key], int | float) else WILD))
    return top[0]


def with_an_array_changed(data, array):
    changes = (
        *(lambda a: a[:0], lambda a: a[1:], lambda a: a[..., 1:], np.ravel, np.transpose, np.sum, lambda a: a[None]),
        *(np.negative, np.zeros_like, lambda a: a * 1e30, lambda a: a * np.nan),
        *(lambda a: a.astype(int), lambda a: a.astype(complex), lambda a: a.astype(">f8"), lambda a: a.astype("S3")),
    )
    with np.errstate(all="ignore"):
        return np.asarray(data.draw(st.sampled_from(changes))(array.astype(float)))


@contextmanager
def harmless(path):
    """It works or is refused in one line, without a blow-up, and the file stays as it was."""
    before, start = path.read_bytes(), time.process_time()
    tracemalloc.start()
    try:
        yield
    except UnclumpError as error:
        assert str(error) and "\n" not in str(error) and "a fault" not in str(error)
    finally:
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < MOST_BYTES and time.process_time() - start < MOST_SECONDS and path.read_bytes() == before
