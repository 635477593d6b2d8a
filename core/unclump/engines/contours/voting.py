"""Collaborative Hough voting (the paper's section 2.2).

Each curvelet is laid on each stretch of the template, and votes for the pose that does so. Its neighbours
that then fall on the template too join it, and the pair and the triple vote for the pose that fits them all.
A vote weighs L exp(-e^2 / b^2), for a length L and a mean error e.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from unclump.compiled import inner, kernel
from unclump.data.rings import inward, rect_around
from unclump.engines.contours.curvelets import Curvelets
from unclump.engines.contours.pattern import POINTS, Pattern, flipped
from unclump.engines.contours.poses import Proposals, distinct_poses
from unclump.engines.contours.scales import Scales, steps_of
from unclump.engines.contours.template import Ranges
from unclump.parallel import parallel_map

_ERROR = 1.0  # b, in working pixels
_SCALE_STEP = 1.25  # a group refits its own scale, so the steps may be coarse
_TURN_CELLS = 16
_PLACE_CELL = 0.25  # of the template's size
_FACING = 0.75  # the least cosine between the normals of a curvelet and the template where it lands
_NOWHERE = 99.0  # the distance of one that lands on no such edge
_MISS, _LEVER = 3.0, 0.35  # how far a neighbour may miss in all, and more for each pixel between the two
_GROWTH = (0.6, 1.6)  # of a refitted pose's area; beyond these it belongs to another step of scale
_LIGHTEST = 4.0  # the least mass of a curvelet that votes


class _Track(NamedTuple):
    """The template's outer ring, and an image of its nearest point."""

    points: np.ndarray
    normals: np.ndarray
    nearest: np.ndarray
    corner: complex


class _Voters(NamedTuple):
    points: np.ndarray  # (curvelets, 3)
    normals: np.ndarray
    masses: np.ndarray
    neighbours: np.ndarray


def curvelet_votes(
    curvelets: Curvelets, pattern: Pattern, ranges: Ranges, scales: Scales, count: int, group: int = 3
) -> Proposals:
    """The `count` poses of each hand that groups of up to `group` curvelets vote for most."""
    probes, extent = curvelets.probes, curvelets.points.view(float).reshape(-1, 2).max(0, initial=0)
    voters = _Voters(curvelets.points[probes], curvelets.normals[probes], curvelets.masses, curvelets.neighbours)
    tried = steps_of(scales, _SCALE_STEP)
    hands = distinct_poses(pattern.points, ranges, 0.25, 0.05 * pattern.size)[1]
    # A symmetric shape need only be slid along one period.
    share = max(1 / 12, (hands > 0).sum() / 36) if ranges.swing >= np.pi else 1.0

    def voted(hand: float) -> Proposals:
        track = _track(flipped(pattern.rings[0], hand)[:: int(hand)])
        starts = (np.arange(0, share, 1.5 / POINTS) * len(track.points)).astype(np.int64)
        cell = _PLACE_CELL * pattern.size * float(np.sqrt(scales[0] * scales[1]))
        shape = (len(tried), _TURN_CELLS, int(extent[1] / cell) + 2, int(extent[0] / cell) + 2)
        sums, poses = _vote(voters, track, starts, tried, ranges.heading, np.cos(ranges.swing), group, shape, cell)
        best = np.flatnonzero(sums)
        best = best[np.argsort(-sums[best], kind="stable")[:count]]
        outlines = poses[best, :1] * flipped(pattern.points, hand) + poses[best, 1:]
        return Proposals(outlines, np.full(len(best), hand), sums[best] / np.abs(poses[best, 0]))

    return Proposals.joined(parallel_map(voted, np.unique(hands).tolist()))


def _track(ring: np.ndarray) -> _Track:
    rect = rect_around(ring, 10)
    numbers, (x, y) = np.full((rect.height, rect.width), -1), np.rint([ring.real - rect.left, ring.imag - rect.top])
    numbers[y.astype(int), x.astype(int)] = np.arange(len(ring))
    away = (numbers < 0).astype(np.uint8)
    labels = cv2.distanceTransformWithLabels(away, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL)[1]
    normals = inward(ring) + np.roll(inward(ring), 1) / 2 + np.roll(inward(ring), -1) / 2
    return _Track(
        ring.copy(),
        normals / np.abs(normals),
        numbers[numbers >= 0][labels.astype(int) - 1],
        complex(rect.left, rect.top),
    )


@inner(fastmath=True, error_model="numpy", forceinline=True, _nrt=False)
def _landing(track: _Track, place: complex, normal: complex) -> tuple[complex, float]:
    """The point of the template's edge nearest to a place, and its distance."""
    x, y = int(place.real - track.corner.real + 0.5), int(place.imag - track.corner.imag + 0.5)
    if not (0 < x < track.nearest.shape[1] and 0 < y < track.nearest.shape[0]):
        return place, _NOWHERE
    nearest = track.nearest[y, x]
    depth = ((place - track.points[nearest]) * np.conj(track.normals[nearest])).real
    facing = (normal * np.conj(track.normals[nearest])).real > _FACING
    return place - depth * track.normals[nearest], abs(depth) if facing else _NOWHERE


@inner(fastmath=True, error_model="numpy", _nrt=False)
def _joint_pose(
    voters: _Voters, members: np.ndarray, count: int, track: _Track, factor: complex, shift: complex
) -> tuple[complex, complex, float]:
    """The pose that fits the first `count` members, by two steps of Procrustes, and its mean error."""
    error = 0.0
    for step in range(3):
        back, scale = 1 / factor, np.sqrt(factor.real**2 + factor.imag**2)
        seen, drawn, product, square, error = 0j, 0j, 0j, 0.0, 0.0
        for probe in range(3 * count):
            point = voters.points[members[probe // 3], probe % 3]
            normal = voters.normals[members[probe // 3], probe % 3] * back * scale
            landing, distance = _landing(track, (point - shift) * back, normal)
            seen, drawn, error = seen + point, drawn + landing, error + min(distance * scale, 3 * _ERROR)
            product, square = product + point * np.conj(landing), square + landing.real**2 + landing.imag**2
        if step < 2:
            share = 1 / (3 * count)
            factor = (product - seen * np.conj(drawn) * share) * (
                1 / (square - (drawn.real**2 + drawn.imag**2) * share)
            )
            shift = (seen - factor * drawn) * share
    return factor, shift, error / (3 * count)


@kernel(fastmath=True, error_model="numpy")
def _vote(
    voters: _Voters,
    track: _Track,
    starts: np.ndarray,
    scales: np.ndarray,
    heading: complex,
    least_cosine: float,
    group: int,
    shape: tuple[int, int, int, int],
    cell: float,
) -> tuple[np.ndarray, np.ndarray]:
    """For each cell of scale, turn, y and x: the sum of each curvelet's best vote, and the best vote's pose."""
    cells, ring = shape[0] * shape[1] * shape[2] * shape[3], track.points
    sums, heaviest, latest = np.zeros(cells, np.float32), np.zeros(cells, np.float32), np.zeros(cells, np.float32)
    poses, voter, members = np.empty((cells, 2), np.complex64), np.full(cells, -1, np.int32), np.empty(3, np.int64)
    for c in range(len(voters.masses)):
        first, middle, last = voters.points[c]
        for level in range(len(scales) if voters.masses[c] >= _LIGHTEST else 0):
            scale = scales[level]
            span = max(2, round((abs(middle - first) + abs(last - middle)) / scale / abs(ring[1] - ring[0])))
            for start in starts:
                a, b, z = ring[start], ring[(start + span // 2) % len(ring)], ring[(start + span) % len(ring)]
                turn = (last - first) * np.conj(z - a)
                turn *= 1 / np.sqrt(turn.real**2 + turn.imag**2 + 1e-12)
                factor = scale * turn
                shift, bulge = (first + middle + last - factor * (a + b + z)) * (1 / 3), first + last - 2 * middle
                error = abs(((bulge - factor * (a + z - 2 * b)) * np.conj(voters.normals[c, 1])).real) / 4
                if error > _ERROR / 2 or (turn * np.conj(heading)).real < least_cosine - 1e-9:
                    continue

                members[0], joined, best, second, back = c, 1, 1.0, 1.0, 1 / factor
                for other in voters.neighbours[c]:
                    miss = 1.0 if other < 0 or group < 2 else 0.0
                    for probe in range(3):
                        if miss < second:
                            gap = voters.points[other, probe] - middle
                            place = (voters.points[other, probe] - shift) * back
                            distance = _landing(track, place, voters.normals[other, probe] * np.conj(turn))[1]
                            miss += distance * scale / (_MISS + _LEVER * (abs(gap.real) + abs(gap.imag)))
                    if miss < best:
                        members[1], members[2], best, second, joined = other, members[1], miss, best, joined + 1
                    elif miss < second:
                        members[2], second, joined = other, miss, joined + 1

                mass = 0.0
                for size in range(1, min(joined, group) + 1):
                    mass += voters.masses[members[size - 1]]
                    if size > 1:
                        factor, shift, error = _joint_pose(voters, members, size, track, factor, shift)
                    x, y = int(shift.real / cell + 0.5), int(shift.imag / cell + 0.5)
                    growth = (factor.real**2 + factor.imag**2) / scale**2
                    if not (0 <= x < shape[3] and 0 <= y < shape[2] and _GROWTH[0] < growth < _GROWTH[1]):
                        break
                    sector = int((math.atan2(factor.imag, factor.real) / math.tau + 1) * shape[1]) % shape[1]
                    at = ((level * shape[1] + sector) * shape[2] + y) * shape[3] + x
                    weight = mass * np.exp(-((error / _ERROR) ** 2))
                    if voter[at] != c:
                        voter[at], latest[at] = c, 0
                    sums[at] += max(weight - latest[at], 0)
                    latest[at] = max(weight, latest[at])
                    if weight > heaviest[at]:
                        heaviest[at], poses[at, 0], poses[at, 1] = weight, factor, shift
    return sums, poses
