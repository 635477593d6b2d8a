"""Finding the panel of text that an electron microscope or a trail camera draws along the bottom of its pictures.

A panel starts at a level edge, under which a long row of one exact value cuts off a picture that has few such
values. It is flat paper with many small marks of ink in lines, and it ends at or near the bottom.
"""

from collections.abc import Callable

import cv2
import numpy as np

from unclump.data.geometry import Rect

_LARGEST = 150_000_000  # pixels; no microscope draws on more
_TALLEST, _LOWEST_END = 0.3, 0.08  # shares of the height: of the panel, and of the picture left under it
_NARROWEST = 0.45  # of the width
_LEAST_ROWS, _LEAST_MARKS = 8, 8
_WORD, _IN_LINE = 2.5, 0.6  # letters' heights to a neighbour; and the share of the marks that have one
_MOST_MARKS = 1000  # that are compared
_MOST_TRIES = 20  # of the most level edges
_SHARED = 0.3  # the most of the picture above an edge that has the edge's value
_PAPER, _PAPER_OR_INK, _EXACT = 0.55, 0.85, 0.35  # the least shares of a panel; the last is of one value exactly


def find_data_bar(image: Rect, fetch: Callable[[Rect], np.ndarray]) -> Rect | None:
    """The panel in an image of that extent, whose (height, width, channels) rectangles `fetch` gives."""
    first = int(image.height * (1 - _TALLEST))
    if image.width * image.height > _LARGEST or image.height - first < 2 * _LEAST_ROWS:
        return None
    bottom = fetch(image._replace(top=first))
    grey = bottom[..., bottom.shape[2] // 2]
    flat, changed = (grey[1:, 1:] == grey[1:, :-1]), (grey[1:, 1:] != grey[:-1, 1:])
    level = np.count_nonzero(flat & changed, axis=1) / image.width  # how much of each row is a level edge
    for top in sorted(row + 1 for row in np.argsort(-level)[:_MOST_TRIES].tolist() if level[row] > 0.7 * _NARROWEST):
        if (bar := _panel_from(grey, top)) and len(grey) - bar.bottom <= _LOWEST_END * image.height:
            return Rect(bar.left, bar.top + first, bar.right, bar.bottom + first)
    return None


def _panel_from(grey: np.ndarray, top: int) -> Rect | None:
    line = _commonest(grey[top])
    on_line = grey[top] == line
    if on_line.mean() < _NARROWEST or (grey[max(0, top - 4) : top, on_line] == line).mean() > _SHARED:
        return None
    runs = np.flatnonzero(on_line[1:] & on_line[:-1])
    left, right = int(runs[0]), int(runs[-1]) + 2
    under = grey[top:, left:right]
    paper = _commonest(under[: 2 * _LEAST_ROWS])
    rows = int(np.flatnonzero(((under == line) | (under == paper)).mean(1) > 0.4)[-1]) + 1
    contrast = np.abs(under[:rows].astype(np.float32) - paper)
    ink = contrast > contrast.max() / 2
    blank = (contrast <= contrast.max() / 20).mean()
    if rows < _LEAST_ROWS or blank < _PAPER or blank + ink.mean() < _PAPER_OR_INK or (contrast == 0).mean() < _EXACT:
        return None
    marks = cv2.connectedComponentsWithStats(ink.view(np.uint8))[2][1:]
    letters = (marks[:, cv2.CC_STAT_HEIGHT] >= 4) & (marks[:, cv2.CC_STAT_WIDTH] < 2 * rows)
    return Rect(left, top, right, top + rows) if _is_writing(marks[letters]) else None


def _is_writing(marks: np.ndarray) -> bool:
    """Most letters have a neighbour on their own line. Few objects on a clipped ground do."""
    if len(marks) < _LEAST_MARKS:
        return False
    left, top, width, height = marks[:, :4].T.astype(np.int32)
    near = slice(_MOST_MARKS)
    level = (np.abs(top[near, None] + height[near, None] - (top + height)[near]) <= 1) & (
        np.abs(left[near, None] - left[near]) < _WORD * np.maximum(height, width)[near, None]
    )
    return bool(np.mean(level.sum(1) > 1) > _IN_LINE)


def _commonest(values: np.ndarray) -> float:
    levels, counts = np.unique(values, return_counts=True)
    return float(levels[counts.argmax()])
