"""The dotted parts of the user's images at the working scale, and which of them are held out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from unclump.data.geometry import Rect, values_at
from unclump.engines.regions.preprocessing import Preprocessor, ScaledImage
from unclump.examples import Example
from unclump.imaging.resampling import Reducer

_HELD_OUT = 1 / 6
_LEAST_TO_SPLIT = 6  # dots; with fewer, none are held out
_SUBPIXEL = 4  # bits, when filling polygons


@dataclass(frozen=True, eq=False)
class Piece:
    """One tile of an example, at one octave."""

    example: int
    view: ScaledImage
    core: Rect  # the part of the view that no other piece answers for
    known: np.ndarray  # true where every object is dotted
    dots: np.ndarray
    numbers: np.ndarray  # of those dots in their example

    @cached_property
    def answered(self) -> np.ndarray:
        """Where the core is known."""
        mask = np.zeros_like(self.known)
        mask[self.core.slices] = self.known[self.core.slices]
        return mask

    def teaches(self, points: np.ndarray) -> np.ndarray:
        """Which points lie where this piece has the whole truth."""
        return values_at(self.answered, points)

    def meets(self, other: Piece) -> bool:
        """Whether the two cores share some of the image."""
        (low, high), (start, end) = (own.view.to_image(own.core.ring[::2]) for own in (self, other))
        return bool((low < end).all() and (start < high).all())

    @property
    def taught(self) -> np.ndarray:
        return self.dots[self.teaches(self.dots)]


def pieces_of(number: int, example: Example, preprocessor: Preprocessor, octaves: Sequence[int] = (0,)) -> list[Piece]:
    """The tiles of an example that hold some of its fully dotted areas, at each of these octaves."""
    reducer = Reducer(example.image.scene)
    bands = (band for octave in octaves for band in preprocessor.bands(example.image, octave, example.areas, reducer))
    return [piece for view, own, _ in bands for piece in _pieces_in(view, own, number, example, preprocessor)]


def _pieces_in(view: ScaledImage, own: Rect, number: int, example: Example, preprocessor: Preprocessor) -> list[Piece]:
    known = np.full(view.colours.shape[:2], example.areas is None, np.uint8)
    for area in example.areas or ():
        corners = view.from_image(np.clip(area, -1e6, 1e6))
        corners -= 0.5 * np.sign(corners - corners.mean(0))  # OpenCV also fills the pixels that an edge runs through
        cv2.fillPoly(known, [np.rint(corners * 2**_SUBPIXEL).astype(np.int32)], 1, shift=_SUBPIXEL)
    if preprocessor.camera.roi is not None:
        known &= view.mask(preprocessor.camera.roi[: example.image.scene.height])
    left, top, width, height = cv2.boundingRect(known)
    pieces = []
    for tile, core in view.tiles(Rect(left, top, left + width, top + height).within(own), wide=False):
        inside, dots = known[tile.place.seen_from(view.place).slices] > 0, tile.from_image(example.dots.points)
        near = tile.rect.grown(2).holds(dots)
        if inside[core.slices].any():
            pieces.append(Piece(number, tile, core, inside, dots[near], np.flatnonzero(near)))
    return pieces


def hold_out(pieces: Sequence[Piece], video: bool) -> tuple[list[Piece], list[Piece]]:
    """The pieces to learn from, and those to check on, with about a sixth of the dots.

    Whole pieces are held out if there are enough: spread evenly, or the last frames of a video, whose
    neighbours show the same objects. Otherwise a strip of each piece is.
    """
    dotted = [i for i, piece in enumerate(pieces) if len(piece.taught)]
    if len(dotted) * _HELD_OUT >= 1:
        count = round(len(dotted) * _HELD_OUT)
        by_crowding = sorted(dotted, key=lambda i: len(pieces[i].taught))
        held = dotted[-count:] if video else [by_crowding[int((k + 0.5) * len(dotted) / count)] for k in range(count)]
        return [p for i, p in enumerate(pieces) if i not in held], [pieces[i] for i in sorted(held)]
    learn, check = [], []
    for piece in pieces:
        dots = piece.taught
        if len(dots) < _LEAST_TO_SPLIT:
            learn.append(piece)
            continue
        axis = int(np.ptp(dots, axis=0).argmax())
        places, first = np.sort(dots[:, axis]), len(dots) - round(len(dots) * _HELD_OUT)
        strip = np.indices(piece.known.shape)[1 - axis] > (places[first - 1] + places[first]) / 2
        learn.append(replace(piece, known=piece.known & ~strip))
        check.append(replace(piece, known=piece.known & strip))
    return learn, check


def without(piece: Piece, held: Sequence[Piece]) -> Piece:
    """A piece of another octave, less all that is held out."""
    known = piece.known.copy()
    for other in (other for other in held if other.example == piece.example):
        left, top, width, height = cv2.boundingRect(other.answered.view(np.uint8))
        corners = piece.view.from_image(other.view.to_image(np.array([[left, top], [left + width, top + height]])))
        known[Rect(*np.rint(corners).astype(int).ravel().tolist()).within(piece.view.rect).slices] = False
    return replace(piece, known=known)
