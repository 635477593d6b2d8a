"""From chosen candidates to whole outlines: the template's detail carried by each fit, on the edges where it shows."""

from typing import NamedTuple

import numpy as np

from unclump.data.rings import inward, smoothed
from unclump.engines.contours.candidates import Candidates
from unclump.engines.contours.edge_image import EdgeImage
from unclump.engines.contours.pattern import POINTS, Pattern
from unclump.engines.contours.snap import snapped

_REACH = 1.5  # how far an outline snaps, in its own unit
_CLEAR = 0.35  # the strength of an edge that is followed in full
_SMOOTHING = 0.7  # points over which the scorer's corrections are blurred


class Completed(NamedTuple):
    """One object in the image's pixels."""

    rings: list[np.ndarray]
    showing: list[np.ndarray]  # the chance that each point can be seen
    colour: np.ndarray  # just inside its edge, where that shows


def completed(view: EdgeImage, found: Candidates, pattern: Pattern, offset: float) -> Completed:
    """Of one candidate. `offset` is how far outside its object's edge the template was drawn, in the image's pixels."""
    (outline,), (corrected,), (showing,), (looks,) = found.outlines, found.corrected, found.showing, found.looks
    way, blur = int(found.hands[0]), _SMOOTHING * sum(map(len, pattern.rings)) / POINTS
    rings, shown = [], []
    for detail, nearest in zip(pattern.finished(outline), pattern.nearest, strict=True):
        seen = smoothed(showing[nearest[::way]], blur / 2)
        ring = detail[::way] + smoothed((corrected - outline)[nearest[::way]], blur)
        shifts, strengths = snapped(ring, view.maps, _REACH * found.units[0])
        ring = view.to_image(ring + shifts * smoothed(np.clip(strengths / _CLEAR, 0, 1) * seen, 1.5))
        rings.append(ring - offset * inward(smoothed(ring, 2)))
        shown.append(seen)
    return Completed(rings, shown, looks[0])
