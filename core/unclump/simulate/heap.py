"""Throwing objects of any shape on top of each other."""

from dataclasses import dataclass

import cv2
import numpy as np

from unclump.data.geometry import Rect
from unclump.data.rings import mask_of, rect_around
from unclump.imaging.resampling import rescale_points

_CELLS = 20  # across a typical object, on the map of what is taken
_TRIES = 4


@dataclass(frozen=True)
class Throw:
    """How the objects of a pile come to lie."""

    hidden: float = 0.4  # the most of an object that others may cover
    clumping: float = 0.7  # the share that lands against another
    packed: bool = False  # whether those nestle as closely as they can, and lie as their neighbours do
    size_spread: float = 0.12  # the standard deviation of log size
    mirrored: bool = True  # whether they may lie on either face
    tilt: float = np.pi  # the most that they are turned
    cut: bool = False  # whether they may hang over the frame


class Heap:
    """Objects from the bottom one up. Where they are `shared`, the upper one also counts as covered."""

    def __init__(self, throw: Throw, rng: np.random.Generator, frame: Rect, size: float, shared: bool) -> None:
        self.throw, self.rng, self.shared, self.zoom = throw, rng, shared, min(1.0, _CELLS / size)
        self.margin = round(0.7 * size * self.zoom) if throw.cut else -2
        width, height = (int(side * self.zoom) + 2 * self.margin for side in (frame.width, frame.height))
        self.labels = np.zeros((height, width), np.intp)
        self.areas, self.covered, self.turn = np.ones(1), np.array([-np.inf]), 1 + 0j

    def add(self, rings: list[np.ndarray]) -> list[np.ndarray] | None:
        """Lay an object, which is centred on 0, on the heap. There may be no room for it."""
        throw, rng = self.throw, self.rng
        if throw.mirrored and rng.random() < 0.5:
            rings = [-ring[::-1].conjugate() for ring in rings]
        if not throw.packed or rng.random() < 0.25:
            self.turn = np.exp(1j * rng.uniform(-throw.tilt, throw.tilt))
        rings = [ring * self.turn * np.exp(1j * wobble) for wobble in [rng.normal(0, 0.08)] for ring in rings]
        rect = rect_around(rings[0] * self.zoom, 1)
        mask = mask_of([ring * self.zoom for ring in rings], rect)
        if rect.height > self.labels.shape[0] or rect.width > self.labels.shape[1]:
            return None
        for y, x in self._places(mask):
            under = self.labels[y : y + rect.height, x : x + rect.width]
            overlaps = np.bincount(under[mask > 0], minlength=len(self.areas))
            area, own = overlaps.sum(), overlaps[1:].sum() * self.shared
            if ((self.covered + overlaps) <= throw.hidden * self.areas).all() and own <= throw.hidden * area:
                under[mask > 0] = len(self.areas)
                self.areas, self.covered = np.append(self.areas, area), np.append(self.covered + overlaps, own)
                place = complex(x - rect.left - self.margin, y - rect.top - self.margin) + complex(*rng.random(2)) - 0.5
                return [ring + rescale_points(np.array(place), 1 / self.zoom) for ring in rings]
        return None

    def _places(self, mask: np.ndarray) -> list[tuple[int, int]]:
        """A few places for the mask's corner."""
        throw, rng, taken = self.throw, self.rng, (self.labels > 0).astype(np.float32)
        overlap = cv2.matchTemplate(taken, mask.astype(np.float32), cv2.TM_CCORR) / mask.sum()
        free = overlap <= throw.hidden * (1 if throw.packed else rng.uniform(0.3, 1.5)) + 1e-3
        liking = rng.random(free.shape, np.float32)
        if rng.random() < throw.clumping:
            liking += 2 * (overlap > 0.3 * throw.hidden)
            if throw.packed:
                around = cv2.dilate(mask, np.ones((3, 3), np.uint8)).astype(np.float32)
                liking = cv2.matchTemplate(taken, around, cv2.TM_CCORR) + 5 * liking
        choices = np.flatnonzero(free)
        if not len(choices):
            return []
        best = choices[np.argpartition(-liking.ravel()[choices], range(min(_TRIES, len(choices))))[:_TRIES]]
        return [divmod(int(place), free.shape[1]) for place in best]
