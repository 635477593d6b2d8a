"""Noticing dots that do not lie on their image's objects: swapped, mirrored, or of another image."""

from collections.abc import Sequence

import numpy as np

from unclump.engines.regions.checking import Guesses
from unclump.errors import DotsMisplaced
from unclump.evaluation import match
from unclump.examples import Example

_CLEAR = 0.5  # the chance from which the starting model plainly sees an object
_REACH = 0.3  # of its diameter, within which a dot is on it
_LEAST_DOTS, _LEAST_SEEN = 8, 0.5  # and so many objects plainly seen for each dot, for an opinion
_SURE_DOTS = 20  # fewer may miss by chance, in one of many images
_FITS, _BY_CHANCE = 0.45, 0.1  # by how much more than chance dots are on objects, if they fit and if they do not


def misplaced(examples: Sequence[Example], guesses: Sequence[Guesses]) -> list[Example]:
    """Refuse dots that plainly belong elsewhere. Gives the examples whose dots fit no better than chance."""
    fits = {}
    for number, example in enumerate(examples):
        own = [one for one in guesses if one.piece.example == number]
        if example.areas is not None or len(example.dots) < _LEAST_DOTS or not own:
            continue
        centres, reaches = map(np.concatenate, zip(*map(_clear, own), strict=True))
        if len(centres) < _LEAST_SEEN * len(example.dots):
            continue
        (x, y), image = example.dots.points.T, example.image
        chance = -np.expm1(-np.pi * (reaches**2).sum() / (image.width * image.height))
        readings = {
            "": (x, y),
            "x and y are swapped": (y, x),
            "y is counted from the bottom": (x, image.height - 1 - y),
            "x is counted from the right": (image.width - 1 - x, y),
        }
        hits = {
            cause: (match(np.column_stack(xy), centres, reaches) >= 0).sum() / len(x) for cause, xy in readings.items()
        }
        cause = max(hits, key=hits.__getitem__)
        if hits[cause] - hits[""] > max(_FITS, _LEAST_DOTS / len(x)):  # a few objects may lie symmetrically
            raise DotsMisplaced(
                f"the dots of {image.name} miss its objects, but would fit if turned: it seems that {cause}"
            )
        fits[example] = hits[""] - chance
    doubtful = [example for example, fit in fits.items() if fit < _BY_CHANCE]
    others = [fit for fit in fits.values() if fit >= _BY_CHANCE]
    plain = [example for example in doubtful if len(example.dots) >= _SURE_DOTS]
    if plain and others and np.quantile(others, 0.25) > _FITS + _BY_CHANCE:
        raise fitting_nothing(plain[0])
    return doubtful


def fitting_nothing(example: Example) -> DotsMisplaced:
    return DotsMisplaced(
        f"the dots of {example.image.name} fit nothing in it; they may be another image's, or at another scale"
    )


def _clear(guesses: Guesses) -> tuple[np.ndarray, np.ndarray]:
    """The centres of the objects that are plainly seen, and their reach, in the image's pixels."""
    view, keep = guesses.piece.view, (guesses.chances > _CLEAR) & guesses.piece.teaches(guesses.centres)
    return view.to_image(guesses.centres[keep]), _REACH * guesses.diameters[keep] / view.scale.mean()
