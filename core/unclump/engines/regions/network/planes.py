"""What the network is given: colours, where the image is, local detail, and perhaps the objects' centres."""

import cv2
import numpy as np

from unclump.compiled import kernel

INSIDE = 3  # the plane that is 1 on the image and 0 beyond it; colours come before it, and extras after
SIGMA = 1.5  # the width of one object's bump, in working pixels
BUMP_MASS = 2 * np.pi * SIGMA**2  # the sum over a bump of height 1
_REACH = 6  # pixels beyond which a bump is nothing
_LOCAL, _QUIET = (7, 7), 0.05  # twice blurred by this box; and the local contrast below which detail is not raised


def usual_fold(channels: int) -> np.ndarray:
    """(channels, 3): how channels become three colours. Any beyond the third add to all."""
    if channels < 3:
        return np.array([[[1, 1, 1]], [[1, 0.5, 0], [0, 0.5, 1]]][channels - 1], np.float32)
    return np.vstack([np.eye(3), np.full((channels - 3, 3), 0.7)], dtype=np.float32)


def planes_of(colours: np.ndarray, *extras: np.ndarray, fold: np.ndarray | None = None) -> np.ndarray:
    """The planes of (height, width, channels) normalised pixels."""
    rgb = cv2.transform(colours, (usual_fold(colours.shape[2]) if fold is None else fold).T)
    return cv2.merge([rgb, np.ones(rgb.shape[:2], np.float32), *cv2.split(colours)[3:], *extras])


def network_input(planes: np.ndarray, centres: np.ndarray | None = None) -> np.ndarray:
    """The planes, after their detail at even contrast and the bumps of the centres that are to be outlined."""

    def local(plane: np.ndarray) -> np.ndarray:
        return cv2.blur(cv2.blur(plane, _LOCAL), _LOCAL)

    grey = (planes[..., 0] + planes[..., 1] + planes[..., 2]) / np.float32(3)
    detail = (grey - local(grey)) * planes[..., INSIDE]
    detail *= 0.6 / np.sqrt(np.abs(local(detail * detail)) + np.float32(_QUIET**2))
    marks = (
        np.zeros_like(grey)
        if centres is None
        else bumps(centres, grey.shape[1], grey.shape[0], np.full(len(centres), 2.0))
    )
    return cv2.merge([detail, marks, planes])


def bumps(dots: np.ndarray, width: int, height: int, heights: np.ndarray | None = None) -> np.ndarray:
    """A Gaussian at each dot, by default of height 1: the surface that the network should give."""
    plane = np.zeros((height, width), np.float32)
    _add_bumps(plane, np.ascontiguousarray(dots, float), np.ones(len(dots)) if heights is None else heights)
    return plane


@kernel(fastmath=True)
def _add_bumps(plane: np.ndarray, dots: np.ndarray, heights: np.ndarray) -> None:
    across = np.empty(plane.shape[1])
    for k in range(len(dots)):
        x, y = dots[k, 0], dots[k, 1]
        left, right = max(0, int(x) - _REACH + 1), min(plane.shape[1], int(x) + _REACH + 1)
        for u in range(left, right):
            across[u] = np.exp(-((u - x) ** 2) / (2 * SIGMA**2))
        for v in range(max(0, int(y) - _REACH + 1), min(plane.shape[0], int(y) + _REACH + 1)):
            down = heights[k] * np.exp(-((v - y) ** 2) / (2 * SIGMA**2))
            for u in range(left, right):
                plane[v, u] += down * across[u]
