"""Whole outlines for what the region engine counted, from the matches of a template."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import shapely

from unclump.data.detections import Detections

_SURE = 0.5  # the score from which a match goes before any weaker one


def completed(found: Detections, matches: Detections) -> Detections:
    """Each object takes the outline of one match that holds its centre. The count, classes and clumps stay.

    An object in a clump that gets none is left out of the sizes, since only a part of it shows.
    """
    objects, holders = shapely.STRtree(matches.outlines.regions()).query(shapely.points(found.centres), "within")
    distances = np.linalg.norm(found.centres[objects] - matches.centres[holders], axis=1)
    partners, done = np.full(len(matches), -1), np.zeros(len(found), bool)
    for pair in np.lexsort((distances, matches.scores[holders] < _SURE)):
        if partners[holders[pair]] < 0 and not done[objects[pair]]:
            partners[holders[pair]], done[objects[pair]] = objects[pair], True
    order = np.append(partners[partners >= 0], np.flatnonzero(~done))
    both = matches.take(partners >= 0).joined(found.take(~done))
    return replace(
        found,
        centres=found.centres[order],
        scores=found.scores[order],
        classes=found.classes[order],
        outlines=both.outlines,
        clumps=found.clumps[order],
        placements=both.placements,
        unsized=(~done & (found.clump_sizes[found.clumps] > 1))[order],
        completed=True,
    )
