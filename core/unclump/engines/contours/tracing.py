"""Help with drawing a template: the outline of the object under a click, and a line that clings to edges."""

from collections.abc import Iterator

import cv2
import numpy as np

from unclump.data.geometry import Rect, covered, values_at
from unclump.data.rings import largest_part, region_of_mask, rings_of, smoothed, spaced, to_points
from unclump.display import to_rgb
from unclump.engines.contours.edge_image import EdgeImage, three_colours
from unclump.engines.contours.edges import Plane
from unclump.engines.contours.snap import snapped
from unclump.errors import UnclumpError
from unclump.images.image import Image
from unclump.imaging.resampling import read_resized, rescale_points
from unclump.progress import Progress, each, silent

_SIDE = 192  # working pixels of the square around a click
_NEAREST, _FARTHEST, _LADDER = 32, 1500, 1.6  # its half widths in the image, and the ratio of one to the next
_SIZES = (22.0, 90.0)  # working pixels, the root of the area of an object whose edges the network sees well
_WALLS = (0.08, 0.2, 0.4)  # edge strengths that stop a flood
_GAPS = (0, 2, 5)  # working pixels by which a wall is thickened, to close its gaps
_INSIDE = 1.0  # the cost of edges inside an outline, for their length over its own
_CLING_SIDE = 400  # working pixels of the square in which a line clings


def outline_at(image: Image, point: np.ndarray, progress: Progress = silent) -> np.ndarray:
    """The x, y rows around the object at a point, whose size is not known.

    At each of several scales, the point's surroundings are flooded up to the network's edges. The outline with the
    strongest edges along it, and the fewest inside it, wins.
    """
    scene, (x, y), best = image.scene, np.rint(point).astype(int).tolist(), (0.0, np.zeros(0))
    steps = np.log(np.clip(max(scene.width, scene.height) / 2, _NEAREST, _FARTHEST) / _NEAREST) / np.log(_LADDER)
    for step in each(range(int(steps) + 2), "Tracing", progress):
        half = round(_NEAREST * _LADDER**step)
        rect = Rect(x, y, x, y).grown(half).within(scene.rect)
        if min(rect.width, rect.height) < 2:
            continue
        view, corner = EdgeImage.of(scene.cut(rect), _SIDE / 2 / half, np.zeros(3)), complex(*rect.corner)
        seed = to_points(view.from_image(np.array([complex(*point) - corner])))
        for ring in _floods(view.maps[..., Plane.EDGE], seed):
            for reach in (4.0, 1.5):
                shifts, strengths = snapped(ring, view.maps, reach)
                ring = spaced(ring + shifts, 1)
            if covered([to_points(ring)], seed)[0] and (merit := _merit(ring, strengths, view.maps)) > best[0]:
                best = merit, view.to_image(ring) + corner
    if not best[0]:
        raise UnclumpError("no closed outline shows there; draw around the object instead")
    return to_points(best[1])


def _floods(edges: np.ndarray, seed: np.ndarray) -> Iterator[np.ndarray]:
    """The rings that a flood from the seed fills, with no two alike."""
    areas: list[int] = []
    for wall in _WALLS:
        clear = cv2.distanceTransform((edges < wall).view(np.uint8), cv2.DIST_L2, 3)
        for gap in _GAPS:
            labels = cv2.connectedComponents((clear > gap).view(np.uint8), connectivity=4)[1]
            if not (own := values_at(labels, seed)[0]):
                continue
            disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * gap + 3,) * 2)
            mask = cv2.dilate((labels == own).view(np.uint8), disc)
            area = int(mask.sum())
            if _SIZES[0] ** 2 < area < _SIZES[1] ** 2 and all(abs(area / other - 1) > 0.06 for other in areas):
                areas.append(area)
                yield smoothed(spaced(rings_of(largest_part(region_of_mask(mask)))[0], 1), 1.5)


def _merit(ring: np.ndarray, strengths: np.ndarray, maps: np.ndarray) -> float:
    inside = cv2.fillPoly(np.zeros(maps.shape[:2], np.uint8), [np.rint(to_points(ring)).astype(np.int32)], (1,))
    core = cv2.erode(inside, np.ones((7, 7), np.uint8)) > 0
    crossing = float(maps[..., Plane.EDGE][core].sum()) / 2 / len(ring)
    return float(strengths.mean() + np.quantile(strengths, 0.1)) * np.exp(-_INSIDE * crossing)


class Scissors:
    """The cheapest paths along edges from one point (Mortensen and Barrett 1995), within `reach` pixels of it."""

    def __init__(self, image: Image, start: np.ndarray, reach: float) -> None:
        x, y = np.clip(np.rint(start), 0, [image.width - 1, image.height - 1]).astype(int).tolist()
        self._rect = Rect(x, y, x + 1, y + 1).grown(int(reach) + 2).within(image.rect)
        zoom = min(_CLING_SIDE / 2 / reach, 4.0)
        size = np.maximum(np.rint(np.array([self._rect.width, self._rect.height]) * zoom), 2).astype(int)
        self._zoom, self._last = size / [self._rect.width, self._rect.height], size - 1
        pixels = cv2.GaussianBlur(
            three_colours(read_resized(image.cut(self._rect), *size.tolist())), (0, 0), max(2, 1.5 * zoom)
        )
        self._tool = cv2.segmentation.IntelligentScissorsMB()
        self._tool.setEdgeFeatureCannyParameters(12, 40)
        self._tool.setGradientMagnitudeMaxLimit(120)
        self._tool.applyImage(to_rgb(pixels, (float(pixels.min()), float(pixels.max()) + 1e-6)))
        self._tool.buildMap(self._working(start))

    def path_to(self, end: np.ndarray) -> np.ndarray:
        """As x, y rows."""
        path = self._tool.getContour(self._working(end)).reshape(-1, 2)
        return rescale_points(path, 1 / self._zoom) + self._rect.corner

    def _working(self, point: np.ndarray) -> list[int]:
        return (
            np.clip(np.rint(rescale_points(point - self._rect.corner, self._zoom)), 0, self._last).astype(int).tolist()
        )
