"""Outlines as small bitmaps over their own boxes, so that a point is tested against one in a single step."""

import numpy as np

from unclump.compiled import kernel

_ROWS, _COLUMNS = 96, 63  # a row is one word


def boxes_of(outlines: np.ndarray) -> np.ndarray:
    """The least x and y and the greatest x and y of each."""
    return np.column_stack([outlines.real.min(1), outlines.imag.min(1), outlines.real.max(1), outlines.imag.max(1)])


@kernel(fastmath=True, error_model="numpy")
def masks_of(outlines: np.ndarray, nexts: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Each side flips the cells to its left, so those that are inside an odd number of rings end up set."""
    masks = np.zeros((len(outlines), _ROWS), np.uint64)
    for k in range(len(outlines)):
        left, top, right, bottom = boxes[k]
        across, down = _COLUMNS / (right - left + 1e-6), _ROWS / (bottom - top + 1e-6)
        for i in range(outlines.shape[1]):
            start, end = outlines[k, i], outlines[k, nexts[k, i]]
            first, last = (start.imag - top) * down, (end.imag - top) * down
            for row in range(max(int(min(first, last) + 0.5), 0), min(int(max(first, last) + 0.5), _ROWS)):
                x = start.real + (end.real - start.real) * (row + 0.5 - first) / (last - first)
                masks[k, row] ^= (np.uint64(1) << np.uint64((x - left) * across + 0.5)) - np.uint64(1)
    return masks


@kernel(fastmath=True, error_model="numpy")
def inside(masks: np.ndarray, boxes: np.ndarray, which: np.ndarray, points: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """For each i, which of points[rows[i]] lie in mask which[i]."""
    held = np.empty((len(which), points.shape[1]), np.bool_)
    for n in range(len(which)):
        left, top, right, bottom = boxes[which[n]]
        across, down = _COLUMNS / (right - left + 1e-6), _ROWS / (bottom - top + 1e-6)
        mask, own = masks[which[n]], points[rows[n]]
        for j in range(len(own)):
            x, y = (own[j].real - left) * across, (own[j].imag - top) * down
            within = (x >= 0) & (y >= 0) & (x < _COLUMNS) & (y < _ROWS)
            word = mask[np.uint64(y if within else 0)] >> np.uint64(x if within else _COLUMNS)
            held[n, j] = word & np.uint64(1)
    return held
