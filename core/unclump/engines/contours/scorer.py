"""Two small networks that weigh a fitted outline's evidence, learned from simulated piles.

The first reads the strip along one outline. The second adds what the rest of the scene says of it. Both give
the log odds that it is a real object, and the overlap with that object that it is expected to have.
"""

from typing import NamedTuple

import numpy as np

from unclump.nn.trunk import Weights, stored_weights
from unclump_resources import SCORER_WEIGHTS

DILATIONS = (1, 3, 9)  # how far along the outline each layer looks
HIDDEN, GIST = 48, 32
Tape = dict[str, np.ndarray]


class Assessment(NamedTuple):
    verdicts: np.ndarray  # (outlines, 2): the log odds of being real, and those of the overlap
    gists: np.ndarray  # (outlines, GIST): what the verdicts were drawn from
    marks: np.ndarray  # (outlines, POINTS, 2): the log odds that a point shows, and how far inward it should lie


def scorer_weights() -> Weights:
    return stored_weights(SCORER_WEIGHTS)


def _layer(weights: Weights, name: str, x: np.ndarray, tape: Tape | None, rectified: bool = True) -> np.ndarray:
    out = (x.reshape(-1, x.shape[-1]) @ weights[name]).reshape(*x.shape[:-1], weights[name].shape[1])
    out += weights[f"{name}_bias"]
    if rectified:
        np.maximum(out, 0, out=out)
    if tape is not None:
        tape[name], tape[f"{name}_out"] = x, out
    return out


def _mean(x: np.ndarray) -> np.ndarray:
    return np.full(x.shape[1], 1 / x.shape[1], np.float32) @ x


def read(weights: Weights, strips: np.ndarray, tape: Tape | None = None) -> Assessment:
    """`tape` collects each layer's input and output, for training."""
    x, points = _layer(weights, "point", strips, tape), np.arange(strips.shape[1])
    for step in DILATIONS:
        beside = np.take(x, np.add.outer(points, [-step, 0, step]), 1, mode="wrap").reshape(*x.shape[:2], 3 * HIDDEN)
        x = x + _layer(weights, f"along{step}", beside, tape)
        x += _layer(weights, f"whole{step}", _mean(x), tape, rectified=False)[:, None]
    last = _layer(weights, "last", x, tape)
    gists = _layer(weights, "gist", _layer(weights, "pooled", _mean(last), tape), tape)
    verdicts, marks = _layer(weights, "verdict", gists, tape, False), _layer(weights, "marks", last, tape, False)
    return Assessment(verdicts, gists, marks)


def reconsider(weights: Weights, verdicts: np.ndarray, context: np.ndarray, tape: Tape | None = None) -> np.ndarray:
    """The verdicts in the light of each outline's context."""
    hidden = _layer(weights, "second", _layer(weights, "first", context, tape), tape)
    return verdicts + _layer(weights, "change", hidden, tape, rectified=False)
