"""Leaving out what is plainly not the kind of object that was asked for."""

import numpy as np

from unclump.engines.regions.octaves import Ruling
from unclump.engines.regions.parameters import ModelParameters
from unclump.engines.regions.search import Findings

SPECKS = "empty but for specks, far smaller than the objects that were looked for"
DEBRIS = "empty but for debris, far larger than the objects that were looked for"
INVERTED = "of the other polarity: its objects are dark where the taught ones were bright, or the reverse"
_SIZES = 0.36, 6.5  # typical diameters, between which an image's usual object lies at any magnification allowed for
_ENLARGED, _CLEAR = 2.5, 0.6  # from this ratio on, the usual object must also have such a chance
# In an image that is nearly all noise, this share of the objects must have such a chance or such a contrast.
_PLAIN_SHARE, _PLAIN = 0.05, (0.7, 1.0)
_FEW = 0.25  # the share of an image's objects that must be of the size, or of the polarity, that was looked for


def sifted(choice: Ruling, search: Findings, model: ModelParameters, dtype: np.dtype) -> tuple[Ruling, str]:
    """What remains, and the flag for an image of which little or nothing does."""
    plain = (choice.chances > _PLAIN[0]) | (np.abs(choice.objects.contrasts) > _PLAIN[1])
    if search.blank and model.referee is not None and plain.sum() < _PLAIN_SHARE * len(plain):
        choice = choice.take(plain)
    if model.referee is None or not len(choice.chances):
        return choice, ""
    objects, nothing = choice.objects, choice.take(np.zeros(len(choice.chances), bool))
    sizes = objects.diameters / objects.coarseness * 2.0**objects.octaves / model.preprocessor.working_diameter
    usual = float(np.quantile(sizes, 0.5, weights=choice.chances * sizes, method="inverted_cdf"))
    plenty = np.mean((sizes > _SIZES[0]) & (sizes < _ENLARGED)) > _FEW
    if sizes.max() < 2 * _SIZES[0] and usual < _SIZES[0]:
        return nothing, SPECKS
    if not plenty and (usual > _SIZES[1] or (usual > _ENLARGED and np.median(choice.chances) < _CLEAR)):
        return nothing, DEBRIS
    if not model.signal or not (opposed := model.signal.opposes(objects.contrasts)).any():
        return choice, ""
    if 1 - opposed.mean() >= _FEW:
        return choice.take(~opposed), ""
    # Under the taught light these are holes. Under quite another, nothing is known of them.
    same_light = model.signal.is_near(search.lightings[choice.usual_octave].contrast, dtype)
    return choice.take(~opposed) if same_light else choice, INVERTED
