"""Laying outlines side by side and on each other, and the maps of what then lies at each pixel."""

from dataclasses import dataclass

import cv2
import numpy as np

from unclump.compiled import kernel
from unclump.data.geometry import Rect
from unclump.data.rings import to_points
from unclump.simulate.layout import field

_TRIES = 10


@dataclass(frozen=True)
class Packing:
    """How objects come to lie. Lengths are in diameters."""

    cover: float  # their summed area over that of the part of the frame which they keep to
    clumping: float  # the share that nestles against another
    overlap: float  # the most of an object that may lie on others
    size_spread: float  # the standard deviation of log size
    aligned: float = 0.0  # the share that lies as its neighbour does
    pressed: bool = False  # whether they share the room that both want, or one lies on the other
    swell: float = 0.0  # how wide the gaps are that they grow into
    patch: float = -np.inf  # the level of a smooth noise above which they lie; 0 is half of the frame


@dataclass(frozen=True)
class Relief:
    """Maps of the uppermost object at each pixel, and tables whose row 0 is the ground's."""

    labels: np.ndarray
    depth: np.ndarray  # pixels from its edge
    inward: np.ndarray  # the same, from 0 at its edge to 1 at its middle
    layers: np.ndarray  # how many objects lie there
    thickness: np.ndarray  # their summed domes, each 1 high
    centres: np.ndarray  # x + iy
    turns: np.ndarray
    areas: np.ndarray  # hidden parts included


def pack(shapes: list[np.ndarray], packing: Packing, rng: np.random.Generator, side: int, diameter: float) -> Relief:
    """Throw copies of the shapes on a square frame and a little beyond it."""
    margin = int(0.5 * diameter) + 1
    wide = side + 2 * margin
    allowed = field(rng, Rect(0, 0, wide, wide), rng.uniform(4, 9) * diameter) > packing.patch
    cv2.circle(allowed.view(np.uint8), rng.integers(wide, size=2).tolist(), int(2.5 * diameter), 1, -1)
    free = np.flatnonzero(allowed)
    sizes = diameter * np.exp(np.clip(rng.normal(0, packing.size_spread, 1500), -1.6, 1.9))
    room = packing.cover * len(free) * rng.uniform(0.85, 1.15)
    sizes = sizes[: np.searchsorted(np.cumsum(sizes**2) * np.pi / 4, room) + (room > 0)]
    sizes = sizes[np.argsort(-sizes * np.exp(rng.normal(0, 0.25, len(sizes))))]
    labels, maps = np.zeros((wide, wide), np.int32), np.zeros((5, wide, wide), np.float32)
    centres, turns, areas = [0j], [1 + 0j], [1.0]
    for size in sizes:
        beside = int(rng.integers(1, len(areas))) if len(areas) > 1 and rng.random() < packing.clumping else 0
        follows = beside and rng.random() < packing.aligned
        turn = turns[beside] * np.exp(1j * rng.normal(0, 0.12)) if follows else np.exp(1j * rng.uniform(0, 7))
        ring = shapes[int(rng.integers(len(shapes)))] * turn * size * np.sqrt(np.pi / 4)
        reach = int(np.abs(ring).max()) + 2
        corners = np.rint((to_points(ring * (1 - 0.8 / size)) + reach) * 16).astype(np.int32)
        mask = cv2.fillPoly(np.zeros((2 * reach + 1,) * 2, np.uint8), [corners], 1, shift=4)
        depth = cv2.distanceTransform(mask, cv2.DIST_L2, 5)
        rows, columns = np.divmod(free[rng.integers(len(free), size=_TRIES)], wide)
        starts = np.full(_TRIES, centres[beside]) if beside else columns + 1j * rows
        ways = np.exp(1j * rng.uniform(0, 7, _TRIES)) * max(1, size / 20)
        inside = np.argwhere(mask)[:: max(1, int(size**2 / 150)) | 1] - reach
        place = _nestle(
            labels, allowed, inside, starts, ways, 60 if beside else 1, packing.overlap * rng.uniform(0.3, 1)
        )
        if place.real >= 0:
            layer = 0.0 if packing.pressed else 1e3 * (1 + rng.random() + len(areas) / len(sizes))
            _lay(
                labels,
                maps,
                depth,
                int(place.real) - reach,
                int(place.imag) - reach,
                len(areas),
                layer,
                max(1.0, float(depth.max())),
            )
            centres, turns, areas = [*centres, place], [*turns, turn], [*areas, float(mask.sum())]
    if packing.pressed:
        labels = _pressed(labels, maps, packing.swell * diameter, len(areas))
    within = (slice(margin, -margin),) * 2
    depth, inward, layers, thickness = (plane[within].copy() for plane in maps[1:])
    tables = np.array(centres) - complex(margin, margin), np.array(turns), np.array(areas)
    return Relief(labels[within].copy(), depth, inward, layers, thickness, *tables)


def _pressed(labels: np.ndarray, maps: np.ndarray, swell: float, count: int) -> np.ndarray:
    """Objects grown into the narrow gaps, with their maps redrawn from the walls between them."""
    if swell >= 1 and labels.any():
        gaps = (labels == 0).astype(np.uint8)
        far, nearest = cv2.distanceTransformWithLabels(gaps, cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL)
        closed = cv2.distanceTransform((far <= swell).astype(np.uint8), cv2.DIST_L2, 3) > 0.8 * swell
        labels = np.where(closed | (labels > 0), labels[labels > 0][nearest - 1], 0)
    floats, cross = labels.astype(np.float32), cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    within = (labels > 0) & (cv2.morphologyEx(floats, cv2.MORPH_GRADIENT, cross) == 0)
    depth = np.minimum(cv2.distanceTransform(within.astype(np.uint8), cv2.DIST_L2, 5) + 0.5, len(labels)) * (labels > 0)
    deepest = np.full(count, 1e-3, np.float32)
    np.maximum.at(deepest, labels.ravel(), depth.ravel())
    inward = depth / deepest[labels]
    maps[1:] = depth, inward, labels > 0, np.sqrt(inward * (2 - inward))
    return labels


@kernel()
def _nestle(
    labels: np.ndarray,
    allowed: np.ndarray,
    inside: np.ndarray,
    starts: np.ndarray,
    ways: np.ndarray,
    steps: int,
    overlap: float,
) -> complex:
    """The first place with room for the pixels `inside`, going a step at a time from each start along its way."""
    side = len(labels)
    for step in range(steps):
        for k in range(len(starts)):
            place = starts[k] + step * ways[k]
            x, y, spare = int(place.real), int(place.imag), overlap * len(inside)
            if not (0 <= x < side and 0 <= y < side and allowed[y, x]):
                continue
            for i in range(len(inside)):
                v, u = y + inside[i, 0], x + inside[i, 1]
                spare -= 0 <= u < side and 0 <= v < side and labels[v, u] > 0
                if spare < 0:
                    break
            if spare >= 0:
                return complex(x, y)
    return complex(-1, -1)


@kernel()
def _lay(
    labels: np.ndarray, maps: np.ndarray, depth: np.ndarray, left: int, top: int, label: int, layer: float, most: float
) -> None:
    """Add an object to the maps, of which the first is the height that decides which object shows."""
    for y in range(max(0, top), min(len(labels), top + len(depth))):
        for x in range(max(0, left), min(len(labels), left + len(depth))):
            own = depth[y - top, x - left]
            if own > 0:
                inward = (own - 0.5) / (most - 0.5)
                maps[3, y, x] += 1
                maps[4, y, x] += np.sqrt(inward * (2 - inward))
                if layer + own > maps[0, y, x]:
                    labels[y, x] = label
                    maps[0, y, x], maps[1, y, x], maps[2, y, x] = layer + own, own - 0.5, inward
