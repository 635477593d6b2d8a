"""What was found: outlines and centres, with a clump's digit or a match's hidden parts dashed."""

import numpy as np

from unclump.data.detections import Detections
from unclump.data.geometry import DIRECTIONS
from unclump.display import TUPLE_COLOURS, Colour, shades_of
from unclump_desktop.canvas.ink import BLACK, HAIRLINE, WHITE, Ink
lazy from unclump.pipeline.review import ReviewedFrame

CLASS_COLOURS = (*TUPLE_COLOURS, (255, 130, 200), WHITE)  # of the classes, when there are several
CIRCLE = np.vstack([DIRECTIONS, DIRECTIONS[:1]])[None]
_PLUS, _CROSS = np.array([[[-5, 0], [5, 0]], [[0, -5], [0, 5]]]), np.array([[[-4, -4], [4, 4]], [[-4, 4], [4, -4]]])
_RED = (255, 70, 70)
_SMALLEST, _LETTERED = 9.0, 16.0  # screen pixels across an object that has an outline, and a centre and a digit
_MOST_OUTLINES, _MOST_BOLD = 4000, 400  # on a screen
_FINEST = 3.0  # screen pixels between vertices


def colour_of(class_id: int, classes: int) -> Colour:
    return CLASS_COLOURS[class_id % len(CLASS_COLOURS)] if classes > 1 else WHITE


class ObjectLayer:
    """How much is drawn depends on the zoom alone, so that strips which are drawn at different times agree."""

    def __init__(self, result: ReviewedFrame) -> None:
        self.result, self.found = result, result.found
        self._classes, boxes = len(self.found.class_names), result.boxes
        self._shades = self.found.classes % len(CLASS_COLOURS) if self._classes > 1 else shades_of(self.found)
        self._across = float(np.median(boxes[::7, 2:] - boxes[::7, :2])) if len(boxes) else 1.0

    def draw(self, ink: Ink, centres: bool) -> None:
        found, near, lettered = self.found, self._near(ink), self._across * ink.zoom >= _LETTERED
        added, width = found.marked("added"), self._width(ink)
        for shade in np.unique(self._shades[near]):
            self._outline(ink, np.flatnonzero(near & (self._shades == shade) & ~added), CLASS_COLOURS[shade], width)
        if width is not None and lettered:
            if centres:
                ink.dots(found.centres[near & ~added], WHITE, float(np.clip(self._across * ink.zoom / 14, 2.5, 6)))
            self._draw_digits(ink)
        for class_id in np.unique(found.classes[added]):
            some, colour = np.flatnonzero(added & (found.classes == class_id)), colour_of(class_id, self._classes)
            self._outline(ink, some, colour, width)
            _mark(ink, found.centres[some], _PLUS, colour)
        _mark(ink, self.result.corrected.removed, _CROSS, _RED)

    def draw_centres(self, ink: Ink) -> None:
        shades, large = shades_of(self.found), self._width(ink) is not None
        for shade in np.unique(shades):
            ink.dots(self.found.centres[shades == shade], CLASS_COLOURS[shade], 5 if large else 2, large)

    def draw_selection(self, ink: Ink, selection: np.ndarray) -> None:
        some, width = selection[self._near(ink)[selection]], self._width(ink)
        if width or len(selection) <= _MOST_BOLD:
            self._outline(ink, some, BLACK, 5.0)
            self._outline(ink, some, WHITE, 2.5)
        else:
            self._outline(ink, some, WHITE, width)

    def _near(self, ink: Ink) -> np.ndarray:
        (left, top, right, bottom), boxes = ink.seen(6), self.result.boxes.T
        return (boxes[2] >= left) & (boxes[0] <= right) & (boxes[3] >= top) & (boxes[1] <= bottom)

    def _width(self, ink: Ink) -> float | None:
        """The width of the outlines. With none, each object is a point."""
        scene, device = self.result.field.rect, ink.painter.device()
        screen = np.array([device.width(), device.height()]) / ink.ratio / ink.zoom
        crowd = len(self.found) * np.minimum(screen / scene[2:], 1).prod()
        if crowd > _MOST_OUTLINES or self._across * ink.zoom < _SMALLEST / (3 if crowd < _MOST_BOLD else 1):
            return None
        return 1.6 if crowd <= _MOST_BOLD and self._across * ink.zoom >= _LETTERED else HAIRLINE

    def _outline(self, ink: Ink, some: np.ndarray, colour: Colour, width: float | None) -> None:
        if width is None:
            return ink.dots(self.found.centres[some], colour, float(np.clip(self._across * ink.zoom / 2, 1, 3)), False)
        if len(some):
            vertices, down = _closed_rings(self.found, some, ink.zoom)
            points, lying = self.found.outlines.vertices[vertices], self.found.placements
            hidden = np.roll(lying.unseen[vertices], 1) if lying else np.zeros(len(down), bool)
            ink.strokes(points, down & ~hidden, colour, width)
            ink.strokes(points, down & hidden, colour, width, dashed=True)

    def _draw_digits(self, ink: Ink) -> None:
        """Each object's class, if there are several, or else each clump's size."""
        found = self.found
        if self._classes > 1:
            points, digits = found.centres, found.classes + 1
        elif found.placements:
            return
        else:
            points, digits = found.clump_centres[found.clump_sizes > 1], found.clump_sizes[found.clump_sizes > 1]
        if self._classes == 1 or self._width(ink):
            for index in np.flatnonzero(ink.near(points, 30)):
                ink.label(points[index], str(digits[index]))


def runs(starts: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each item of some runs: its run's start, and how far into the run it is."""
    return np.repeat(starts, lengths), np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)


def _closed_rings(found: Detections, some: np.ndarray, zoom: float) -> tuple[np.ndarray, np.ndarray]:
    """As many of those objects' vertices as the screen can tell apart, and whether a line leads to each."""
    outlines = found.outlines
    rings = np.add(*runs(outlines.object_starts[some], outlines.object_starts[some + 1] - outlines.object_starts[some]))
    starts, lengths = outlines.ring_starts[rings], outlines.ring_starts[rings + 1] - outlines.ring_starts[rings]
    spacings = np.linalg.norm(outlines.vertices[starts + 1] - outlines.vertices[starts], axis=1) * zoom
    strides = np.clip(_FINEST // np.maximum(spacings, 1e-3), 1, np.maximum(lengths // 12, 1)).astype(int)
    ring, step = runs(np.arange(len(rings)), -(-lengths // strides) + 1)
    along = step * strides[ring]
    return starts[ring] + along * (along < lengths[ring]), step > 0


def _mark(ink: Ink, points: np.ndarray, shape: np.ndarray, colour: Colour) -> None:
    if len(points) > _MOST_BOLD:
        return ink.signs(points, shape, colour, HAIRLINE)
    ink.signs(points, shape * 1.2, BLACK, 4)
    ink.signs(points, shape, colour, 2)
