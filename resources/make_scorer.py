"""Remake the contour engine's scorer from the simulator alone: python resources/make_scorer.py

The engine searches simulated piles with the scorer that it has so far, and the truth then teaches the scorer
about those very candidates. The run is seeded, and needs the edge network and scikit-image.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache, partial
from multiprocessing import get_context

import cv2
import numpy as np
import shapely
import skimage.data
from threadpoolctl import threadpool_limits
from tqdm import tqdm, trange

from lessons import photographs
from unclump.data.rings import inward, region_of, resampled, smoothed, spaced, to_points
from unclump.engines.contours import context, decision, scorer, strips
from unclump.engines.contours.candidates import Candidates
from unclump.engines.contours.matcher import Matcher
from unclump.engines.contours.pattern import POINTS
from unclump.engines.contours.scorer import DILATIONS, GIST, HIDDEN, Tape
from unclump.engines.contours.search import Search
from unclump.engines.contours.template import Ranges, Template
from unclump.evaluation import overlaps
from unclump.images.image import Image
from unclump.nn.optimiser import Optimiser
from unclump.nn.trunk import Weights, sigmoid, with_biases
from unclump.simulate import Pile, Setup
from unclump.simulate.heap import Heap
from unclump_resources import SCORER_WEIGHTS

SEED = 0
GENERATIONS = (
    (150, 600),
    (450, 2000),
    (1500, 5000),
    (8000, 30_000),
)  # piles, and steps of learning from all strips so far
CONTEXT_PILES, CONTEXT_STEPS = 3600, 14_000
STRIPS_A_PILE, ROWS_A_PILE = 100, 300
REAL = (0.45, 0.63)  # the overlaps between which a candidate becomes a real object
SCENES = ("astronaut", "camera", "chelsea", "rocket")
BYTE = 32  # strips are kept as bytes, in steps of one over this
Arrays = tuple[np.ndarray, ...]


@cache
def backdrops() -> list[np.ndarray]:
    """Photographs, and small copies of those with things in them, as a working image would show them."""
    scenes = [getattr(skimage.data, name)() for name in SCENES] + [skimage.data.stereo_motorcycle()[0]] * 2
    return photographs() + [
        cv2.resize(one, None, fx=z, fy=z, interpolation=cv2.INTER_AREA) for one in scenes for z in (0.25, 0.4)
    ]


def among_photographs(
    setup: Setup, rng: np.random.Generator, size: tuple[int, int], diameter: float, count: int
) -> Pile:
    """A few objects in full view, before strangers and a photograph. Real clutter is what the edges know least."""
    look = replace(setup.look, style=replace(setup.look.style, photograph=rng.uniform(0.2, 2.2)))
    behind = replace(setup, look=look, strangers=1, cover=setup.cover * rng.random() ** 1.5).pile(
        rng, size, 0.8 * diameter
    )
    heap = Heap(replace(setup.throw, hidden=0.2, cut=False), rng, behind.frame, diameter, shared=False)
    laid = [
        heap.add([ring * diameter * grown for ring in setup.kinds[0].member(rng)])
        for grown in rng.uniform(0.8, 1.2, count)
    ]
    objects = behind.objects + [rings for rings in laid if rings]
    pixels = replace(setup, look=look).paint(objects, rng, behind.frame, diameter, backdrops())
    return Pile(pixels, objects, np.where(np.arange(len(objects)) < len(behind.objects), -1, 0), look.optics)


def job(rng: np.random.Generator) -> tuple[Pile, Matcher]:
    """A pile, and a template as a user might draw it."""
    setup, diameter = Setup.random(rng), rng.uniform(36, 54)
    if setup.kinds[0].build in ("worm", "rod"):
        diameter = rng.uniform(27, 42)
    if setup.strangers > 0.15 and setup.throw.tilt > 1:  # strangers in deep piles are what it most needs to learn
        throw = replace(setup.throw, hidden=max(setup.throw.hidden, rng.uniform(0.2, 0.65)), clumping=0.95)
        setup = replace(setup, throw=throw, cover=1.15 * setup.cover, strangers=rng.uniform(0.2, 0.42))
    absent, ranges = rng.random() < 0.13, Ranges(mirror=setup.throw.mirrored or rng.random() < 0.8)
    size = int(diameter * rng.uniform(6, 9.5)), int(diameter * rng.uniform(5, 7))
    if setup.throw.tilt < 1:
        diameter, ranges = np.exp(rng.uniform(3.6, 5)), Ranges((rng.uniform(0.5, 0.7), rng.uniform(3, 4)), (-25, 25))
        size = int(rng.uniform(2 * diameter + 40, 360)), int(rng.uniform(1.7 * diameter + 30, 300))
        pile = among_photographs(setup, rng, size, diameter, 0 if absent else int(rng.choice([1, 1, 2, 3])))
    else:
        other = replace(setup, kinds=(setup.stranger(rng),), strangers=0) if absent and rng.random() < 0.6 else None
        pile = (other or replace(setup, strangers=max(setup.strangers, absent))).pile(rng, size, diameter, backdrops())
        pile = replace(pile, kinds=np.full_like(pile.kinds, -1)) if absent else pile
    specimen = setup.specimen(rng, 48 if ranges.scale else diameter * np.exp(rng.normal(0, 0.12)))
    rings, pixels = (
        specimen.objects[0],
        specimen.pixels * np.float32(rng.choice([1, rng.uniform(0.5, 2)], p=[0.85, 0.15])),
    )
    if rng.random() < 0.3:
        shaky = spaced(rings[0], 1)
        shaky += inward(shaky) * (smoothed(rng.normal(0, 2, len(shaky)), 4) + rng.uniform(-1, 0.3))
        rings = [resampled(shaky, int(rng.integers(30, 90))), *rings[1:]]
    image = Image.from_array(pixels) if rng.random() < 0.85 else None
    holes = tuple(map(to_points, rings[1:])) if rng.random() < 0.5 else ()
    return pile, Matcher([Template(to_points(rings[0]), image, holes)], ranges)


@dataclass(frozen=True)
class Truth:
    """For each candidate: the wanted object that it overlaps most, or -1, and by how much."""

    objects: np.ndarray
    overlaps: np.ndarray

    @classmethod
    def of(cls, pile: Pile, search: Search, some: Candidates) -> Truth:
        wanted = np.flatnonzero(pile.kinds >= 0)
        true = np.array([region_of([resampled(pile.objects[i][0], 100)]) for i in wanted], object)
        rings = to_points(search.view.to_image(some.outlines[:, search.sweeps[0].pattern.outer]))
        one, other, shares = overlaps(shapely.make_valid(shapely.polygons(rings), method="structure"), true, pile.frame)
        table = np.zeros((len(some), len(true) + 1))
        table[one, other + 1] = shares
        return cls(np.append(-1, wanted)[table.argmax(1)], table.max(1))

    @property
    def verdicts(self) -> np.ndarray:
        real = np.clip((self.overlaps - REAL[0]) / (REAL[1] - REAL[0]), 0, 1)
        return np.column_stack([real, self.overlaps]).astype(np.float32)

    def marks(self, pile: Pile, search: Search, some: Candidates) -> np.ndarray:
        """Whether each point lies by a visible edge of its object, and how far inward that object's outline lies."""
        marks, units = np.zeros((len(some), POINTS, 2), np.float32), some.units
        for index in np.unique(self.objects[self.objects >= 0]):
            rings = [spaced(ring, 1.2) for ring in pile.objects[index]]
            shows, normals = pile.shows(index, np.concatenate(rings)), np.concatenate([inward(r) for r in rings])
            points = search.view.from_image(np.concatenate(rings))
            for k in np.flatnonzero(self.objects == index):
                gaps = (points - some.outlines[k, :, None]) / some.normals[k, :, None] / units[k]
                costs = np.abs(gaps.real) + 2 * np.abs(gaps.imag) + 6 * ((normals / some.normals[k, :, None]).real < 0)
                nearest = costs.argmin(1)
                depths = gaps[np.arange(POINTS), nearest].real
                marks[k, :, 0] = shows[nearest] & ((self.overlaps[k] > 0.6) | (costs.min(1) < 3))
                marks[k, :, 1] = depths.clip(-10, 10)
        return marks


def drawn_from(candidates: Candidates, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Some candidates, mostly doubtful and likely ones, and the weights that make up for that."""
    interest = 0.15 + sigmoid(candidates.verdicts[:, 0] + 3.0)
    chances = np.minimum(interest * count / (interest.sum() + 1e-9), 1)
    drawn = np.flatnonzero(rng.random(len(chances)) < chances)
    return drawn, (chances.max(initial=0) / chances[drawn]).astype(np.float32)


def lessons(contexts: bool, seed: int) -> Arrays:
    """What one pile teaches either network."""
    rng = np.random.default_rng([SEED, seed])
    pile, matcher = job(rng)
    search = matcher.search(Image.from_array(pile.pixels))
    every = search.candidates
    drawn, weights = drawn_from(every, ROWS_A_PILE if contexts else STRIPS_A_PILE, rng)
    some = every.take(drawn)
    truth = Truth.of(pile, search, some)
    if contexts:
        return decision.contexts(search, matcher.looks())[drawn], some.verdicts, truth.verdicts, weights
    seen = strips.strips_of(search.view, search.sweeps[0].pattern, some.outlines, some.hands)[0]
    return np.rint(seen.clip(-4, 3.96) * BYTE).astype(np.int8), truth.marks(pile, search, some), truth.verdicts, weights


def _use(weights: Weights) -> None:
    cv2.setNumThreads(1)
    threadpool_limits(1)
    scorer.scorer_weights = lambda: weights


def gathered(weights: Weights, contexts: bool, seeds: Iterable[int]) -> Arrays:
    with get_context("fork").Pool(initializer=_use, initargs=(weights,)) as pool:
        parts = list(tqdm(pool.imap(partial(lessons, contexts), seeds, 4), mininterval=10))
    return tuple(map(np.concatenate, zip(*parts, strict=True)))


def random_weights(rng: np.random.Generator) -> Weights:
    """A scorer that trusts a candidate by the share of its outline that lies on edges."""
    shapes: dict[str, tuple[int, ...]] = {"point": (strips.WIDTH, HIDDEN), "last": (HIDDEN, 64), "pooled": (64, 64)}
    shapes |= {"gist": (64, GIST), "verdict": (GIST, 2), "marks": (64, 2)}
    shapes |= {f"along{step}": (3 * HIDDEN, HIDDEN) for step in DILATIONS}
    shapes |= {f"whole{step}": (HIDDEN, HIDDEN) for step in DILATIONS}
    shapes |= {"first": (context.WIDTH, 96), "second": (96, 64), "change": (64, 2)}
    weights = {
        name: rng.normal(0, np.sqrt(1 / shape[0]) * (len(shape) - 1), shape).astype(np.float32)
        for name, shape in with_biases(shapes).items()
    }
    for name in ("verdict", "marks", "change"):
        weights[name] *= 0
    for name in ("point", "last", "pooled", "gist", *(f"{kind}{n}" for kind in ("along", "whole") for n in DILATIONS)):
        weights[name][:, 0] = 0
    weights["point"][strips.ON_EDGE, 0] = weights["last"][0, 0] = weights["pooled"][0, 0] = weights["gist"][0, 0] = 1
    weights["verdict"][0], weights["verdict_bias"][0] = (7, 1), -5.5
    return weights


class Backward:
    """Carries a loss's slope back through the scorer's layers, and keeps its slope at their weights."""

    def __init__(self, weights: Weights, tape: Tape) -> None:
        self.weights, self.tape, self.grads = weights, tape, dict[str, np.ndarray]()

    def __call__(self, name: str, grad: np.ndarray, rectified: bool = True) -> np.ndarray:
        x = self.tape[name]
        rows = (grad * (self.tape[f"{name}_out"] > 0) if rectified else grad).reshape(-1, grad.shape[-1])
        self.grads[name], self.grads[f"{name}_bias"] = (
            x.reshape(len(rows), -1).T @ rows,
            np.ones(len(rows), "f") @ rows,
        )
        return (rows @ self.weights[name].T).reshape(x.shape)


def verdict_error(found: np.ndarray, true: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The slope of the cross-entropies. The overlap matters only for what is more or less real."""
    return (sigmoid(found) - true) * np.column_stack([weights, 6 * weights * (true[:, 1] > 0.45)])


def strip_gradient(
    weights: Weights, seen: np.ndarray, marks: np.ndarray, true: np.ndarray, counts: np.ndarray
) -> Weights:
    tape: Tape = {}
    seen, marks, half = seen / np.float32(BYTE), marks.copy(), len(seen) // 2
    seen[:half], marks[:half] = seen[:half, ::-1], marks[:half, ::-1]  # as in a mirror
    seen[:half, :, strips.ODD] *= -1
    reading, back = scorer.read(weights, seen, tape), Backward(weights, tape)
    errors = np.stack(
        [sigmoid(reading.marks[..., 0]) - marks[..., 0], np.tanh(reading.marks[..., 1] - marks[..., 1])], 2
    )
    errors[..., 1] *= 1.5 * (true[:, 1, None] > 0.55)
    pooled = back("pooled", back("gist", back("verdict", verdict_error(reading.verdicts, true, counts), False)))
    grad = back("last", back("marks", errors / POINTS, False) + pooled[:, None] / POINTS)
    for step in reversed(DILATIONS):
        grad += back(f"whole{step}", grad.sum(1), False)[:, None] / POINTS
        beside = back(f"along{step}", grad).reshape(len(seen), POINTS, 3, HIDDEN)
        grad += np.roll(beside[:, :, 0], -step, 1) + beside[:, :, 1] + np.roll(beside[:, :, 2], step, 1)
    back("point", grad)
    return back.grads


def context_gradient(
    weights: Weights, rows: np.ndarray, verdicts: np.ndarray, true: np.ndarray, counts: np.ndarray
) -> Weights:
    tape: Tape = {}
    error, back = verdict_error(scorer.reconsider(weights, verdicts, rows, tape), true, counts), Backward(weights, tape)
    back("first", back("second", back("change", error, False)))
    return back.grads


def learn(
    weights: Weights,
    gradient: Callable[..., Weights],
    data: Arrays,
    steps: int,
    batch: int,
    decay: float,
    rng: np.random.Generator,
) -> None:
    """Change the weights that `gradient` reaches, in place."""
    optimiser = Optimiser({name: weights[name] for name in gradient(weights, *(array[:2] for array in data))})
    for step in trange(steps, mininterval=10):
        rows, rate = rng.integers(len(data[0]), size=batch), 5e-3 * min((step + 1) / 100, 1 - step / steps)
        optimiser.step([gradient(weights, *(array[rows] for array in data)).copy], rate)
        for array in optimiser.weights.values():
            array *= 1 - rate * decay * (array.ndim - 1)


if __name__ == "__main__":
    with threadpool_limits(1):
        generator, done = np.random.default_rng(SEED), 0
        judging, pools = random_weights(generator), []
        for piles, length in GENERATIONS:
            pools.append(gathered(judging, False, range(done, done := done + piles)))
            pools = [tuple(map(np.concatenate, zip(*pools, strict=True)))]
            learn(judging, strip_gradient, pools[0], length, batch=128, decay=0.03, rng=generator)
        rows = gathered(judging, True, range(done, done + CONTEXT_PILES))
        learn(judging, context_gradient, rows, CONTEXT_STEPS, batch=256, decay=0.1, rng=generator)
    np.savez_compressed(SCORER_WEIGHTS, allow_pickle=False, **judging)
