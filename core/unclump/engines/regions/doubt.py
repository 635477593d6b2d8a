"""How far a count may be off, and the words for an image whose count should be looked at."""

from typing import NamedTuple

import numpy as np

from unclump.engines.regions.octaves import Ruling
from unclump.engines.regions.search import Findings
from unclump.engines.regions.signal import Signal

BLANK = "blank: nothing in it stands out from the noise"
FAINT = "far fainter than the images that the model learned from"
UNLIKE = "unlike the images that the model learned from"
UNEXPLAINED = "not fully explained: much that looks like objects was left out"
UNCERTAIN = "uncertain: many of its objects are unclear, so the count has a wide range"
_FLOOR = 0.02  # the least share by which any count may be off
_WRONG, _MERGED = 0.6, 0.5  # what the referee's doubt, and doubt about the clumps' sizes, add to that
_WIDE, _MUCH_LEFT = 0.55, 0.5  # shares of the count: from the range's low end to its high one; and left unexplained
_LEAST_IN_DOUBT = 2.5  # objects; fewer are no reason for a flag


class Doubt(NamedTuple):
    """In shares of the count."""

    fewer: float  # by which the truth may lie below it
    more: float  # and above it
    unexplained: float  # that looks like objects, and was not counted


def doubt_of(choice: Ruling, search: Findings) -> Doubt:
    count = max(len(choice.chances), 1)
    wrong, merged = _WRONG * (1 - choice.chances).sum() / count, _MERGED * (1 - choice.objects.sureness).sum() / count
    unexplained = (choice.passed_over + search.loose_masses.get(choice.usual_octave, 0.0)) / count
    either = _FLOOR + wrong + merged
    return Doubt(float(min(either, 1)), float(either + unexplained), float(unexplained))


def flag_for(choice: Ruling, doubt: Doubt, search: Findings, signal: Signal | None, dtype: np.dtype) -> str:
    """The first reason that there is to look at a count."""
    count, lighting = len(choice.chances), search.lightings.get(choice.usual_octave)
    width, things = doubt.fewer + doubt.more, max(count, 1)
    reasons = {
        BLANK: search.blank and not count,
        FAINT: signal and lighting and signal.dwarfs(lighting.contrast, dtype),
        UNLIKE: not search.familiar,
        UNEXPLAINED: doubt.unexplained > max(_MUCH_LEFT, _LEAST_IN_DOUBT / things),
        UNCERTAIN: width > max(_WIDE, _LEAST_IN_DOUBT / things),
    }
    return next((flag for flag, holds in reasons.items() if holds), "")
