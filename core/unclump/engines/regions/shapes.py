"""The shape of each dotted object: the user's own outline, or else the one that the outliner draws at its dot."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from unclump.data.geometry import Rect
from unclump.data.outlines import Outlines
from unclump.data.raster import labels_in
from unclump.data.rings import largest_part, resampled, rings_of, to_points
from unclump.engines.regions.growing import CORNERS, SLENDER, ring_diameters, ring_lengths
from unclump.engines.regions.learned import LearnedSurface, planes
from unclump.engines.regions.network.crops import FINENESS, TrainingSample
from unclump.engines.regions.pieces import Piece
from unclump.examples import Example
from unclump.imaging.resampling import rescale_points
from unclump.parallel import parallel_map

_TOO_LARGE = 22.0  # working pixels from which the next octave draws an object better
_LONGER, _LEAST_COARSE = 1.15, 8.0  # a slender one is drawn again if it then proves so much longer, and is so large
_LEAST_SIZE = 4.5  # working pixels; a dotted object is taken to be so large at least, and so is never ignored
_AROUND = 5  # working pixels around a user's outline, in which it tells the ground from objects


@dataclass(frozen=True, eq=False)
class DottedShapes:
    """A row for each dot of one example."""

    rings: np.ndarray  # (dots, CORNERS, 2) in the image's pixels; all 0 for a dot that no piece holds
    drawn: np.ndarray  # whether the user drew it
    classes: np.ndarray

    def diameters_in(self, piece: Piece) -> np.ndarray:
        """Of the objects at a piece's dots, in its pixels."""
        return ring_diameters(self.rings[piece.numbers]) * piece.view.scale.mean()


def shapes_at_dots(
    examples: Sequence[Example], pieces: Sequence[Piece], surface: LearnedSurface, class_names: Sequence[str]
) -> list[DottedShapes]:
    """For each example. An object is drawn again at the next octave if it was too large, or proves far longer there."""
    every = [_drawn(example, class_names) for example in examples]

    def outline(piece: Piece) -> np.ndarray:
        return surface.outline(planes(piece.view), piece.dots, piece.view.in_raw_light)

    dotted = sorted(
        (piece for piece in pieces if not every[piece.example].drawn[piece.numbers].all()),
        key=lambda own: own.view.octave,
    )
    for piece, rings in zip(dotted, parallel_map(outline, dotted), strict=True):
        shapes = every[piece.example]
        before, lengths = piece.view.from_image(shapes.rings[piece.numbers]), ring_lengths(rings)
        longer = (lengths > _LONGER * ring_lengths(before)) & (lengths > SLENDER * ring_diameters(rings))
        better = (ring_diameters(before) > _TOO_LARGE / 2) | (longer & (ring_diameters(rings) > _LEAST_COARSE))
        own = (better | (not piece.view.octave)) & ~shapes.drawn[piece.numbers] & piece.core.grown(2).holds(piece.dots)
        shapes.rings[piece.numbers[own]] = piece.view.to_image(rings[own])
    return every


def _drawn(example: Example, class_names: Sequence[str]) -> DottedShapes:
    rings = np.zeros((len(example.dots), CORNERS, 2))
    drawn = example.outlined
    for k in np.flatnonzero(drawn):
        assert example.outlines is not None
        rings[k] = to_points(resampled(rings_of(largest_part(example.outlines[k]))[0], CORNERS))
    return DottedShapes(rings, drawn, example.dots.class_ids(class_names).clip(0))


def sample_of(piece: Piece, shapes: DottedShapes, guessed: float) -> TrainingSample:
    """What a piece teaches the network. An outline that the user did not draw is trusted as much as `guessed`."""
    view, drawn = piece.view, shapes.drawn[piece.numbers]
    rings, frame = (
        view.from_image(shapes.rings[piece.numbers]),
        Rect(0, 0, *(FINENESS * side for side in view.rect[2:])),
    )
    outlines = Outlines.from_array(rescale_points(rings, FINENESS))
    labels = (
        labels_in(frame, outlines, outlines.boxes(), rescale_points(piece.dots, FINENESS))
        if len(rings)
        else np.zeros((frame.height, frame.width), np.uint16)
    )
    trust = np.full(piece.known.shape, 1.0 if drawn.all() and drawn.any() else guessed, np.float32)
    if drawn.any() and not drawn.all():
        owners = labels[::FINENESS, ::FINENESS]
        own = np.append(False, drawn)[owners]
        near = cv2.dilate(own.view(np.uint8), np.ones((_AROUND, _AROUND), np.uint8)) > 0
        trust[own | (near & (owners == 0))] = 1
    sizes = np.maximum(ring_diameters(rings), ring_lengths(rings) / SLENDER).clip(_LEAST_SIZE / 2**view.octave)
    known = piece.answered.astype(np.float32)
    return TrainingSample(
        planes(view),
        known,
        piece.dots,
        sizes,
        shapes.classes[piece.numbers],
        labels.astype(np.uint16),
        trust * known,
        view.octave,
    )
