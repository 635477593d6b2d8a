"""Choosing among the objects that several scales show: one large object, or the smaller ones within it.

The sightings form a forest, in which each one's parent is the sighting at a coarser scale that holds its centre. A
small perceptron, the referee, gives each the chance that it is one whole object. The labelling of greatest score then
picks from the forest as it picks from the extremal regions.
"""

from typing import NamedTuple

import numpy as np
import shapely

from unclump.data.rings import to_complex, to_points, unit
from unclump.engines.regions.growing import ring_axes, ring_lengths
from unclump.engines.regions.inference import best_labelling
from unclump.engines.regions.parameters import ModelParameters
from unclump.engines.regions.sightings import Sightings, in_its_octave
from unclump.engines.regions.tree import accumulated, holders
from unclump.nn.trunk import Weights, sigmoid, with_biases

_SMALL, _SMALL_SHARE, _SMALL_COUNT = 7.5, 0.05, 3  # working pixels; so many such objects call for the finer octave
_SIZE_STEPS = np.arange(-1, 11, 0.25)  # of the logarithm, to base 2, of a diameter in the working scale's pixels
# The chance from which a sighting is taken: by the built-in model and by a taught one, whose dots have vouched for
# its working scale; and at any other octave.
_LEAST, _LEAST_ELSEWHERE = (0.16, 0.05), 0.18
_DOTS = 300  # with more, that falls: they may be of things that the referee, which knows only the simulator, doubts
# An image's objects are at a coarser octave if the mean clarity there is over the first, and so many times that of
# the working scale, with such a share of its sightings. Finer ones are then mostly parts, and need the last chance.
_CLEAR, _CLEARER, _MOST, _LEAST_FINER = 0.45, 1.25, 0.3, 0.5
_POWER = 1.2  # of its diameter, by which a sighting's score is weighed against those within it
_SHARP = (9, 18, 24, 32), (0.8, 1, 1, 0.9)  # by its diameter in its octave: a preference for where it is best drawn
# A sighting is the whole of a finer one if it is so many widths and working pixels long, so much longer than that, and
# at most so much wider. It then has this chance at least.
_SLENDER, _LONG, _LONGER, _WIDER, _WHOLE = 4.0, 15.0, 1.25, 2.5, 0.3
FEATURES = 30
_ALIKE = 0.4  # of those logarithms


def calls_for_finer(diameters: np.ndarray) -> bool:
    """Whether enough of the objects at the working scale, of these diameters there, are small."""
    return bool((diameters < _SMALL).sum() >= max(_SMALL_COUNT, _SMALL_SHARE * len(diameters)))


def referee_shapes(hidden: int) -> dict[str, tuple[int, ...]]:
    return with_biases({"hidden": (FEATURES, hidden), "out": (hidden, 1)})


def chances_of(features: np.ndarray, referee: Weights) -> np.ndarray:
    hidden = np.maximum(features @ referee["hidden"] + referee["hidden_bias"], 0)
    return sigmoid(hidden @ referee["out"] + referee["out_bias"])[:, 0]


class Ruling(NamedTuple):
    objects: Sightings
    chances: np.ndarray  # that each is one whole object
    passed_over: float  # the summed chances of the sightings that nothing chosen explains

    @property
    def usual_octave(self) -> int:
        """That from which most of the objects come."""
        return int(np.bincount(self.objects.octaves + 1).argmax()) - 1 if len(self.chances) else 0

    def take(self, keep: np.ndarray) -> Ruling:
        return Ruling(self.objects.take(keep), self.chances[keep], self.passed_over)


def chosen(seen: Sightings, model: ModelParameters) -> Ruling:
    """The sightings that are likeliest to be objects, none of them within another."""
    if model.referee is None or not len(seen.centres):
        return Ruling(seen, seen.support * (1 + seen.sureness) / 2, 0.0)
    nesting, diameters = nested(seen), seen.diameters
    chances = chances_of(evidence(seen, nesting, model.preprocessor.working_diameter), model.referee)
    eligible = in_its_octave(seen.octaves, diameters / seen.coarseness)
    unseen = np.bincount(nesting[0], minlength=len(chances)) == 0  # by any finer octave, for which it is too long
    eligible |= unseen & _slender(seen) & (chances > _LEAST_FINER)
    wholes, middles = _cut_short(seen, *nesting)
    chances[wholes], eligible[wholes] = np.maximum(chances[wholes], chances[middles].clip(_WHOLE)), True
    seen = _narrowed(seen, wholes, middles)
    parent = _parents(eligible, *nesting)
    home = _home_octave(seen.octaves, chances * seen.sureness * eligible)
    least = np.where(seen.octaves == home, _LEAST[model.trained] * _DOTS / max(model.dots, _DOTS), _LEAST_ELSEWHERE)
    least[(seen.octaves < home) & (home > 0)] = _LEAST_FINER
    scores = (chances - least) * diameters**_POWER * eligible * np.interp(diameters / seen.coarseness, *_SHARP)
    taken = best_labelling(parent, scores[:, None]) > 0
    related = (holders(parent, taken)[:-1] >= 0) | (accumulated(parent, taken[:, None].astype(float))[:, 0] > 0)
    return Ruling(seen.take(taken), chances[taken], float(chances[eligible & ~related].sum()))


def _home_octave(octaves: np.ndarray, clarity: np.ndarray) -> int:
    """The working scale, unless a coarser one sees most things far more clearly, as it does under a stronger lens."""
    counts = np.bincount(octaves[octaves >= 0], minlength=1)
    means = np.bincount(octaves[octaves >= 0], clarity[octaves >= 0], 1) / (counts + 1)
    clearer = (means > max(_CLEARER * means[0], _CLEAR)) & (counts > _MOST * counts[0])
    return int(np.argmax(means * clearer))


def _parents(eligible: np.ndarray, outer: np.ndarray, inner: np.ndarray) -> np.ndarray:
    parent = np.full(len(eligible), len(eligible), np.int32)
    np.minimum.at(parent, inner[eligible[outer]], outer[eligible[outer]])
    return np.where(parent < len(eligible), parent, np.int32(-1))


def _extents(seen: Sightings) -> tuple[np.ndarray, np.ndarray]:
    """Each one's length and width."""
    lengths = ring_lengths(seen.rings) + 1e-3
    return lengths, seen.diameters**2 / lengths


def _slender(seen: Sightings) -> np.ndarray:
    lengths, widths = _extents(seen)
    return (seen.octaves > 0) & (lengths > np.maximum(_SLENDER * widths, _LONG * seen.coarseness))


def _cut_short(seen: Sightings, outer: np.ndarray, inner: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Very slender sightings, and the one within each, of which the next finer octave saw only the middle."""
    near = seen.octaves[outer] == seen.octaves[inner] + 1
    outer, inner, (lengths, widths) = outer[near], inner[near], _extents(seen)
    alone, slender = np.bincount(outer)[outer] == 1, _slender(seen)[outer]
    same = alone & slender & (lengths[outer] > _LONGER * lengths[inner]) & (widths[outer] < _WIDER * widths[inner])
    return outer[same], inner[same]


def _narrowed(seen: Sightings, wholes: np.ndarray, middles: np.ndarray) -> Sightings:
    """With each whole as wide as its middle, which the finer octave drew better."""
    if not len(wholes):
        return seen
    rings, widths = seen.rings.copy(), _extents(seen)[1]
    axes = unit(to_complex(ring_axes(rings[wholes])))[:, None]
    local = to_complex(rings[wholes] - seen.centres[wholes, None]) / axes
    local.imag *= np.minimum(widths[middles] / widths[wholes], 1)[:, None]
    rings[wholes] = to_points(local * axes) + seen.centres[wholes, None]
    return seen._replace(rings=rings)


def evidence(seen: Sightings, nesting: tuple[np.ndarray, np.ndarray], typical: float) -> np.ndarray:
    """A row of features for each sighting. They must come with the finest first.

    `typical` is the diameter that is looked for, in the pixels of the working scale.
    """
    count, diameters = len(seen.centres), seen.diameters + 1e-3
    own, eligible = np.log2(diameters / seen.coarseness), in_its_octave(seen.octaves, diameters / seen.coarseness)
    sizes, belief = own + seen.octaves, seen.support * np.sqrt(seen.sureness)
    outer, inner = nesting
    near = seen.octaves[outer] == seen.octaves[inner] + 1
    outer, inner = outer[near], inner[near]
    apart = np.linalg.norm(seen.centres[outer] - seen.centres[inner], axis=1) / diameters[outer]
    same = np.exp(-(((sizes[outer] - sizes[inner]) / 0.3) ** 2) - (apart / 0.25) ** 2)
    relations = np.zeros((6, count))
    for row, (whose, other) in enumerate(((inner, outer), (outer, inner))):
        np.maximum.at(relations[row], whose, same * belief[other])
    np.maximum.at(relations[2], inner, (1 - same) * belief[outer] * seen.cues[outer, 0] * eligible[outer])
    parts = (1 - same) * belief[inner]
    relations[3] = np.bincount(outer, parts * np.minimum(diameters[inner] / diameters[outer], 1) ** 2, count)
    relations[4] = np.log1p(np.bincount(outer, parts, count))
    relations[5] = np.log1p(np.bincount(outer, parts * seen.cues[inner, 0], count))

    weight = (belief * np.minimum(seen.cues[:, 0], 1)) ** 2 * eligible + 1e-6
    steps = np.clip(np.searchsorted(_SIZE_STEPS, sizes), 0, len(_SIZE_STEPS) - 1)
    alike = np.exp(-(((_SIZE_STEPS[:, None] - _SIZE_STEPS) / _ALIKE) ** 2) / 2)
    number, area = (alike @ np.bincount(steps, weight * by, len(alike)) for by in (1, diameters**2))
    usual = np.average(seen.cues[:, :3], 0, weight)
    polarity = np.average(seen.contrasts, weights=weight) / (np.average(np.abs(seen.contrasts), weights=weight) + 1e-6)
    strength = np.average(np.abs(seen.contrasts), weights=weight) + 0.02
    return np.column_stack(
        [
            *(seen.support, seen.sureness, belief, np.log(np.bincount(seen.clumps)[seen.clumps])),
            *(own - 3.5, seen.octaves == 0, seen.octaves < 0, seen.octaves == seen.octaves[0]),
            *((sizes - np.log2(typical)).clip(-3, 3) / 2, seen.cues, seen.cues[:, :3] - usual, relations.T),
            *(
                np.sqrt(number / number.max())[steps],
                np.sqrt(area / area.max())[steps],
                np.log1p(number).clip(0, 2)[steps] / 2,
            ),
            *(np.tanh(seen.contrasts / strength) * polarity, np.tanh(np.abs(seen.contrasts) / strength)),
        ]
    )


def nested(seen: Sightings) -> tuple[np.ndarray, np.ndarray]:
    """Each sighting that holds the centre of a finer one, and that one."""
    coarse = np.flatnonzero(seen.octaves > seen.octaves[0])
    polygons = shapely.polygons(seen.rings[coarse, ::2]) if len(coarse) else []
    outer, inner = shapely.STRtree(shapely.points(seen.centres)).query(np.array(polygons, object), "contains")
    above = seen.octaves[coarse[outer]] > seen.octaves[inner]
    return coarse[outer][above], inner[above]
