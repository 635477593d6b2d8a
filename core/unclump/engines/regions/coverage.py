"""Noticing an image that is dotted only in part, whose other objects would be learned as background."""

from collections.abc import Sequence

import numpy as np
lazy from scipy.spatial import KDTree

from unclump.data.geometry import values_at
from unclump.engines.regions.checking import Guesses
from unclump.engines.regions.pieces import Piece
from unclump.evaluation import match

_CLEAR = 0.6  # the chance from which the starting model plainly sees an object
_LEAST_SEEN = 0.4  # the share of the dots that it must plainly see, for its opinion to count
_PAIRED, _BESIDE = 0.6, 0.9  # diameters from a dot within which a guess is its object, or a part of that
_ALIKE = 0.8  # the share of the dotted objects that the chosen distance takes in
_LEAST_MISSING = 10  # fewer may just be its mistakes
_MISSING_SHARE = 0.55  # of an image's dots


def undotted(guesses: Sequence[Guesses], diameter: float) -> dict[int, int]:
    """For each example that is plainly dotted only in part or not at all, about how many objects have no dot.

    `guesses` are what the starting model finds in each piece. An undotted guess counts only if it looks
    like the dotted ones, so that a user may dot one kind of object and leave another.
    """
    looks, dotted, examples = [], [], []
    pieces = [found.piece for found in guesses]
    for piece, found in zip(pieces, guesses, strict=True):
        clear = (found.chances > _CLEAR) & piece.teaches(found.centres)
        # A guess just beside a dot is more likely a second part of that object than another one.
        paired = match(piece.dots, found.centres, _PAIRED * diameter) >= 0
        clear &= paired | (KDTree(piece.dots).query(found.centres)[0] > _BESIDE * diameter)
        centres = found.centres[clear]
        looks.append(_looks(piece, centres, found.diameters[clear]))
        dotted.append(paired[clear])
        examples.append(np.full(len(centres), piece.example))
    look, has_dot, example = map(np.concatenate, (looks, dotted, examples))
    dots = np.bincount([piece.example for piece in pieces], [len(piece.taught) for piece in pieces])
    if has_dot.sum() < max(2, _LEAST_SEEN * dots.sum()):
        return {}

    # Were the undotted guesses the same kind of thing, as many of them as of the dotted ones would lie
    # within any given distance of the nearest dotted object's look.
    tree = KDTree(look[has_dot])
    usual = np.quantile(tree.query(look[has_dot], 2)[0][:, 1], _ALIKE)
    alike = tree.query(look[~has_dot])[0] <= usual
    undotted_in = np.bincount(example[~has_dot], minlength=len(dots))
    missing = np.minimum(np.bincount(example[~has_dot], alike, len(dots)) / _ALIKE, undotted_in)
    least = _LEAST_MISSING + 2 * np.log2(len(dots))  # among many images, one will have some by chance
    partial = missing >= np.maximum(least, _MISSING_SHARE * dots)
    return {int(number): int(missing[number]) for number in np.flatnonzero(partial)}


def _looks(piece: Piece, centres: np.ndarray, diameters: np.ndarray) -> np.ndarray:
    """Each object's size, and the mean and spread of its colour at two distances from its middle."""
    around = np.array([[1, 0], [0.5, 0.87], [-0.5, 0.87], [-1, 0], [-0.5, -0.87], [0.5, -0.87]])
    colours = piece.view.colours if piece.view.change is None else piece.view.change
    rings = [values_at(colours, centres[:, None] + r * diameters[:, None, None] * around) for r in (0.1, 0.3)]
    return np.column_stack([np.log(diameters), *(ring.mean(1) for ring in rings), rings[1].std(1)])
