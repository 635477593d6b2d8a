"""From chosen candidates to whole outlines: the template's detail carried by each fit, on the edges where it shows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from unclump.contours.candidates import Candidates
from unclump.contours.pattern import Pattern
from unclump.contours.snap import snapped
from unclump.contours.view import View
from unclump.rings import inward, smoothed

_REACH = 1.5  # how far an outline snaps, in its own unit
_CLEAR = 0.35  # the strength of an edge that is followed in full
_SMOOTHING = 0.7  # points over which the judge's corrections are blurred


class Completed(NamedTuple):
    """One object in the image's pixels."""

    rings: list[np.ndarray]
    showing: list[np.ndarray]  # the chance that each point can be seen


def completed(view: View, found: Candidates, patterns: Sequence[Pattern], offsets: Sequence[float]) -> list[Completed]:
    """`offsets` tell how far outside an object's edge each template was drawn, in the image's pixels."""
    results = []
    for outline, correction, showing, kind, hand, unit in zip(
        found.outlines,
        found.corrected - found.outlines,
        found.showing,
        found.kinds,
        found.hands,
        found.units,
        strict=True,
    ):
        rings, shown = [], []
        for ring, nearest in zip(patterns[kind].finished(outline), patterns[kind].nearest, strict=True):
            ring = ring[:: int(hand)]
            blur = _SMOOTHING * sum(map(len, patterns[kind].rings)) / len(outline)
            seen = smoothed(showing[nearest[:: int(hand)]], blur / 2)
            ring = ring + smoothed(correction[nearest[:: int(hand)]], blur)
            shifts, strengths = snapped(ring, view.maps, _REACH * unit)
            ring = view.to_image(ring + shifts * smoothed(np.clip(strengths / _CLEAR, 0, 1) * seen, 1.5))
            rings.append(ring - offsets[kind] * inward(smoothed(ring, 2)))
            shown.append(seen)
        results.append(Completed(rings, shown))
    return results
