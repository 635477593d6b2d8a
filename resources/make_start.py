"""Remake the starting model from the simulator alone: python resources/make_start.py

The run is seeded, needs no GPU, and needs scikit-image for the photographs behind some scenes.
"""

from dataclasses import replace
from itertools import islice

import numpy as np
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from lessons import lessons
from pretraining import Phase, steps_of
from refereeing import SCENES, fitted_referee, judged
from unclump.data.dots import DEFAULT_CLASS
from unclump.data.geometry import Rect
from unclump.engines.regions import ssvm
from unclump.engines.regions.camera import Camera
from unclump.engines.regions.learned import LARGEST_TUPLE, LearnedSurface, fit_tuples
from unclump.engines.regions.model import Model
from unclump.engines.regions.network import unet
from unclump.engines.regions.network.architecture import STARTING_ARCHITECTURE
from unclump.engines.regions.network.crops import SEEN
from unclump.engines.regions.network.network import Network
from unclump.engines.regions.preprocessing import Preprocessor
from unclump.io.stored.model import save_model
from unclump.nn.trunk import Weights, halved
from unclump_resources import STARTING_MODEL

SEED = 0
PLAIN, WITH_MASS = (unet.LossWeights(mass, shapes=0.15, classes=0) for mass in (0, 3))
PHASES = (
    Phase(7_000, (1.5e-3, 1.5e-3), PLAIN, choosy=False),
    Phase(18_000, (1.5e-3, 1.5e-3), PLAIN),
    Phase(13_000, (1.5e-3, 6e-4), WITH_MASS),
    Phase(11_000, (6e-4, 0), WITH_MASS),
)
TUPLE_SCENES = 700
TUPLES = ssvm.SvmSettings(cost=0.01, passes=15, penalty="unscaled", largest=LARGEST_TUPLE)


def finish(weights: Weights, rng: np.random.Generator) -> Model:
    """Train the structured SVM, and then the referee, on scenes that the network has not seen."""
    network, samples = Network(STARTING_ARCHITECTURE, halved(weights)), []
    surface = LearnedSurface(network, network)
    for lesson in islice(lessons(rng), TUPLE_SCENES):
        dots, whole = lesson.dots[np.interp(lesson.sizes, *SEEN) > 0.5], Rect(0, 0, *lesson.known.shape)
        samples.append(surface.survey_planes(lesson.planes).sample(dots, lesson.known > 0, whole))
    preprocessor = Preprocessor(12.0, 1.0, np.ones(3), Camera())
    tuples = fit_tuples(samples, TUPLES, rng)
    model = Model(preprocessor, surface, tuples, ssvm.counting_bias(samples, tuples), (DEFAULT_CLASS,))
    return replace(model, referee=fitted_referee(*judged(model, SCENES, rng)))


if __name__ == "__main__":
    with threadpool_limits(1):
        generator = np.random.default_rng(SEED)
        learned = unet.random_weights(STARTING_ARCHITECTURE, generator)
        for phase in PHASES:
            for _ in tqdm(steps_of(learned, phase, generator), total=phase.steps, mininterval=10):
                pass
        save_model(finish(learned, generator), STARTING_MODEL)
