"""The pixels that outlines cover. A pixel is inside if its centre is."""

import numpy as np

from unclump.compiled import kernel
from unclump.data.geometry import Rect, values_at
from unclump.data.outlines import Outlines


def labels_in(rect: Rect, outlines: Outlines, boxes: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Object i's pixels hold i + 1. A shared one goes to the nearest centre, and each object has at least one."""
    labels, centres = np.zeros((rect.height, rect.width), np.uint32), centres - rect.corner
    _paint(labels, spans_in(outlines, boxes, rect), centres)
    here = np.flatnonzero(rect.seen_from(rect).holds(centres))
    lost = here[values_at(labels, centres[here]) != here + 1]
    if len(lost):
        lost = lost[~np.isin(lost + 1, labels)]
        x, y = np.floor(centres[lost] + 0.5).astype(int).T
        labels[y, x] = lost + 1
    return labels


def spans_in(outlines: Outlines, boxes: np.ndarray, rect: Rect) -> np.ndarray:
    """The runs of inside pixels in a rectangle, each as (object, row, first column, end column)."""
    near = (boxes[:, 2] >= rect.left) & (boxes[:, 3] >= rect.top) & (boxes[:, 0] <= rect.right)
    outlines = outlines.take(near := near & (boxes[:, 1] <= rect.bottom))
    starts = outlines.ring_starts.astype(int), outlines.object_starts.astype(int)
    vertices = np.ascontiguousarray(outlines.vertices - rect.corner, float)
    spans = np.empty((_spans(vertices, *starts, rect.width, rect.height, np.empty((0, 4), int)), 4), int)
    _spans(vertices, *starts, rect.width, rect.height, spans)
    spans[:, 0] = np.flatnonzero(near)[spans[:, 0]]
    return spans


@kernel()
def _spans(
    vertices: np.ndarray, ring_starts: np.ndarray, object_starts: np.ndarray, width: int, height: int, spans: np.ndarray
) -> int:
    """Counts the runs of inside pixels, and fills `spans` with as many as fit: object, row, first and end column."""
    count, crossings = 0, np.empty(len(vertices))
    for number in range(len(object_starts) - 1):
        top, bottom = float(height), -1.0
        for at in range(ring_starts[object_starts[number]], ring_starts[object_starts[number + 1]]):
            top, bottom = min(top, vertices[at, 1]), max(bottom, vertices[at, 1])
        for row in range(max(0, int(np.ceil(top))), min(height, int(np.ceil(bottom)))):
            found = 0
            for ring in range(object_starts[number], object_starts[number + 1]):
                before = ring_starts[ring + 1] - 1
                for at in range(ring_starts[ring], ring_starts[ring + 1]):
                    y, v = vertices[before, 1], vertices[at, 1]
                    if (y <= row) != (v <= row):
                        x = vertices[before, 0] + (row - y) / (v - y) * (vertices[at, 0] - vertices[before, 0])
                        place, found = found, found + 1
                        while place and crossings[place - 1] > x:
                            crossings[place], place = crossings[place - 1], place - 1
                        crossings[place] = x
                    before = at
            for pair in range(0, found - 1, 2):
                first, end = max(0, int(np.ceil(crossings[pair]))), min(width, int(np.ceil(crossings[pair + 1])))
                if first < end and count < len(spans):
                    spans[count, 0], spans[count, 1], spans[count, 2], spans[count, 3] = number, row, first, end
                count += first < end
    return count


@kernel()
def _paint(labels: np.ndarray, spans: np.ndarray, centres: np.ndarray) -> None:
    for span in range(len(spans)):
        own, y = spans[span, 0], spans[span, 1]
        for x in range(spans[span, 2], spans[span, 3]):
            rival = int(labels[y, x]) - 1
            near = (x - centres[own, 0]) ** 2 + (y - centres[own, 1]) ** 2
            if rival < 0 or near < (x - centres[rival, 0]) ** 2 + (y - centres[rival, 1]) ** 2:
                labels[y, x] = own + 1
