"""Dense votes: the whole outline tried in every pose, against maps of the edges that face each way.

They find objects whose curvelets are too few or too far apart to form groups, and bent ones.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from unclump.compiled import kernel
from unclump.engines.contours.curvelets import Curvelets
from unclump.engines.contours.pattern import POINTS, Pattern, flipped
from unclump.engines.contours.poses import Proposals, distinct_poses
from unclump.engines.contours.scales import Scales, steps_of
from unclump.engines.contours.template import Ranges
from unclump.parallel import parallel_map
from unclump.progress import Progress

_WAYS = 24  # maps of edges; one more is of where objects lie
# The step in scale, and the share of an outline that must lie on edges. Bent shapes have many more poses.
_STIFF, _BENT = (1.14, 0.2), (1.24, 0.33)
_RIM = np.arange(POINTS)[np.arange(POINTS) % 3 > 0]  # the points that vote
_INNER = slice(0, None, 4)
_GROUPS = 3  # of poses, each with peaks of its own
_FAINTEST = 0.05  # the least weight of an edge point that is marked
_FALL = (0.3, 0.15, 0.15)  # of its mark, for a squared cell across its edge, one along it, and a squared step of way
_BODY = 0.8  # the share of a pose's inside that must lie on objects; beyond the image, that is taken to hold
_RUN = 64  # cells in a row that are summed together


@dataclass(frozen=True, eq=False)
class Sweep:
    pattern: Pattern
    ranges: Ranges

    @property
    def _cell(self) -> float:
        return max(self.pattern.size / 15, self.pattern.radius / 14)

    @cached_property
    def _stamps(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
        """The outline in every pose at scale 1, with hands and groups, and how many of the first are not bent."""
        pattern = self.pattern
        shapes = pattern.points[None]
        if pattern.spine:
            shapes = np.vstack([shapes, pattern.spine.copies()])
        outlines, hands, groups = [], [], []
        for some in (shapes[:1], shapes[1:]) if pattern.spine else (shapes,):
            turns, sides = distinct_poses(some[0], self.ranges, 1.8 * self._cell / pattern.radius, 0.9 * self._cell)
            outlines.append((flipped(some[:, None], sides[:, None]) * turns[:, None]).reshape(-1, POINTS))
            hands.append(np.tile(sides, len(some)))
            groups.append(np.tile(np.arange(len(turns)) * 2 * _GROUPS // len(turns) % _GROUPS, len(some)))
        return np.vstack(outlines), np.concatenate(hands), np.concatenate(groups), len(hands[0])

    def votes(
        self,
        curvelets: Curvelets,
        free: np.ndarray,
        body: np.ndarray,
        scales: Scales,
        bent: bool,
        count: int,
        progress: Progress,
    ) -> Proposals:
        """The best `count` poses at each scale. `free` weighs each curvelet, and `body` is where objects lie."""
        outlines, hands, groups, straight = self._stamps
        outlines, hands, groups = (array[: None if bent else straight] for array in (outlines, hands, groups))
        normals = self.pattern.normals(outlines, hands)[:, _RIM]
        ways = np.rint(np.angle(normals) * (_WAYS / 2 / np.pi)).astype(np.int64) % _WAYS
        inner = outlines @ self.pattern.inside[_INNER].T
        places = np.hstack([outlines[:, _RIM], inner]) / self._cell
        planes, pad = np.hstack([ways, np.full(inner.shape, _WAYS)]), int(np.abs(places).max()) + 2
        x, y = np.rint([places.real, places.imag]).astype(np.int64)
        weights = curvelets.weights * free[curvelets.numbers]

        step, least = _BENT if len(hands) > straight else _STIFF

        def at(scale: float) -> Proposals:
            cell = self._cell * scale
            height, width = (int(side / cell) + 2 for side in body.shape)
            maps = np.zeros((_WAYS + 1, height + 2 * pad, width + 2 * pad + _RUN), np.uint8)
            mass = _spread(curvelets.points / cell + complex(pad, pad), curvelets.normals, weights, maps)
            shrink = np.array([[cell, 0, -pad * cell], [0, cell, -pad * cell]])
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            maps[_WAYS] = 255 * cv2.warpAffine(body, shrink, maps.shape[:0:-1], flags=flags, borderValue=(_BODY,))
            near = cv2.boxFilter(mass, -1, (2 * pad - 3,) * 2, normalize=False)[pad : pad + height, pad : pad + width]
            offsets = np.ascontiguousarray((planes * maps.shape[1] + y + pad) * maps.shape[2] + x + pad)
            best, poses = _sum(maps, offsets, groups, near > least * self.pattern.perimeter * scale)

            enough = 255 * (least * len(_RIM) + _BODY * inner.shape[1])
            peaks = (best > enough) & (
                best == np.array([cv2.dilate(plane, np.ones((3, 3), np.uint8)) for plane in best])
            )
            order = np.argsort(-best[peaks].astype(int), kind="stable")[:count]
            _, rows, columns = (axis[order] for axis in np.nonzero(peaks))
            chosen = poses[peaks][order]
            placed = outlines[chosen] * scale + ((columns + 1j * rows) * cell)[:, None]
            return Proposals(placed, hands[chosen], best[peaks][order] / (255 * offsets.shape[1]))

        return Proposals.joined(parallel_map(at, steps_of(scales, step).tolist(), "Voting", progress))


@kernel(fastmath=True)
def _spread(points: np.ndarray, normals: np.ndarray, weights: np.ndarray, maps: np.ndarray) -> np.ndarray:
    """Mark the cells and ways near each edge point, and return the mass of edge in each cell."""
    mass = np.zeros(maps.shape[1:], np.float32)
    for j in range(len(points)):
        if weights[j] < _FAINTEST:
            continue
        point, normal = points[j], normals[j]
        x, y, way = round(point.real), round(point.imag), (math.atan2(normal.imag, normal.real) / math.tau + 1) * _WAYS
        mass[y, x] += weights[j]
        for row in range(y - 1, y + 2):
            for column in range(x - 1, x + 2):
                gap = (complex(column, row) - point) * np.conj(normal)
                height = 255 * min(weights[j], 1.0) * (1 - _FALL[0] * gap.real**2 - _FALL[1] * gap.imag**2)
                for near in range(round(way) - 2, round(way) + 3):
                    value = int(height * (1 - _FALL[2] * (near - way) ** 2))
                    if value > maps[near % _WAYS, row, column]:
                        maps[near % _WAYS, row, column] = value
    return mass


@intrinsic
def _add_runs(_context: Any, maps: Any, origin: Any, offsets: Any, sums: Any) -> Any:
    """Fill `sums` with the sum of the runs of bytes at the offsets. Numba's own loop keeps it out of the registers."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        narrow, wide = (ir.VectorType(ir.IntType(bits), _RUN) for bits in (8, 16))
        cells, steps, out = (context.make_array(signature.args[n])(context, builder, values[n]) for n in (0, 2, 3))
        total = cgutils.alloca_once_value(builder, wide([0] * _RUN))
        with cgutils.for_range(builder, steps.nitems) as loop:
            at = builder.add(values[1], builder.load(builder.gep(steps.data, [loop.index])))
            run = builder.load(builder.bitcast(builder.gep(cells.data, [at]), narrow.as_pointer()), align=1)
            builder.store(builder.add(builder.load(total), builder.zext(run, wide)), total)
        builder.store(builder.load(total), builder.bitcast(out.data, wide.as_pointer()), align=2)

    return types.void(maps, types.int64, offsets, sums), generate


@kernel()
def _sum(maps: np.ndarray, offsets: np.ndarray, groups: np.ndarray, worth: np.ndarray) -> np.ndarray:
    """For each group and cell, the greatest sum of the maps at a pose's offsets, and that pose."""
    height, width = worth.shape
    best, sums = np.zeros((2, _GROUPS, height, width + _RUN), np.uint16), np.empty(_RUN, np.uint16)
    for y in range(height):
        x = 0
        while x < width:
            if not worth[y, x]:
                x += 1
                continue
            for pose in range(len(offsets)):
                _add_runs(maps, y * maps.shape[2] + x, offsets[pose], sums)
                group, left = np.uint64(groups[pose]), np.uint64(x)
                for u in range(np.uint64(_RUN)):
                    most, owner = best[0, group, y, left + u], best[1, group, y, left + u]
                    best[0, group, y, left + u] = max(sums[u], most)
                    best[1, group, y, left + u] = pose if sums[u] > most else owner
            x += _RUN
    return best[:, :, :, :width]
