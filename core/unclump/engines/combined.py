"""One engine's count with the other's whole outlines."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import shapely

from unclump.data.detections import Detections
from unclump.digests import digest_of
from unclump.engines.base import Detector
from unclump.images.image import Image
from unclump.images.reading import Reading
from unclump.progress import Progress, part, silent

_SURE = 0.5  # the score from which a match goes before any weaker one
_COUNTING = 0.2  # its share of the time


@dataclass(frozen=True, eq=False)
class CompletingDetector(Detector):
    """The objects are those that `counter` finds, and their outlines those of `matcher`'s matches."""

    counter: Detector
    matcher: Detector

    @property
    def fingerprint(self) -> str:
        return digest_of(self.counter.fingerprint, self.matcher.fingerprint)

    @property
    def default_reading(self) -> Reading:
        return self.counter.default_reading

    def detect(self, image: Image, progress: Progress = silent) -> Detections:
        found = self.counter.detect(image, part(progress, "Counting", 0, _COUNTING))
        return completed(found, self.matcher.detect(image, part(progress, "Completing", _COUNTING, 1)))

    def diameter_in(self, image: Image) -> float:
        return self.counter.diameter_in(image)

    def relative_sizes(self, points: np.ndarray) -> np.ndarray:
        return self.counter.relative_sizes(points)

    def stages(self, image: Image, progress: Progress = silent) -> Any:
        return self.counter.stages(image, progress)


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
