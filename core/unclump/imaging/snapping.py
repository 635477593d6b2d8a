"""Snapping closed outlines to edges: the best smooth path through the offsets tried at each of their points."""

import numpy as np

from unclump.compiled import kernel


def best_offsets(gains: np.ndarray, bending: float, most_change: int, overrun: tuple[int, int]) -> np.ndarray:
    """The offset at each point that gives its outline the greatest sum of gains, by dynamic programming.

    `gains` is (outlines, points, offsets), and the result (outlines, points). From one point to the next the offset
    changes by `most_change` at most, at a cost of `bending` times the square of the change. The path starts and ends
    `overrun` points past one turn, so that it closes.
    """
    return _best_paths(np.ascontiguousarray(gains, float), float(bending), most_change, *overrun)


@kernel()
def _best_paths(gains: np.ndarray, bending: float, most_change: int, before: int, after: int) -> np.ndarray:
    outlines, points, offsets = gains.shape
    steps, paths = before + points + after, np.empty((outlines, points), np.int64)
    sums, came_from = np.empty((steps, offsets)), np.zeros((steps, offsets), np.int64)
    for outline in range(outlines):
        for step in range(steps):
            point = (step - before) % points
            for offset in range(offsets):
                best = -np.inf if step else 0.0
                for earlier in range(
                    max(offset - most_change, 0), min(offset + most_change + 1, offsets) if step else 0
                ):
                    value = sums[step - 1, earlier] - bending * (offset - earlier) ** 2
                    if value > best:
                        best, came_from[step, offset] = value, earlier
                sums[step, offset] = gains[outline, point, offset] + best
        chosen = 0
        for offset in range(offsets):
            chosen = offset if sums[-1, offset] > sums[-1, chosen] else chosen
        for step in range(steps - 1, before - 1, -1):
            if step < before + points:
                paths[outline, step - before] = chosen
            chosen = came_from[step, chosen]
    return paths
