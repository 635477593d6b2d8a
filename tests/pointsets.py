"""Chui and Rangarajan's test series, and the engine's TPS-RPM set up for bare points."""

import numpy as np

from piles import SHARED
from unclump.data.rings import to_complex
from unclump.engines.contours import rpm
from unclump.engines.contours.grid import gridded

FOLDER = SHARED / "pointsets"
SERIES = ("def", "noise", "outlier", "occlusion")
ANNEALING = rpm.Annealing(first=1.0, last=0.03, steps=80, stiffness=3.0, outlier=0.2, clutter=0.001, sweeps=12)


def registered(model, scene, modes=40, annealing=ANNEALING):
    """Where the model's points lie in the scene. With no modes of bending, the fit is affine."""
    size = np.sqrt((np.abs(model - model.mean()) ** 2).mean())
    targets = gridded(scene, np.zeros_like(scene), np.ones(len(scene)), np.full(len(scene), -1), size / 4)
    bending, freedom = 0.3 * rpm.bending_modes(model / size, modes), np.array([0.15, 0.15, 0])
    starts, links = model[None], np.zeros((0, 2), np.int64)
    return rpm.fit(starts, 0 * starts, np.array([size]), freedom, bending, links, targets, np.array([-1]), annealing)[0]


def errors(shape, series, level, trials=range(1, 21), folder=FOLDER, **options):
    """For each trial, the mean distance from a model's point to its true partner. The rows are shuffled."""
    model = to_complex(np.loadtxt(folder / f"{shape}_model.csv", delimiter=",", skiprows=1))
    table = np.loadtxt(folder / f"{shape}_{series}.csv", delimiter=",", skiprows=1)
    results = []
    for trial in trials:
        rows = np.random.default_rng(trial).permutation(table[(table[:, 0] == level) & (table[:, 1] == trial)])
        scene, partners = to_complex(rows[:, 2:4]), rows[:, 4].astype(int)
        results.append(np.abs(registered(model, scene, **options)[partners] - scene)[partners >= 0].mean())
    return np.array(results)
