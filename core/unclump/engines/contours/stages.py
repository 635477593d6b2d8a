"""The paper's views of one search, for a viewer: the curvelets, their colouring by votes, and their partition."""

from dataclasses import dataclass

import numpy as np

from unclump.data.detections import Detections
from unclump.data.rings import to_points
from unclump.engines.contours.claims import claims_of
from unclump.engines.contours.partition import Partition
from unclump.engines.contours.sampler import NOISE
from unclump.engines.contours.search import Search

_ON_IT = 0.25  # the fit of a curvelet that lies on a voted outline
_LEAST_SHARE = 0.45  # of a voted outline, that must lie on curvelets which no better one has
_LOOSE = 4.0  # a voted pose is rough, so curvelets are fitted to it as to an object this much larger
_APART = 0.4  # working pixels by which a curvelet is drawn inside its edge, so that both sides show


@dataclass(frozen=True, eq=False)
class MatchStages:
    """Each curvelet, in the image's pixels, with its label at each stage. The label -1 is noise."""

    points: np.ndarray  # (points, 2), curvelet after curvelet
    starts: np.ndarray  # (curvelets + 1,), into points
    voted: np.ndarray  # the rank of the pose that it voted for most strongly
    ambiguous: np.ndarray  # whether it voted for two of the top poses
    poses: list[np.ndarray]  # the outline of each of those
    labels: np.ndarray  # the object, in the detections, that owns it
    matches: Detections | None = None  # those detections, once they are known

    @classmethod
    def of(cls, search: Search, partition: Partition, reported: np.ndarray) -> MatchStages:
        """`reported` lists the candidates that became detections."""
        curvelets, numbers = search.view.curvelets, np.full(len(partition.candidates) + 1, NOISE)
        numbers[reported] = np.arange(len(reported))
        points = to_points(search.view.to_image(curvelets.points + _APART * curvelets.normals))
        return cls(points, curvelets.starts, *_colouring(search), numbers[partition.labels])


def _colouring(search: Search) -> tuple[np.ndarray, np.ndarray, list[np.ndarray]]:
    """The paper's initial colouring: the top poses by the curvelets' votes, each with the curvelets that fit it."""
    curvelets, poses = search.view.curvelets, []
    for kind, (outlines, hands, votes) in search.voted:
        pattern = search.sweeps[kind].pattern
        scales, nexts = np.sqrt(pattern.areas(outlines)), np.tile(pattern.links[:, 1], (len(votes), 1))
        claims = claims_of(outlines, hands, nexts, _LOOSE * scales * pattern.size, np.ones(outlines.shape), curvelets)
        runs = np.searchsorted(claims.candidates, np.arange(len(votes) + 1))
        for n, run in enumerate(map(slice, runs[:-1], runs[1:], strict=False)):
            length, outer = scales[n] * pattern.perimeter, outlines[n, pattern.outer]
            poses.append((votes[n] / pattern.perimeter, length, outer, claims.curvelets[run], claims.fits[run]))

    labels, strengths, counts = np.full(len(curvelets), NOISE), np.zeros(len(curvelets)), np.zeros(len(curvelets), int)
    top: list[np.ndarray] = []
    for vote, length, outer, some, fits in sorted(poses, key=lambda pose: -pose[0]):
        some, fits = some[fits > _ON_IT], fits[fits > _ON_IT]
        support = curvelets.masses[some] * fits
        if support[counts[some] == 0].sum() > max(_LEAST_SHARE * length, support.sum() / 2):
            labels[some[vote * fits > strengths[some]]] = len(top)
            strengths[some] = np.maximum(strengths[some], vote * fits)
            counts[some] += 1
            top.append(to_points(search.view.to_image(outer)))
    return labels, counts > 1, top
