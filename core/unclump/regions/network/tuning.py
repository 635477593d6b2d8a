"""Tuning the starting weights on a user's dots."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from unclump.geometry import RAYS, values_at
from unclump.progress import Progress
from unclump.regions.exposure import normalised
from unclump.regions.network import unet
from unclump.regions.network.crops import INSIDE, Lesson, Variety, batch_of
from unclump.regions.network.optimiser import Optimiser

CROPS, SIDE = 4, 64
RATE = 2e-3
_WARM_UP = 10
_NEAR_DOTS = 0.0  # the share of crops that are cut at a dot, and not just anywhere
_BLANK = 0.02  # the share that show only noise, so that an empty image goes on counting 0
_AVERAGED = 0.1  # the weights handed out are a running mean over about this share of the steps
_PLACES = 4000


def steps_for(dots: int) -> int:
    """More dots can be learned from for longer, before the network starts to learn them by heart."""
    return int(np.clip(60 * dots ** (1 / 3), 150, 750))


class Tuner:
    """A run of a fixed number of steps, which can pause to hand out its weights or to change its lessons."""

    def __init__(self, start: unet.Weights, steps: int, variety: Variety, rng: np.random.Generator) -> None:
        self._optimiser = Optimiser({name: array.copy() for name, array in start.items()})
        self._mean = {name: array.copy() for name, array in start.items()}
        self._steps, self._variety, self._rng, self._done = steps, variety, rng, 0

    def advance(self, lessons: Sequence[Lesson], share: float, progress: Progress) -> unet.Weights:
        """Learn from `lessons` until `share` of the run is done."""
        places, weights = self._places(lessons), self._optimiser.weights
        while self._done < share * self._steps:
            progress("", self._done / self._steps)
            batch = batch_of([next(places) for _ in range(CROPS)], SIDE, self._variety, self._rng)
            rate = RATE * min((self._done + 1) / _WARM_UP, 1 - self._done / self._steps)
            self._optimiser.step(unet.gradient(weights, batch), rate)
            self._done += 1
            if self._done % 4 == 0:
                for name, mean in self._mean.items():
                    mean += (weights[name] - mean) * min(1, 4 / (_AVERAGED * self._done))
        return {name: mean.copy() for name, mean in self._mean.items()}

    def _places(self, lessons: Sequence[Lesson]) -> Iterator[tuple[Lesson, np.ndarray]]:
        rng = self._rng
        areas = np.array([lesson.known.sum(dtype=float) for lesson in lessons])
        dotted, anywhere = [], []
        for lesson, area in zip(lessons, areas, strict=True):
            dotted += [(lesson, dot) for dot in lesson.dots[values_at(lesson.known, lesson.dots) > 0]]
            pixels = rng.choice(np.flatnonzero(lesson.known), int(np.ceil(_PLACES * area / areas.sum())))
            anywhere += [(lesson, point) for point in np.column_stack(np.divmod(pixels, lesson.known.shape[1])[::-1])]
        while True:
            if rng.random() < _BLANK:
                yield _blank(lessons[0].planes.shape[2], rng), np.full(2, SIDE / 2)
                continue
            near = rng.random() < _NEAR_DOTS
            options = dotted if near and dotted else anywhere
            lesson, point = options[rng.integers(len(options))]
            half = np.array(lesson.known.shape[::-1]) / 2
            room = np.maximum(half - 0.35 * SIDE, 2)  # keeps most of the crop on the image
            yield lesson, np.clip(point + rng.uniform(-0.3, 0.3, 2) * SIDE, half - room, half + room)


def _blank(planes: int, rng: np.random.Generator) -> Lesson:
    """Faint noise, grey or coloured and more or less smooth, perhaps on uneven light."""
    side = SIDE + int(rng.integers(-12, 40))
    noise = rng.standard_normal((side, side, rng.choice([1, 3])), np.float32)
    noise = np.atleast_3d(cv2.GaussianBlur(noise, (0, 0), rng.uniform(0.1, 1.2)))
    noise += np.linspace(0, rng.choice([0, rng.uniform(0, 30)]), side, dtype=np.float32)[:, None, None]
    given = np.zeros((side, side, planes), np.float32)
    given[..., :INSIDE] = normalised(noise * np.float32(rng.uniform(0, 3)), np.ones(noise.shape[2]), whole_numbers=True)
    given[..., INSIDE] = 1
    return Lesson(given, np.ones((side, side), np.float32), np.zeros((0, 2)), np.zeros((0, RAYS)), np.zeros(0, int))
