"""Training the region engine's network from random weights, on simulated scenes."""

from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import cv2
import numpy as np

from lessons import lessons
from unclump.engines.regions.network import unet
from unclump.engines.regions.network.architecture import STARTING_ARCHITECTURE
from unclump.engines.regions.network.crops import SEEN, Augmentation, TrainingSample, batch_of
from unclump.engines.regions.network.network import MARGIN, Network
from unclump.engines.regions.network.planes import bumps
from unclump.nn.optimiser import Optimiser
from unclump.nn.trunk import Weights, evaluated
from unclump.parallel import parallel_map

DECAY = 0.1
POOL = 2500  # scenes in memory; every other step replaces the oldest
PARTS = ((4, 64), (4, 64), (4, 64), (1, 128))  # of a step, each for one core: so many crops of such a side
AUGMENTATION = Augmentation(zoom=0.08, gain=0.2, offset=0.12, tint=0.1, exact=0.7, marked=0.33)
# By how well the surface fits a scene, the chance that the scene is kept. Objects that cannot be seen would teach the
# network to find some in any texture.
_KEPT, _FEW = ((0.15, 0.35), (0.08, 1.0)), 12
_WARM_UP = 200  # steps


class Phase(NamedTuple):
    steps: int
    rates: tuple[float, float]  # at its start and its end
    loss_weights: unet.LossWeights
    choosy: bool = True  # whether it leaves out most scenes in which it can make out nothing


def steps_of(weights: Weights, phase: Phase, rng: np.random.Generator) -> Iterator[int]:
    """Move the weights in place, a step at a time."""
    own, network = rng.spawn(1)[0], Network(STARTING_ARCHITECTURE, weights)
    stream = (one for one in lessons(own) if not phase.choosy or own.random() < np.interp(_fit(network, one), *_KEPT))
    optimiser, pool = Optimiser(weights, DECAY), deque(islice(stream, POOL // 6), POOL)

    def gradient(crops: int, side: int, own: np.random.Generator) -> Weights:
        chosen: list[TrainingSample] = [pool[i] for i in own.integers(len(pool), size=crops)]
        reaches = [max(len(lesson.known) / 2 - 0.42 * side, 3) for lesson in chosen]
        places = [
            (one, len(one.known) / 2 + own.uniform(-far, far, 2)) for one, far in zip(chosen, reaches, strict=True)
        ]
        batch = batch_of(places, side, AUGMENTATION, own)
        return evaluated(unet.gradient(STARTING_ARCHITECTURE, weights, batch, phase.loss_weights))

    for step in range(phase.steps):
        jobs: list[Callable[[], Any]] = [partial(list, islice(stream, step % 2))]
        jobs += [partial(gradient, *part, own) for part, own in zip(PARTS, rng.spawn(len(PARTS)), strict=True)]
        fresh, *parts = parallel_map(lambda job: job(), jobs)
        pool += fresh
        rate = np.interp(step, (0, phase.steps), phase.rates) * min(1, (step + 1) / _WARM_UP)
        optimiser.step([partial(_summed, name, parts) for name in weights], float(rate))
        yield step


def _summed(name: str, parts: list[Weights]) -> Weights:
    return {name: np.add.reduce([part[name] for part in parts])}


def _fit(network: Network, lesson: TrainingSample) -> float:
    """From 0 to 1: how much of the bumps' relief the surface has. A scene with few objects fits well enough."""
    seen = network.run(lesson.planes).surface()
    wanted = bumps(lesson.dots + MARGIN, seen.shape[1], seen.shape[0], np.interp(lesson.sizes, *SEEN))
    wanted -= cv2.GaussianBlur(wanted, (0, 0), 4)
    return float(((seen * wanted).sum() + _FEW) / ((wanted**2).sum() + _FEW))
