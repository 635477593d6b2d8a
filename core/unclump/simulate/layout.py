"""Where the objects of a scene lie, and their shapes."""

from dataclasses import dataclass

import cv2
import numpy as np

from unclump.data.geometry import Rect, values_at
from unclump.simulate.style import Style

_ANGLES = np.linspace(-np.pi, np.pi, 65)
_TRIES = 12


@dataclass(frozen=True)
class Body:
    """A star-shaped object."""

    centre: np.ndarray
    radii: np.ndarray  # at _ANGLES

    def reach(self, frame: Rect, margin: float) -> tuple[Rect, np.ndarray, np.ndarray]:
        """The pixels near it, their offsets from its centre as x + iy, and its radius towards each."""
        x, y = self.centre.astype(int)
        rect = Rect(x, y, x + 1, y + 1).grown(int(self.radii.max() + margin) + 1).within(frame)
        rows, columns = np.ogrid[rect.slices]
        offsets = ((columns - self.centre[0]) + 1j * (rows - self.centre[1])).astype(np.complex64)
        return rect, offsets, np.interp(np.angle(offsets), _ANGLES, self.radii).astype(np.float32)


def field(rng: np.random.Generator, frame: Rect, scale: float) -> np.ndarray:
    """Smooth noise of unit spread, with features about `scale` pixels wide."""
    scale = max(scale, 1.0)
    coarse = rng.standard_normal((int(frame.height / scale) + 3, int(frame.width / scale) + 3), np.float32)
    turned = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), 1 / scale)
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(coarse, turned, (frame.width, frame.height), flags=flags, borderMode=cv2.BORDER_WRAP)


def outline(style: Style, rng: np.random.Generator, radius: float) -> np.ndarray:
    """The radii of a lumpy superellipse with the area of a disc of `radius`."""
    angles = _ANGLES - (rng.normal(np.pi / 2, 0.1) if style.upright else rng.uniform(0, np.pi))
    length, power = style.elongation ** rng.uniform(0.6 if style.upright else 0.1, 1), style.squareness
    radii = (np.abs(np.cos(angles) / length) ** power + np.abs(np.sin(angles)) ** power) ** (-1 / power)
    waves = np.arange(2, 8)[:, None]
    lumps = rng.normal(0, 2 / waves) * np.cos(waves * _ANGLES + rng.uniform(0, 7, waves.shape))
    radii *= np.exp(style.lumpiness * lumps.sum(0))
    return radii * radius / np.sqrt((radii[1:] ** 2).mean())


def scatter(style: Style, rng: np.random.Generator, frame: Rect, diameter: float) -> list[Body]:
    """Objects thrown on the frame and a little beyond it, until they cover their share or find no room."""
    low, high = np.full(2, -0.4 * diameter), np.array([frame.width, frame.height]) + 0.4 * diameter
    allowed = field(rng, frame, 5 * diameter) > (-0.3 if style.patchy else -np.inf)
    wanted = rng.poisson(style.cover * np.prod(high - low) * allowed.mean() / (np.pi * diameter**2 / 4))
    sizes = diameter / 2 * np.exp(np.clip(rng.normal(0, style.size_spread, wanted), -1.3, 1.2))
    sizes *= np.where(rng.random(wanted) < style.runts, rng.uniform(0.2, 0.5, wanted), 1)
    if style.swell > 1:
        sizes = np.sort(sizes)[::-1]
    shapes, centres, placed = np.zeros((wanted, len(_ANGLES))), np.zeros((wanted, 2)), 0
    for size in sizes:
        radii, tries = outline(style, rng, size), rng.uniform(low, high, (_TRIES, 2))
        if placed and rng.random() < style.clumping:
            beside, way = rng.integers(placed, size=_TRIES), rng.integers(64, size=_TRIES)
            apart = (shapes[beside, way] + radii[(way + 32) % 64]) * rng.uniform(style.spacing, 1.1, _TRIES)
            tries = centres[beside] + apart[:, None] * np.column_stack([np.cos(_ANGLES[way]), np.sin(_ANGLES[way])])
        offsets = (tries[:, None] - centres[:placed]) @ np.array([1, 1j])
        way = np.rint((np.angle(offsets) + np.pi) * (32 / np.pi)).astype(int)
        touching = shapes[np.arange(placed), way] + radii[(way + 32) % 64]
        free = (np.abs(offsets) >= style.spacing * touching).all(1)
        free &= values_at(allowed, tries) & ((tries > low) & (tries < high)).all(1)
        if free.any():
            centres[placed], shapes[placed] = tries[free.argmax()], radii
            placed += 1
    swelling = (style.swell - 1) * diameter / 2
    return [Body(centres[i], shapes[i] + swelling) for i in rng.permutation(placed)]
