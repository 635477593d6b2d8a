"""Snapping an outline to the edge network's edges."""

import cv2
import numpy as np

from unclump.data.rings import rect_around, smoothed, to_points, unit
from unclump.engines.contours.edges import Plane
from unclump.imaging.resampling import per_four_channels
from unclump.imaging.snapping import best_offsets

_STEP = 0.25  # working pixels between the offsets that are tried
_BENDING = 0.25  # the cost of a change of one pixel in the offset, from point to point
_STRAYING = 0.25  # and that of the farthest offset
_MOST_CHANGE, _OVERRUN = 4, (12, 12)  # offsets, and points


def snapped(ring: np.ndarray, maps: np.ndarray, reach: float) -> tuple[np.ndarray, np.ndarray]:
    """For each point, the way to the object's edge within `reach`, and that edge's strength from 0 to 1."""
    normals = 1j * unit(smoothed(np.roll(ring, -1) - np.roll(ring, 1), 1 + reach / 2))
    offsets = np.arange(-int(reach / _STEP), int(reach / _STEP) + 1) * _STEP
    places = (to_points(ring[:, None] + normals[:, None] * offsets)).astype(np.float32)
    corner = np.maximum(rect_around(ring, int(reach) + 2).corner, 0)
    right, bottom = np.maximum(places.max((0, 1)).astype(int) + 2, corner + 1)
    near = maps[corner[1] : bottom, corner[0] : right, : Plane.BODY]
    if not near.size:
        return np.zeros_like(ring), np.zeros(len(ring))
    places -= corner
    seen = per_four_channels(lambda some: cv2.remap(some, places[..., 0], places[..., 1], cv2.INTER_CUBIC), near)
    side = ((seen[..., Plane.INWARD_X] + 1j * seen[..., Plane.INWARD_Y]) / normals[:, None]).real
    axis = ((seen[..., Plane.AXIS_X] + 1j * seen[..., Plane.AXIS_Y]) / normals[:, None] ** 2).real
    strengths = seen[..., Plane.EDGE] * np.clip(0.75 + side, 0, 1) * np.clip(0.6 + axis, 0, 1)
    gains = strengths - _STRAYING * (offsets / reach) ** 2
    (path,) = best_offsets(gains[None], _BENDING * _STEP**2, _MOST_CHANGE, _OVERRUN)
    return smoothed(offsets[path], 0.8) * normals, strengths[np.arange(len(ring)), path]
