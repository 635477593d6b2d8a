"""Training the referee, which chooses among the objects that several scales show, on simulated scenes."""

from dataclasses import replace

import numpy as np
from sklearn.neural_network import MLPClassifier

from lessons import photographs, scene_of
from unclump.data.geometry import values_at
from unclump.engines.regions.camera import Camera
from unclump.engines.regions.model import Model
from unclump.engines.regions.network.crops import FINENESS
from unclump.engines.regions.octaves import evidence, nested
from unclump.engines.regions.search import searched
from unclump.engines.regions.sightings import in_its_octave
from unclump.images.opening import open_image
from unclump.imaging.resampling import rescale_points
from unclump.nn.trunk import Weights

SCENES, HIDDEN, PANEL = 1500, 24, 4
_MISSTATED = 0.5  # the share of scenes whose objects are not of the stated size
_SIZE_LEEWAY, _PLACE_LEEWAY = 1.4, 0.35  # a right sighting's diameter is within this ratio, and its centre this near


def judged(model: Model, scenes: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The features of the sightings in so many scenes, whether each is right, and how much it counts."""
    backdrops, rows = photographs(), []
    model = replace(model, referee={})
    for _ in range(scenes):
        diameter = 11 * (30 / 11) ** rng.random()
        stated = diameter * 2 ** (rng.uniform(-2.2, 1) if rng.random() < _MISSTATED else rng.normal(0, 0.2))
        scene = scene_of(rng, int(min(10 * diameter, 22 * stated, 200)), diameter, backdrops)
        image = open_image(scene.pixels.clip(0, 65535).astype(np.uint16))
        aimed = model.aimed_at([image], stated, Camera())
        if not len((seen := searched(image, aimed).seen).centres):
            continue
        owners = values_at(scene.labels, rescale_points(seen.centres, FINENESS))
        sizes = 2 * np.sqrt(np.bincount(scene.labels.ravel(), minlength=len(scene.dots) + 1) / np.pi)[owners] / FINENESS
        apart = np.linalg.norm(seen.centres - np.vstack([[0, 0], scene.dots])[owners], axis=1)
        right = (
            (owners > 0)
            & (np.abs(np.log(seen.diameters / sizes)) < np.log(_SIZE_LEEWAY))
            & (apart < _PLACE_LEEWAY * sizes)
        )
        eligible = in_its_octave(seen.octaves, seen.diameters / seen.coarseness)
        weights = np.full(len(right), (eligible.sum() + 20) ** -0.5)
        features = evidence(seen, nested(seen), aimed.preprocessor.working_diameter)
        rows.append([own[eligible] for own in (features, right, weights)])
    features, right, weights = map(np.concatenate, zip(*rows, strict=True))
    return features, right, weights


def fitted_referee(features: np.ndarray, right: np.ndarray, weights: np.ndarray) -> Weights:
    """The mean log odds of several perceptrons, as one wider one. Each alone has whims on real images."""
    panel = [
        MLPClassifier((HIDDEN,), alpha=0.02, batch_size=512, learning_rate_init=4e-3, random_state=seed).fit(
            features, right, sample_weight=weights / weights.mean()
        )
        for seed in range(PANEL)
    ]
    referee = {
        "hidden": np.hstack([one.coefs_[0] for one in panel]),
        "hidden_bias": np.hstack([one.intercepts_[0] for one in panel]),
        "out": np.vstack([one.coefs_[1] for one in panel]) / PANEL,
        "out_bias": np.mean([one.intercepts_[1] for one in panel], 0),
    }
    return {name: array.astype(np.float32) for name, array in referee.items()}
