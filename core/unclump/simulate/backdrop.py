"""Everything in a scene that is not to be counted."""

import string
from collections.abc import Sequence

import cv2
import numpy as np

from unclump.data.geometry import Rect
from unclump.simulate.layout import field
from unclump.simulate.style import Style


def backdrop(
    style: Style, rng: np.random.Generator, frame: Rect, diameter: float, photographs: Sequence[np.ndarray]
) -> np.ndarray:
    """An RGB picture of uneven light, mottle and clutter."""
    contrast = np.subtract(style.colours[0], style.backdrop)
    strength = np.abs(contrast).max()
    picture = np.zeros((frame.height, frame.width, 3), np.float32)
    things = frame.width * frame.height / diameter**2

    def tint(amount: float) -> np.ndarray:
        """A colour change like the objects', against it, or unrelated to it."""
        mixed = contrast * rng.uniform(-1, 1) + strength * (rng.normal(0, 0.4) + rng.normal(0, 0.25, 3))
        return (amount * strength * mixed / np.abs(mixed).max()).astype(np.float32)

    def anywhere(count: int) -> np.ndarray:
        return rng.uniform(0, [frame.width, frame.height], (count, 2))

    if style.photograph and photographs:
        picture += style.photograph * strength * _cut(photographs[int(rng.integers(len(photographs)))], rng, frame)
    if style.giants:
        level = field(rng, frame, rng.uniform(4, 10) * diameter) - rng.uniform(0, 1.3)
        level += rng.uniform(0, 0.08) * field(rng, frame, diameter)
        inside = 1 + rng.uniform(0, 0.15) * field(rng, frame, diameter * rng.uniform(0.2, 0.8))
        picture += (np.clip(level * rng.uniform(5, 40), 0, 1) * inside)[..., None] * tint(style.giants)
    if style.blocks:
        angle = rng.uniform(0, 90)
        for centre in anywhere(int(things * rng.uniform(0.05, 0.4))):
            sides = diameter * rng.uniform([0.3, 1.6], [2.5, 5])
            corners = cv2.boxPoints((tuple(centre), tuple(sides), angle + 90 * rng.integers(2)))
            cv2.fillConvexPoly(picture, corners.astype(np.int32), tint(style.blocks * rng.random()).tolist())
    if style.lines:
        picture += _strokes(rng, frame, diameter, anywhere(int(things * rng.uniform(0.02, 0.15)) + 1)) * tint(
            style.lines
        )
    if style.specks:
        dust = np.zeros(picture.shape[:2], np.float32)
        for x, y in anywhere(int(things * rng.uniform(0.05, 1.5))).astype(int):
            cv2.circle(dust, (x, y), int(diameter * rng.uniform(0, 0.09)), rng.uniform(0.3, 1), -1)
        picture += dust[..., None] * tint(style.specks)
    scale = diameter * rng.uniform(0.08, 0.5)
    for octave in range(3):
        mottle = field(rng, frame, scale * 2.5**octave)
        mottle = np.abs(mottle) * 1.6 - 1.2 if rng.random() < 0.3 else mottle
        picture += mottle[..., None] * tint(style.mottle * rng.uniform(0.3, 0.8))
    picture += field(rng, frame, 14 * diameter)[..., None] * tint(style.unevenness / 2)
    return picture + np.array(style.backdrop, np.float32)


def _cut(photograph: np.ndarray, rng: np.random.Generator, frame: Rect) -> np.ndarray:
    """A turned and scaled piece of a photograph, with no mean and about half a unit of spread."""
    centre = rng.uniform(0, photograph.shape[1::-1])
    matrix = cv2.getRotationMatrix2D(tuple(centre), rng.uniform(0, 360), rng.uniform(0.7, 2.5))
    matrix[:, 2] += np.array([frame.width, frame.height]) / 2 - centre
    piece = cv2.warpAffine(photograph, matrix, (frame.width, frame.height), borderMode=cv2.BORDER_REFLECT)
    floats = np.atleast_3d(piece).astype(np.float32)
    return (floats - floats.mean((0, 1))) / (1.5 * floats.std() + 10)


def _strokes(rng: np.random.Generator, frame: Rect, diameter: float, starts: np.ndarray) -> np.ndarray:
    """Scratches and fibres, the rims of dishes, or writing."""
    ink = np.zeros((frame.height, frame.width), np.uint8)
    kind, width = rng.integers(3), max(1, int(diameter * rng.uniform(0.04, 0.22)))
    hub = rng.normal(0, 12 * diameter, 2)
    for start in starts:
        shade = int(rng.integers(100, 256))
        if kind == 0:
            heading = rng.uniform(0, 7) + np.cumsum(rng.normal(0, rng.uniform(0, 0.4), rng.integers(5, 25)))
            path = start + np.cumsum(np.column_stack([np.cos(heading), np.sin(heading)]), 0) * diameter / 2
            cv2.polylines(ink, [path.astype(np.int32)], False, shade, width, cv2.LINE_AA)
        elif kind == 1:
            radius = int(np.hypot(*(start - hub))) + int(2 * diameter)
            cv2.circle(ink, (int(hub[0]), int(hub[1])), radius, shade, width, cv2.LINE_AA)
        else:
            text = "".join(rng.choice(list(string.ascii_uppercase + string.digits), rng.integers(3, 9)))
            cv2.putText(ink, text, start.astype(int).tolist(), 0, diameter * rng.uniform(0.015, 0.05), shade)
    return ink[..., None] / np.float32(255)
