"""Remake the contour engine's edge network from the simulator alone: python resources/make_edges.py

The run is seeded, uses one core, and needs scikit-image for the photographs behind some piles.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import cv2
import numpy as np
from threadpoolctl import threadpool_limits
from tqdm import trange

from lessons import photographs
from unclump.data.geometry import Rect
from unclump.data.rings import inward, length_of, rect_around, spaced
from unclump.engines.contours.edges import LAYERS, SMALLEST_SIDE, Plane, inputs_of, unfolded
from unclump.imaging.exposure import normalised
from unclump.nn import kernels, trunk
from unclump.nn.optimiser import Optimiser
from unclump.nn.trunk import Tape, Weights
from unclump.simulate import Pile, Setup
from unclump_resources import EDGE_WEIGHTS

SEED, DECAY = 0, 0.1
CYCLES = ((44_000, 1.6e-3), (36_000, 1.1e-3))  # steps, and the highest rate
CROPS, SIDE = 4, SMALLEST_SIDE
POOL, RENEW_EVERY = 900, 3  # piles in memory, and the steps after which the oldest is replaced
RIDGE = 0.8  # the width of an edge's ridge, in pixels
EMPHASIS = np.array([1, 0.5, 0.5, 0.5, 0.5, 0.1, 0.07, 0.2], np.float32)  # on each Plane
DIRECTIONS = slice(Plane.INWARD_X, Plane.AXIS_Y + 1)
INPUTS = LAYERS[0].inputs // 4


def truth_of(pile: Pile) -> np.ndarray:
    """What the network should make of a pile."""
    height, width = pile.pixels.shape[:2]
    sums, truth = np.zeros((height * width, 5), np.float32), np.zeros((height, width, len(Plane)), np.float32)
    for index, rings in enumerate(pile.objects):
        for ring in rings:
            points = spaced(ring, 0.7)
            seen = pile.shows(index, points)
            normals, places = inward(points)[seen], points[seen]
            rows = np.column_stack([np.ones(len(places)), np.column_stack([normals, normals**2]).view(float)])
            for step in (0, 1, 1j, 1 + 1j):
                x, y = np.floor(places.real) + step.real, np.floor(places.imag) + step.imag
                share = (1 - abs(places.real - x)) * (1 - abs(places.imag - y)) * (length_of(ring) / len(points))
                cells = (y.clip(0, height - 1) * width + x.clip(0, width - 1)).astype(int)
                np.add.at(sums, cells, (rows * share[:, None]).astype(np.float32))
        here = rect_around(rings[0], 1).within(pile.frame).slices
        if pile.masks[index][here].any():
            depth = cv2.distanceTransform(pile.masks[index][here].astype(np.uint8), cv2.DIST_L2, 3)
            truth[(*here, Plane.DEPTH)] = np.maximum(truth[(*here, Plane.DEPTH)], (depth / depth.max()) ** 3)
    blurred = cv2.GaussianBlur(sums.reshape(height, width, 5), (0, 0), np.sqrt(RIDGE**2 - 1 / 6))
    truth[..., Plane.EDGE] = np.minimum(blurred[..., 0] * RIDGE * np.sqrt(2 * np.pi), 1)
    truth[..., DIRECTIONS] = blurred[..., 1:] / (blurred[..., :1] + 1e-6)
    layers = pile.masks.sum(0)
    truth[..., Plane.BODY], truth[..., Plane.OVERLAP] = layers > 0, layers > 1
    return truth


def lessons(rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Piles of every setup, each as the network's inputs followed by its truth."""
    backdrops = photographs()
    while True:
        setup, diameter = Setup.random(rng), float(np.clip(np.exp(rng.normal(np.log(44), 0.27)), 20, 90))
        side = int(np.clip(4.8 * diameter, 170, 300))
        pile = replace(setup, cover=0.08 + 1.15 * setup.cover).pile(rng, (side, side), diameter, backdrops)
        pixels = pile.pixels
        if rng.random() < 0.15:
            jpeg = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(55, 95))])[1]
            pixels = np.atleast_3d(np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_UNCHANGED)))
        levels = normalised(np.broadcast_to(pixels, (side, side, 3)).astype(np.float32), np.ones(3), True)
        if rng.random() < 0.4:  # part of a larger image, with a wider range
            pivot = np.float32(rng.uniform(-1, 1))
            levels = (levels - pivot) * np.float32(np.exp(rng.uniform(-1.3, 0))) + pivot
        truth = truth_of(pile)
        body = truth[..., Plane.BODY] > 0
        polarity = np.zeros(3)
        if 0 < body.mean() < 1:
            polarity = levels[body].mean(0) - levels[~body].mean(0)
        polarity += rng.normal(0, np.abs(polarity).max() / 8 + 1e-3, pixels.shape[2])
        if setup.look.hues > 0.1 or rng.random() < 0.02:  # the template's colour says nothing about the others
            polarity = rng.normal(0, 1) + rng.normal(0, 0.3, 3)
        yield np.dstack([inputs_of(levels, polarity / np.linalg.norm(polarity)), truth])


def crop_of(lesson: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A square of it, turned, flipped and recoloured, and perhaps hanging over its edge."""
    whole = Rect(0, 0, *lesson.shape[1::-1])
    left, top = rng.integers(-6, whole.width - SIDE + 14, 2).tolist()
    square, crop = Rect(left, top, left + SIDE, top + SIDE), np.zeros((SIDE, SIDE, lesson.shape[2]), np.float32)
    crop[square.within(whole).seen_from(square).slices] = lesson[square.within(whole).slices]
    across, down = rng.choice([-1, 1], 2)
    crop, colours = crop[::down, ::across], rng.permutation(3)
    order, gains = np.arange(lesson.shape[2]), np.ones(lesson.shape[2], np.float32)
    order[:3], order[3:6] = colours, colours + 3
    gains[:6] = -1 if rng.random() < 0.08 else 1
    gains[6] = rng.random() > 0.25  # a template with no image
    gains[INPUTS:][DIRECTIONS] = across, down, 1, across * down
    if rng.random() < 0.5:
        crop = crop.swapaxes(0, 1)
        order[INPUTS:][DIRECTIONS] = INPUTS + np.array([Plane.INWARD_Y, Plane.INWARD_X, Plane.AXIS_X, Plane.AXIS_Y])
        gains[INPUTS + Plane.AXIS_X] = -1
    mixing = np.diag(gains)[:, order]
    return (crop.reshape(-1, len(order)) @ mixing).reshape(crop.shape)


def gradient(weights: Weights, crops: np.ndarray) -> Iterator[trunk.PendingGradient]:
    """Of the cross-entropy of the chances, plus the squared error of the directions on true edges."""
    tape: Tape = []
    truth = crops[..., INPUTS:]
    error = unfolded(trunk.run(LAYERS, weights, np.ascontiguousarray(crops[..., :INPUTS]), tape)) - truth
    error *= EMPHASIS * crops[..., INPUTS - 1, None]
    error[..., DIRECTIONS] *= truth[..., Plane.EDGE, None]
    grad = kernels.bordered(len(crops), SIDE // 2, SIDE // 2, LAYERS[-1].outputs)
    grad[:, 1:-1, 1:-1] = (
        error.reshape(-1, SIDE // 2, 2, SIDE // 2, 2 * len(Plane))
        .swapaxes(2, 3)
        .reshape(len(crops), SIDE // 2, SIDE // 2, -1)
    )
    return trunk.gradient(LAYERS, weights, tape, grad)


def train(weights: Weights, steps: int, rate: float, rng: np.random.Generator) -> None:
    """One cycle, in place. The rate warms up, holds for a while and falls to nothing."""
    stream = lessons(rng)
    optimiser, pool = Optimiser(weights, DECAY), deque(islice(stream, POOL // 4), POOL)
    for step in trange(steps, mininterval=10):
        if step % RENEW_EVERY == 0:
            pool.append(next(stream))
        crops = np.stack([crop_of(pool[i], rng) for i in rng.integers(len(pool), size=CROPS)])
        optimiser.step(gradient(weights, crops), rate * min((step + 1) / 200, 1, (steps - step) / (0.85 * steps)))


if __name__ == "__main__":
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        shapes = trunk.with_biases({layer.name: layer.shape for layer in LAYERS})
        network = trunk.random_weights(shapes, np.random.default_rng(SEED))
        network["head"] /= 10
        for number, cycle in enumerate(CYCLES):
            train(network, *cycle, np.random.default_rng(SEED + 1 + number))
    np.savez_compressed(EDGE_WEIGHTS, allow_pickle=False, **{name: a.astype(np.float16) for name, a in network.items()})
