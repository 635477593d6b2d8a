"""Matching a large image in tiles that overlap, and joining what they find with no seams."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import shapely

from unclump.data.detections import Detections
from unclump.data.geometry import Rect
from unclump.engines.contours.results import clumps_of
from unclump.engines.contours.sampler import NOISE
from unclump.engines.contours.stages import MatchStages
from unclump.imaging.tiling import Tile, even_grid, with_halo

_SIDE = 1536  # working pixels of a tile, less its halo
_HALOS = 4  # and at least so many halos, or most of the work would be done twice
_TWINS = 0.4  # the overlap from which two tiles' matches are of one object
_LEEWAY = 0.1  # halos by which an object may lie beyond the tile that answers for it


class TileMatches(NamedTuple):
    core: Rect  # what it answers for
    seen: Rect
    found: Detections  # from the corner of what was seen
    stages: MatchStages | None


def layout(frame: Rect, zoom: float, reach: float) -> list[Tile]:
    """The tiles to search. `reach` is the length of the longest object, in the image's pixels."""
    halo = int(reach) + 8
    return with_halo(even_grid(frame, max(int(_SIDE / zoom), _HALOS * halo), 2 * halo), halo, frame)


def stitched(tiles: Sequence[TileMatches], frame: Rect, least: float) -> tuple[Detections, MatchStages | None]:
    """Of the matches that tiles make of one object, that which lies deepest in its own core stands.

    Those that score less than `least` follow the others, and have no bearing on them.
    """
    every = _all([tile.found.moved(tile.seen.corner) for tile in tiles])
    numbers = np.repeat(np.arange(len(tiles)), [len(tile.found) for tile in tiles])
    cores = np.array([np.where(np.equal(t.core, frame), [-1e9, -1e9, 1e9, 1e9], t.core) for t in tiles])[numbers] - 0.5
    depths = np.hstack([every.centres - cores[:, :2], cores[:, 2:] - every.centres]).min(1)
    eligible = depths > -_LEEWAY * np.abs(np.subtract(tiles[0].seen, tiles[0].core)).max()
    regions, strong = every.outlines.regions(), every.scores >= least
    ranks = np.lexsort((depths, strong, eligible)).argsort()
    heirs = _heirs(regions, numbers, ranks)
    kept = eligible & (heirs == np.arange(len(heirs)))
    places = np.append(np.where(kept, np.cumsum(kept) - 1, NOISE)[heirs], NOISE)

    assert every.placements
    above = places[every.placements.above[kept[every.placements.above[:, 1]]]]
    touching = shapely.STRtree(regions[kept]).query(regions[kept], "dwithin", distance=1.0).T
    found = every.take(kept)
    assert found.placements
    clumps, sureness = clumps_of(touching[np.equal(*strong[kept][touching.T])], found.scores)
    lying = replace(found.placements, above=np.unique(above[(above[:, 0] != NOISE) & np.not_equal(*above.T)], axis=0))
    return replace(found, clumps=clumps, clump_sureness=sureness, placements=lying), _stages(tiles, places)


def _all(parts: Sequence[Detections]) -> Detections:
    half = len(parts) // 2
    return _all(parts[:half]).joined(_all(parts[half:])) if half else parts[0]


def _heirs(regions: np.ndarray, tiles: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """For each match, its twin of the highest rank, or itself. It has at most one twin in each other tile."""
    pairs = shapely.STRtree(regions).query(regions)
    pairs = pairs[:, tiles[pairs[0]] < tiles[pairs[1]]]
    both = shapely.area(shapely.intersection(*regions[pairs]))
    overlaps = both / (shapely.area(regions)[pairs].sum(0) - both + 1e-9)
    heirs, paired = np.arange(len(regions)), set[tuple[int, int]]()
    for one, other in pairs.T[np.argsort(-overlaps, kind="stable")[: (overlaps > _TWINS).sum()]].tolist():
        if paired.isdisjoint(slots := [(one, tiles[other]), (other, tiles[one])]):
            paired.update(slots)
            lower, higher = sorted((one, other), key=ranks.__getitem__)
            heirs[lower] = max(heirs[lower], higher, key=ranks.__getitem__)
    while (heirs != heirs[heirs]).any():
        heirs = heirs[heirs]
    return heirs


def _stages(tiles: Sequence[TileMatches], places: np.ndarray) -> MatchStages | None:
    """`places` tells which of the final matches each tile's became."""
    rows, poses, first = [], list[np.ndarray](), 0
    for tile in tiles:
        if not (own := tile.stages):
            return None
        points, lengths = own.points + tile.seen.corner, np.diff(own.starts)
        within = tile.core.holds(points[own.starts[:-1]])
        voted = np.where(own.voted == NOISE, NOISE, own.voted + len(poses))
        labels = places[np.where(own.labels == NOISE, NOISE, own.labels + first)]
        rows.append([points[within.repeat(lengths)], *(one[within] for one in (lengths, voted, own.ambiguous, labels))])
        poses += [pose + tile.seen.corner for pose in own.poses]
        first += len(tile.found)
    points, lengths, voted, ambiguous, labels = map(np.concatenate, zip(*rows, strict=True))
    return MatchStages(points, np.append(0, lengths.cumsum()), voted, ambiguous, poses, labels)
