"""Tuning the starting weights on a user's dots."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np
lazy from scipy.spatial import KDTree

from unclump.data.geometry import values_at
from unclump.engines.regions.network import unet
from unclump.engines.regions.network.blanks import blank_sample
from unclump.engines.regions.network.crops import Augmentation, CropCentre, TrainingSample, batch_of, crops_of
from unclump.engines.regions.network.network import Network
from unclump.nn.optimiser import Optimiser
from unclump.nn.trunk import halved
from unclump.parallel import in_parallel
from unclump.progress import Progress

CROPS, SIDE = 4, 64  # a step; many small steps learn more in a second than few large ones
_RATE_PER_DOT, _FASTEST = 8e-6, 2.5e-3
_EFFORT = (0.6, 0.9, 0.98), (1.25, 1.0, 0.6)  # by the starting F1: a factor on the steps
_STEPS, _FEWEST_STEPS, _MOST_STEPS = 58, 150, 760  # for each unit of the cube root of the dots
_STRANGE_F1, _STRANGE_DOTS = (0.45, 0.6), (300, 1500)  # over which objects stop being strange, and dots suffice
_PIXELS_PER_DOT = 800  # this much dotted area, however empty, takes as long to learn as one dot
_WARM_UP = 10  # steps
_LOSS_WEIGHTS = unet.LossWeights(mass=3, shapes=0.15, classes=30)
_SPARSE = (0.3, 2.0)  # dots to a crop, over which the share of crops that are cut at a dot falls from half to none
_DRAWN = 0.5  # the share that is cut at an outline, if few of the dots have one
_BLANK = 0.02  # the share that show only noise, so that an empty image goes on counting 0
_AVERAGED = 0.1  # the weights handed out are a running mean over about this share of the steps
_OCTAVE_SHARES = {-1: 0.12, 0: 1.0, 1: 0.18, 2: 0.06, 3: 0.03}  # of the crops
_OTHER_OCTAVES = (0, 0.3), (1, 0.35)  # by the share of piled crops: a factor on the shares of all but 0
_PLACES = 4000  # at random in the dotted areas, around which crops are cut
_ZOOMS = (1.3, 2.5, 4.5), (0, 0.15, 0.45)  # by the ratio of large objects to small: the spread of the crops' zoom
_GAINS = 0.3, 0.12  # their spread without piles, and with the most: there brightness tells how many objects lie
_EXACT = 0.5
_PILED = (0.05, 0.1), (0, 0.55)  # by the share of objects that lie on others: the share of crops that are piled


class Schedule(NamedTuple):
    steps: int
    rate: float


def schedule_for(dots: int, pixels: int, classes: int, starting_f1: float, piled: float) -> Schedule:
    """How long and how fast to learn, given how well the starting network already finds the dots.

    A few dots are soon learned by heart, at the cost of all that the network knew, so they move it little.
    Objects that it finds badly are unlike any that it has seen, and get larger steps and, if there are
    dots enough, up to three times as many; those that it finds well get fewer. Classes, which it has never had
    to tell apart, get larger steps too. Objects that overlap get both, by the share of `piled` crops.
    """
    strange = np.interp(starting_f1, _STRANGE_F1, (1, 0)) * np.interp(dots, _STRANGE_DOTS, (0, 1))
    steps = np.clip(_STEPS * max(dots, pixels / _PIXELS_PER_DOT) ** (1 / 3), _FEWEST_STEPS, _MOST_STEPS) * (
        1 + 2 * strange
    )
    steps *= np.interp(starting_f1, *_EFFORT) * (1 + piled * (dots < _STRANGE_DOTS[1]))
    rate = _RATE_PER_DOT * dots + _FASTEST * ((1 - starting_f1) ** 2 + (classes > 1) / 2 + piled)
    return Schedule(int(steps), min(rate, _FASTEST))


def augmentation_for(samples: Sequence[TrainingSample], upright: bool) -> Augmentation:
    """Crops vary as the user's objects do.

    Where all objects have one size, size tells one object from two, and zooming would hide that. Where
    objects lie on each other, piling crops up shows more of the ways in which they can.
    """
    samples = [sample for sample in samples if not sample.octave]
    sizes = np.concatenate([sample.sizes for sample in samples])
    gaps = np.concatenate([KDTree(sample.dots).query(sample.dots, 2)[0][:, 1] for sample in samples])
    apart = gaps > np.median(sizes)
    low, high = np.quantile(sizes[apart] if apart.sum() > 10 else sizes, [0.1, 0.9])
    zoom = np.interp(high / low, *_ZOOMS)
    piled = np.interp(np.mean(gaps < sizes / 2), *_PILED)
    gain = float(np.interp(piled, _PILED[1], _GAINS))
    return Augmentation(not upright, _EXACT, float(zoom), gain, piled=0.0 if upright else float(piled))


class Tuner:
    """A run that can pause to hand out its weights or to change its samples."""

    def __init__(
        self,
        start: Network,
        schedule: Schedule,
        augmentation: Augmentation,
        rng: np.random.Generator,
    ) -> None:
        self._architecture, self._gradient = start.architecture, partial(unet.gradient, start.architecture)
        self._optimiser = Optimiser({name: array.copy() for name, array in start.weights.items()})
        self._mean = {name: array.copy() for name, array in start.weights.items()}
        self._schedule, self._augmentation, self._rng, self._done = schedule, augmentation, rng, 0

    def advance(self, samples: Sequence[TrainingSample], share: float, progress: Progress) -> Network:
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
        return Network(self._architecture, halved(self._mean))

    def piles(self, samples: Sequence[TrainingSample], count: int) -> list[TrainingSample]:
        """Large crops with clumps that the network has not seen. There are none unless the objects overlap."""
        places = list(
            islice(self._places([own for own in samples if not own.octave]), count if self._augmentation.piled else 0)
        )
        return crops_of(places, 2 * SIDE, self._augmentation, self._rng)

    def _places(self, samples: Sequence[TrainingSample]) -> Iterator[CropCentre]:
        """Most crops are of the working scale. The other octaves teach that clumps and parts are not objects."""
        samples = [sample for sample in samples if sample.known.any()]
        octaves = sorted({sample.octave for sample in samples})
        streams = [self._places_in([sample for sample in samples if sample.octave == octave]) for octave in octaves]
        others = np.interp(self._augmentation.piled, *_OTHER_OCTAVES)
        shares = np.cumsum([_OCTAVE_SHARES[octave] * (others if octave else 1) for octave in octaves])
        while True:
            yield next(streams[np.searchsorted(shares, self._rng.uniform(0, shares[-1]))])

    def _places_in(self, samples: Sequence[TrainingSample]) -> Iterator[CropCentre]:
        rng = self._rng
        areas = np.array([sample.known.sum(dtype=float) for sample in samples])
        dotted, drawn, anywhere = [], [], []
        for sample, area in zip(samples, areas, strict=True):
            dotted += [(sample, dot) for dot in sample.dots[values_at(sample.known, sample.dots) > 0]]
            drawn += [(sample, dot) for dot in sample.dots[values_at(sample.trust, sample.dots) == 1]]
            pixels = rng.choice(np.flatnonzero(sample.known), int(np.ceil(_PLACES * area / areas.sum())))
            anywhere += [(sample, point) for point in np.column_stack(np.divmod(pixels, sample.known.shape[1])[::-1])]
        near_dots = np.interp(len(dotted) * SIDE**2 / areas.sum(), _SPARSE, (0.5, 0)) if dotted else 0
        near_drawn = _DRAWN * (1 - len(drawn) / max(len(dotted), 1)) if drawn else 0
        while True:
            if rng.random() < _BLANK:
                yield (
                    blank_sample(SIDE + int(rng.integers(-12, 40)), rng, samples[0].planes.shape[2]),
                    np.full(2, SIDE / 2),
                )
                continue
            options = dotted if rng.random() < near_dots else anywhere
            options = drawn if near_drawn and rng.random() < near_drawn else options
            sample, point = options[rng.integers(len(options))]
            half = np.array(sample.known.shape[::-1]) / 2
            room = np.maximum(half - 0.35 * SIDE, 2)  # keeps most of the crop on the image
            yield sample, np.clip(point + rng.uniform(-0.3, 0.3, 2) * SIDE, half - room, half + room)
