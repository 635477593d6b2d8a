"""Closed outlines as arrays of x + iy.

A ring runs so that its object lies on the side of i times its direction: an outer ring has a positive area,
and a hole a negative one.
"""

from collections.abc import Sequence

import cv2
import numpy as np
import shapely

from unclump.data.geometry import Rect

_SUBPIXEL = 4  # bits
EVEN_STEPS = np.array([0.7548776662, 0.5698402910])  # multiples of these fill a square evenly (Roberts' R2)


def to_complex(points: np.ndarray) -> np.ndarray:
    return points[..., 0] + 1j * points[..., 1]


def to_points(ring: np.ndarray) -> np.ndarray:
    return np.stack([ring.real, ring.imag], -1)


def rings_of(shape: shapely.Polygon) -> list[np.ndarray]:
    """A polygon's outer ring, then its holes."""
    return [
        to_complex(shapely.get_coordinates(ring)[:-1]) for ring in shapely.get_rings(shapely.orient_polygons(shape))
    ]


def largest_part(shape: shapely.Geometry) -> shapely.Polygon:
    parts = [part for part in shapely.get_parts(shapely.get_parts(shape)) if isinstance(part, shapely.Polygon)]
    return max(parts, key=lambda part: part.area, default=shapely.Polygon())


def polygon_of(points: np.ndarray) -> shapely.Geometry:
    """What a ring of x, y rows surrounds. It may cross itself."""
    return shapely.make_valid(shapely.Polygon(points), method="structure")


def region_of(rings: Sequence[np.ndarray]) -> shapely.Geometry:
    """What an outer ring surrounds, less its holes. The rings may cross themselves."""
    outer, *holes = (polygon_of(to_points(ring)) for ring in rings)
    return outer.difference(shapely.union_all(holes)) if holes else outer


def region_of_mask(mask: np.ndarray) -> shapely.Geometry:
    """Exactly the pixels that are set."""
    # Each pixel becomes four, whose centres stand for its corners.
    doubled = cv2.resize((mask != 0).view(np.uint8), None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST)
    contours, family = cv2.findContours(doubled, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    pieces: dict[int, list[np.ndarray]] = {}
    for number, contour in enumerate(contours):
        parent = int(family[0, number, 3])
        pieces.setdefault(number if parent < 0 else parent, []).append((contour[:, 0] + 1) // 2 - 0.5)
    polygons = [shapely.Polygon(outer, holes) for outer, *holes in pieces.values()]
    return shapely.make_valid(shapely.MultiPolygon(polygons), method="structure", keep_collapsed=False)


def keyholed(rings: Sequence[np.ndarray]) -> np.ndarray:
    """An outer ring and its holes, all of x, y rows, as one ring that reaches each hole by a cut with no width."""
    whole = rings[0]
    for hole in rings[1:]:
        hole = hole[:: -1 if shapely.LinearRing(hole).is_ccw == shapely.LinearRing(rings[0]).is_ccw else 1]
        at = int(np.linalg.norm(whole - hole[0], axis=1).argmin())
        whole = np.vstack([whole[: at + 1], hole, hole[:1], whole[at:]])
    return whole


def plain_rings(regions: Sequence[shapely.Geometry]) -> list[np.ndarray]:
    """One ring of x, y rows for each piece of the regions."""
    pieces = [
        part
        for part in shapely.get_parts(shapely.get_parts(regions))
        if isinstance(part, shapely.Polygon) and not part.is_empty
    ]
    return [keyholed([shapely.get_coordinates(ring)[:-1] for ring in shapely.get_rings(piece)]) for piece in pieces]


def spread_over(region: shapely.Geometry, count: int) -> np.ndarray:
    """A number of points, spread evenly inside a region."""
    low, high = np.reshape(region.bounds, (2, 2))
    tries = int(4 * count * min(np.prod(high - low) / region.area, 1000))
    points = low + (high - low) * (np.arange(1, tries)[:, None] * EVEN_STEPS % 1)
    return to_complex(np.resize(points[shapely.contains_xy(region, points)], (count, 2)))


def length_of(ring: np.ndarray) -> float:
    return float(np.abs(ring - np.roll(ring, 1)).sum())


def resampled(ring: np.ndarray, count: int) -> np.ndarray:
    """A ring with a number of points, evenly spaced from its first."""
    closed = np.append(ring, ring[0])
    along = np.append(0, np.abs(np.diff(closed)).cumsum())
    return np.interp(np.arange(count) * (along[-1] / count), along, closed)


def spaced(ring: np.ndarray, step: float) -> np.ndarray:
    """Points about `step` apart."""
    return resampled(ring, max(8, round(length_of(ring) / step)))


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.abs(vectors) + 1e-9)


def inward(ring: np.ndarray) -> np.ndarray:
    """Unit normals that point into the object."""
    return 1j * unit(np.roll(ring, -1) - np.roll(ring, 1))


def rect_around(ring: np.ndarray, margin: int = 0) -> Rect:
    left, top, right, bottom = map(int, np.floor([ring.real.min(), ring.imag.min(), ring.real.max(), ring.imag.max()]))
    return Rect(left, top, right + 2, bottom + 2).grown(margin)


def mask_of(rings: Sequence[np.ndarray], rect: Rect) -> np.ndarray:
    """Bytes that are 1 on the pixels of `rect` that the object covers or touches."""
    corners = [np.rint((to_points(ring) - rect.corner) * 2**_SUBPIXEL).astype(np.int32) for ring in rings]
    return cv2.fillPoly(np.zeros((rect.height, rect.width), np.uint8), corners, (1,), shift=_SUBPIXEL)


def smoothed(values: np.ndarray, spread: float) -> np.ndarray:
    """Values along rings, on the last axis, blurred by a Gaussian of `spread` points."""
    gains = np.exp(-2 * (np.pi * spread * np.fft.fftfreq(values.shape[-1])) ** 2)
    blurred = np.fft.ifft(np.fft.fft(values) * gains)
    return blurred if np.iscomplexobj(values) else blurred.real
