"""Fitted outlines that may be objects, each with the scorer's reading."""

from dataclasses import dataclass

import numpy as np
import shapely

from unclump.engines.contours import scorer
from unclump.engines.contours.claims import Claims, claims_of
from unclump.engines.contours.curvelets import Curvelets
from unclump.engines.contours.edge_image import EdgeImage
from unclump.engines.contours.masks import boxes_of, inside, masks_of
from unclump.engines.contours.pattern import Pattern
from unclump.engines.contours.strips import strips_of, units_of
from unclump.nn.trunk import sigmoid
from unclump.parallel import batches

_BATCH = 48  # outlines whose layers stay in the cache


@dataclass(frozen=True, eq=False)
class Candidates:
    """Arrays of one row each, in working pixels."""

    kinds: np.ndarray  # the pattern that each is a copy of
    outlines: np.ndarray  # (candidates, POINTS)
    lengths: np.ndarray  # of those
    hands: np.ndarray
    normals: np.ndarray
    nexts: np.ndarray  # the point after each on its ring
    corrected: np.ndarray  # the outline where the scorer would have it
    inner: np.ndarray  # points spread over the area of that
    areas: np.ndarray  # of that
    boxes: np.ndarray  # around that
    masks: np.ndarray  # of that, over its box
    sizes: np.ndarray  # the root of the pattern's area, at this scale
    turns: np.ndarray  # the factor that turns and scales the pattern
    strains: np.ndarray  # how far it is distorted, over its size
    misfits: np.ndarray  # and how far the edges that show lie from the undistorted shape
    looks: np.ndarray  # (candidates, 3, 3): colours just inside, just outside and deep inside
    verdicts: np.ndarray
    gists: np.ndarray
    marks: np.ndarray

    def __len__(self) -> int:
        return len(self.kinds)

    @classmethod
    def judged(
        cls, view: EdgeImage, kind: int, pattern: Pattern, outlines: np.ndarray, hands: np.ndarray
    ) -> Candidates:
        rests, turns = pattern.at_rest(outlines, hands)
        strips, looks = strips_of(view, pattern, outlines, hands, (rests, turns))
        readings = [scorer.read(scorer.scorer_weights(), strips[some]) for some in batches(len(strips), _BATCH)]
        verdicts, gists, marks = map(np.concatenate, zip(*readings, strict=True))
        normals, sizes = pattern.normals(outlines, hands), np.abs(turns) * pattern.size
        corrected = outlines + normals * marks[..., 1] * units_of(sizes)[:, None]
        plain, showing = pattern.at_rest(corrected, hands)[0], sigmoid(marks[..., 0]) + 0.01
        gaps = ((corrected - plain) * pattern.normals(plain, hands).conjugate()).real
        nexts, boxes = np.tile(pattern.links[:, 1], (len(outlines), 1)), boxes_of(corrected)
        return cls(
            kinds=np.full(len(outlines), kind),
            outlines=outlines,
            lengths=np.abs(outlines[:, pattern.links[:, 1]] - outlines).sum(1),
            hands=hands,
            normals=normals,
            nexts=nexts,
            corrected=corrected,
            inner=corrected @ pattern.inside.T,
            areas=pattern.areas(corrected) * pattern.size**2,
            boxes=boxes,
            masks=masks_of(np.ascontiguousarray(corrected), nexts, boxes),
            sizes=sizes,
            turns=turns,
            strains=np.abs(outlines - rests).mean(1) / sizes,
            misfits=np.sqrt((gaps**2 * showing).sum(1) / showing.sum(1)) / sizes,
            looks=looks,
            verdicts=verdicts,
            gists=gists,
            marks=marks,
        )

    @classmethod
    def joined(cls, parts: list[Candidates]) -> Candidates:
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def take(self, which: np.ndarray) -> Candidates:
        return Candidates(*(array[which] for array in vars(self).values()))

    @property
    def units(self) -> np.ndarray:
        return units_of(self.sizes)

    @property
    def showing(self) -> np.ndarray:
        """The chance that each point can be seen."""
        return sigmoid(self.marks[..., 0])

    def claims(self, curvelets: Curvelets) -> Claims:
        return claims_of(self.outlines, self.hands, self.nexts, self.sizes, self.showing, curvelets)

    def near(self, others: Candidates) -> np.ndarray:
        """(2, pairs): which of these and which of the others have boxes that meet."""
        return shapely.STRtree(shapely.box(*others.boxes.T)).query(shapely.box(*self.boxes.T))

    def hold(self, which: np.ndarray, points: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """For each i, which of points[rows[i]] lie inside candidate which[i]."""
        return inside(self.masks, self.boxes, *map(np.ascontiguousarray, (which, points, rows)))
