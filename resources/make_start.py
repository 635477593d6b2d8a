"""Remake the starting model from the simulator alone: python resources/make_start.py

The run is seeded, uses one core, and needs scikit-image for the photographs behind some scenes.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import cv2
import numpy as np
import skimage.data
from threadpoolctl import threadpool_limits
from tqdm import trange

from unclump.data.dots import DEFAULT_CLASS
from unclump.data.geometry import Rect, rays_within
from unclump.engines.regions import ssvm
from unclump.engines.regions.camera import Camera
from unclump.engines.regions.learned import LARGEST_TUPLE, LearnedSurface, fit_tuples
from unclump.engines.regions.model import Model
from unclump.engines.regions.network import unet
from unclump.engines.regions.network.architecture import STARTING_ARCHITECTURE
from unclump.engines.regions.network.crops import Augmentation, TrainingSample, batch_of, planes_of
from unclump.engines.regions.preprocessing import Preprocessor
from unclump.imaging.exposure import compress_tails, normalised
from unclump.imaging.resampling import rescale_points, resize
from unclump.io.stored.model import save_model
from unclump.nn.optimiser import Optimiser
from unclump.nn.trunk import Weights
from unclump.simulate import Style, render
from unclump_resources import STARTING_MODEL


class Phase(NamedTuple):
    steps: int
    rate: float
    loss_weights: unet.LossWeights


SEED = 0
FINDING = Phase(56_000, 1.5e-3, unet.LossWeights(mass=0, rays=2))
OUTLINING = Phase(12_000, 6e-4, unet.LossWeights(mass=3, rays=40))
CROPS, SIDE = 16, 64
DECAY = 0.1
TUPLE_SCENES = 2500
TUPLES = ssvm.SvmSettings(cost=0.01, passes=20, penalty="unscaled", largest=LARGEST_TUPLE)
POOL = 1500  # scenes in memory; every step replaces the oldest
PHOTOGRAPHS = ("astronaut", "brick", "camera", "chelsea", "coffee", "grass", "moon", "page", "rocket", "text")
AUGMENTATION = Augmentation(zoom=0.06, gain=0.2, offset=0.1, tint=0.1, exact=0.5)


def photographs() -> list[np.ndarray]:
    return [getattr(skimage.data, name)() for name in PHOTOGRAPHS]


def lessons(rng: np.random.Generator) -> Iterator[TrainingSample]:
    """Scenes of every style, drawn at twice the working scale and then seen as a user's image would be."""
    backdrops = photographs()
    while True:
        style, diameter, side = Style.random(rng), 2 * rng.uniform(8, 16), int(rng.integers(76, 116))
        style = replace(style, cover=0) if rng.random() < 0.04 else style
        scene = render(style, rng, (2 * side, 2 * side), diameter, backdrops)
        pixels = resize(scene.pixels.astype(np.float32), side, side)
        contrast = np.subtract(style.colours[0], style.backdrop)
        if rng.random() < 0.15 and abs(contrast.mean()) > 0.15:
            quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(60, 95))]
            jpeg = cv2.imencode(".jpg", np.rint(pixels).astype(np.uint8), quality)[1]
            pixels = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR), np.float32)
        if rng.random() < 0.35:
            pixels = np.ascontiguousarray(pixels[..., np.abs(contrast).argmax(), None])
        levels = normalised(pixels, np.ones(pixels.shape[2]), whole_numbers=True)
        if len(scene.dots) and rng.random() < 0.4:  # part of a larger image, with a wider or narrower range
            gain = np.exp(rng.uniform(-1.5, 0) if rng.random() < 0.85 else rng.uniform(0, 2))
            pivot = rng.choice([-1, rng.uniform(-1, 1)]) if gain < 1 else np.median(levels)
            levels = compress_tails((levels - np.float32(pivot)) * np.float32(gain) + np.float32(pivot))
        rays = rays_within(scene.labels, scene.dots, 2.2 * diameter) / 2
        known, classes = np.ones((side, side), np.float32), np.zeros(len(rays), int)
        yield TrainingSample(planes_of(levels), known, rescale_points(scene.dots, 0.5), rays, classes)


def train_network(weights: Weights, phase: Phase, rng: np.random.Generator) -> None:
    """One phase of training, in place. The rate warms up, holds for a while and falls to nothing."""
    stream = lessons(rng)
    optimiser, pool = Optimiser(weights, DECAY), deque(islice(stream, POOL // 3), POOL)
    for step in trange(phase.steps, mininterval=10):
        pool.append(next(stream))
        chosen = [pool[i] for i in rng.integers(len(pool), size=CROPS)]
        places = [(lesson, rng.uniform(26, len(lesson.known) - 26, 2)) for lesson in chosen]
        rate = phase.rate * min((step + 1) / 200, 1, (phase.steps - step) / (0.85 * phase.steps))
        optimiser.step(
            unet.gradient(
                STARTING_ARCHITECTURE, weights, batch_of(places, SIDE, AUGMENTATION, rng), phase.loss_weights
            ),
            rate,
        )


def finish(weights: Weights, rng: np.random.Generator) -> Model:
    """Train the structured SVM on the network's surfaces of scenes that it has not seen."""
    surface, samples = LearnedSurface(STARTING_ARCHITECTURE, weights), []
    for lesson in islice(lessons(rng), TUPLE_SCENES):
        whole = Rect(0, 0, *lesson.known.shape)
        samples.append(surface.read(*surface.run(lesson.planes)).sample(lesson.dots, lesson.known > 0, whole))
    preprocessor = Preprocessor(12.0, 1.0, np.ones(3), Camera())
    tuples = fit_tuples(samples, TUPLES, rng)
    return Model(preprocessor, surface, tuples, ssvm.counting_bias(samples, tuples), (DEFAULT_CLASS,))


if __name__ == "__main__":
    with threadpool_limits(1):
        first, second, third = (np.random.default_rng(SEED + n) for n in range(3))
        network = unet.random_weights(STARTING_ARCHITECTURE, first)
        train_network(network, FINDING, first)
        train_network(network, OUTLINING, second)
        save_model(finish(network, third), STARTING_MODEL)
