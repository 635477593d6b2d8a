"""Who lies on whom, and what that hides.

Where two objects overlap, the upper one's outline shows inside the lower, and the lower one's does not;
and the overlap has the upper one's colour.
Both show if they are translucent, and neither against the light; then neither is called the upper.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from unclump.data.geometry import Rect, runs_around, values_at
from unclump.data.rings import region_of, spread_over, to_points
from unclump.engines.contours.completion import Completed
from unclump.engines.contours.edge_image import EdgeImage

_GRAZE = 0.004  # an overlap with less of the smaller object's area is a touch
_OPAQUE = 0.3  # the usual difference in how much two outlines show, in a pile that has an order
_PLAIN = 0.6  # and the difference that settles one pair in any pile
_THROUGH = 0.75  # how well both outlines show, on average, where objects are translucent
_COLOUR = 0.6  # what the colour of the overlap may add to that
_FEW = 0.3  # points' worth of weight for how well a whole outline shows, where little of it lies in the other
_SEEN = 0.45  # the chance of showing below which a point is hidden
_SHORTEST = 4  # points in a hidden stretch


class Layering(NamedTuple):
    regions: np.ndarray  # of shapely
    touching: np.ndarray  # (pairs, 2)
    above: np.ndarray  # (pairs, 2): an upper object and a lower
    unseen: list[list[np.ndarray]]  # which points of each ring are hidden
    hidden: np.ndarray  # the share of each object's area that is covered or outside the frame


def layering(objects: Sequence[Completed], view: EdgeImage, frame: Rect) -> Layering:
    regions = np.array([region_of(found.rings) for found in objects], object)
    touching = shapely.STRtree(regions).query(regions, "dwithin", distance=1.0).T
    touching = touching[touching[:, 0] < touching[:, 1]]
    areas, shared = shapely.area(regions), shapely.intersection(*regions[touching.T])
    deep = shapely.area(shared) > _GRAZE * areas[touching].min(1, initial=np.inf)
    pairs, shared = touching[deep], shared[deep]

    points = [np.concatenate(found.rings) for found in objects]
    showing = [np.concatenate(found.showing) for found in objects]
    shapely.prepare(regions)
    within = {
        (a, b): shapely.contains_xy(regions[b], points[a].real, points[a].imag)
        for pair in pairs.tolist()
        for a, b in (pair, pair[::-1])
    }

    def shows(a: int, b: int) -> float:
        """How well a's outline shows inside b, and a little how well it shows at all."""
        return float((showing[a][within[a, b]].sum() + _FEW * showing[a].mean()) / (within[a, b].sum() + _FEW))

    one, other = np.array([(shows(a, b), shows(b, a)) for a, b in pairs.tolist()]).reshape(-1, 2).T
    lead, weights = one - other, shapely.area(shared)
    opaque = np.abs(lead) @ weights > _OPAQUE * weights.sum()
    for n, (a, b) in enumerate(pairs.tolist() if opaque else ()):
        lead[n] += _COLOUR * _likeness(view, shared[n], objects[a].colour, objects[b].colour)
    ordered = np.abs(lead) > (0 if opaque else _PLAIN)
    covers: list[list[shapely.Geometry]] = [[] for _ in objects]
    for n, (a, b) in enumerate(pairs.tolist()):
        for this, that, under in ((a, b, lead[n] < 0), (b, a, lead[n] > 0)):
            if under if ordered[n] else one[n] + other[n] < 2 * _THROUGH:
                covers[this].append(shared[n])
                showing[this][within[this, that]] *= 0.5

    unseen, hidden, window = [], [], shapely.Polygon(frame.ring)
    for found, region, seen, cover in zip(objects, regions, showing, covers, strict=True):
        flags = np.split(seen < _SEEN, np.cumsum([len(ring) for ring in found.rings])[:-1])
        stretches = [found.rings[0][run] for run in runs_around(flags[0]) if flags[0][run[0]]]
        strangers = [region_of([stretch]) for stretch in stretches if len(stretch) >= _SHORTEST]
        shown = region.intersection(window).difference(shapely.union_all(cover + strangers))
        unseen.append(flags)
        hidden.append(1 - shown.area / max(region.area, 1e-9))
    above = np.where(lead[:, None] > 0, pairs, pairs[:, ::-1])[ordered]
    return Layering(regions, touching, above, unseen, np.clip(hidden, 0, 1))


def _likeness(view: EdgeImage, region: shapely.Geometry, one: np.ndarray, other: np.ndarray) -> float:
    """From 1 if a region has the one colour, to -1 if it has the other."""
    seen = np.median(values_at(view.colours, to_points(view.from_image(spread_over(region, 24)))), 0)
    near, far = np.linalg.norm(seen - one), np.linalg.norm(seen - other)
    return float((far - near) / (far + near + 0.1 * view.span))
