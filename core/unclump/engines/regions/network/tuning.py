"""Tuning the starting weights on a user's dots."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from unclump.data.geometry import RAYS, star_diameters, values_at
from unclump.engines.regions.network import unet
from unclump.engines.regions.network.architecture import Architecture
from unclump.engines.regions.network.crops import INSIDE, Augmentation, CropCentre, TrainingSample, batch_of, crops_of
from unclump.imaging.exposure import noise_image
from unclump.nn.optimiser import Optimiser
from unclump.nn.trunk import Weights
from unclump.parallel import in_parallel
from unclump.progress import Progress

CROPS, SIDE = 4, 64  # a step; many small steps learn more in a second than few large ones
_RATE_PER_DOT, _FASTEST = 5e-6, 2e-3
_STEPS, _FEWEST_STEPS, _MOST_STEPS = 65, 150, 880  # for each unit of the cube root of the dots
_STRANGE_F1, _STRANGE_DOTS = (0.45, 0.6), (300, 1500)  # over which objects stop being strange, and dots suffice
_PIXELS_PER_DOT = 800  # this much dotted area, however empty, takes as long to learn as one dot
_WARM_UP = 10  # steps
_LOSS_WEIGHTS = unet.LossWeights(mass=3, rays=2, classes=30)
_SPARSE = (0.3, 2.0)  # dots to a crop, over which the share of crops that are cut at a dot falls from half to none
_BLANK = 0.02  # the share that show only noise, so that an empty image goes on counting 0
_AVERAGED = 0.1  # the weights handed out are a running mean over about this share of the steps
_PLACES = 4000  # at random in the dotted areas, around which crops are cut
_ZOOMS = (1.3, 2.5, 4.5), (0, 0.15, 0.45)  # by the ratio of large objects to small: the spread of the crops' zoom
_PILED = (0.05, 0.13), (0, 0.55)  # by the share of objects that lie on others: the share of crops that are piled


class Schedule(NamedTuple):
    steps: int
    rate: float


def schedule_for(dots: int, pixels: int, classes: int, starting_f1: float) -> Schedule:
    """How long and how fast to learn, given how well the starting network already finds the dots.

    A few dots are soon learned by heart, at the cost of all that the network knew, so they move it little.
    Objects that it finds badly are unlike any that it has seen, and get larger steps and, if there are
    dots enough, up to three times as many. Classes, which it has never had to tell apart, get larger steps too.
    """
    strange = np.interp(starting_f1, _STRANGE_F1, (1, 0)) * np.interp(dots, _STRANGE_DOTS, (0, 1))
    steps = np.clip(_STEPS * max(dots, pixels / _PIXELS_PER_DOT) ** (1 / 3), _FEWEST_STEPS, _MOST_STEPS) * (
        1 + 2 * strange
    )
    rate = _RATE_PER_DOT * dots + _FASTEST / 2 * ((1 - starting_f1) ** 2 + (classes > 1))
    return Schedule(int(steps), min(rate, _FASTEST))


def augmentation_for(samples: Sequence[TrainingSample], upright: bool) -> Augmentation:
    """Crops vary as the user's objects do.

    Where all objects have one size, size tells one object from two, and zooming would hide that. Where
    objects lie on each other, piling crops up shows more of the ways in which they can.
    """
    from scipy.spatial import KDTree

    sizes = np.concatenate([star_diameters(sample.rays) for sample in samples])
    gaps = np.concatenate([KDTree(sample.dots).query(sample.dots, 2)[0][:, 1] for sample in samples])
    apart = gaps > np.median(sizes)
    low, high = np.quantile(sizes[apart] if apart.sum() > 10 else sizes, [0.1, 0.9])
    zoom = np.interp(high / low, *_ZOOMS)
    piled = np.interp(np.mean(gaps < sizes / 2), *_PILED)
    return Augmentation(turn=not upright, zoom=float(zoom), piled=0.0 if upright else float(piled))


class Tuner:
    """A run that can pause to hand out its weights or to change its samples."""

    def __init__(
        self,
        architecture: Architecture,
        start: Weights,
        schedule: Schedule,
        augmentation: Augmentation,
        rng: np.random.Generator,
    ) -> None:
        self._gradient = partial(unet.gradient, architecture)
        self._optimiser = Optimiser({name: array.copy() for name, array in start.items()})
        self._mean = {name: array.copy() for name, array in start.items()}
        self._schedule, self._augmentation, self._rng, self._done = schedule, augmentation, rng, 0

    def advance(self, samples: Sequence[TrainingSample], share: float, progress: Progress) -> Weights:
        """Learn from `samples` until `share` of the run is done. Progress is that of this stretch."""
        places, weights = self._places(samples), self._optimiser.weights
        first, last = self._done, round(share * self._schedule.steps)

        def next_batch(step: int) -> unet.Minibatch | None:
            some = [next(places) for _ in range(CROPS * (step < last))]
            return batch_of(some, SIDE, self._augmentation, self._rng) if some else None

        batch = next_batch(first)
        while batch:
            progress("", (self._done - first) / (last - first))
            grads, batch = in_parallel(
                partial(self._gradient, weights, batch, _LOSS_WEIGHTS), partial(next_batch, self._done + 1)
            )
            rate = self._schedule.rate * min((self._done + 1) / _WARM_UP, 1 - self._done / self._schedule.steps)
            self._optimiser.step(grads, rate)
            self._done += 1
            if self._done % 4 == 0:
                for name, mean in self._mean.items():
                    mean += (weights[name] - mean) * min(1, 4 / (_AVERAGED * self._done))
        return {name: mean.copy() for name, mean in self._mean.items()}

    def piles(self, samples: Sequence[TrainingSample], count: int) -> list[TrainingSample]:
        """Large crops with clumps that the network has not seen. There are none unless the objects overlap."""
        places = list(islice(self._places(samples), count if self._augmentation.piled else 0))
        return crops_of(places, 2 * SIDE, self._augmentation, self._rng)

    def _places(self, samples: Sequence[TrainingSample]) -> Iterator[CropCentre]:
        rng = self._rng
        areas = np.array([sample.known.sum(dtype=float) for sample in samples])
        dotted, anywhere = [], []
        for sample, area in zip(samples, areas, strict=True):
            dotted += [(sample, dot) for dot in sample.dots[values_at(sample.known, sample.dots) > 0]]
            pixels = rng.choice(np.flatnonzero(sample.known), int(np.ceil(_PLACES * area / areas.sum())))
            anywhere += [(sample, point) for point in np.column_stack(np.divmod(pixels, sample.known.shape[1])[::-1])]
        near_dots = np.interp(len(dotted) * SIDE**2 / areas.sum(), _SPARSE, (0.5, 0)) if dotted else 0
        while True:
            if rng.random() < _BLANK:
                yield _blank(samples[0].planes.shape[2], rng), np.full(2, SIDE / 2)
                continue
            options = dotted if rng.random() < near_dots else anywhere
            sample, point = options[rng.integers(len(options))]
            half = np.array(sample.known.shape[::-1]) / 2
            room = np.maximum(half - 0.35 * SIDE, 2)  # keeps most of the crop on the image
            yield sample, np.clip(point + rng.uniform(-0.3, 0.3, 2) * SIDE, half - room, half + room)


def _blank(planes: int, rng: np.random.Generator) -> TrainingSample:
    side = SIDE + int(rng.integers(-12, 40))
    given = np.zeros((side, side, planes), np.float32)
    given[..., :INSIDE] = noise_image(side, INSIDE, rng)
    given[..., INSIDE] = 1
    return TrainingSample(
        given, np.ones((side, side), np.float32), np.zeros((0, 2)), np.zeros((0, RAYS)), np.zeros(0, int)
    )
