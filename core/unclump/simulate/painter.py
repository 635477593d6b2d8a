"""Painting objects in a style."""

from collections.abc import Sequence

import cv2
import numpy as np

from unclump.data.geometry import Rect
from unclump.simulate.layout import Body, field
from unclump.simulate.style import Style


class Painter:
    """Puts objects on a backdrop, in place, and photographs the result."""

    def __init__(self, style: Style, rng: np.random.Generator, frame: Rect, diameter: float, picture: np.ndarray):
        self.style, self.rng, self.frame, self.diameter, self.picture = style, rng, frame, diameter, picture
        self.labels = np.zeros(picture.shape[:2], np.int32)
        self.strength = float(np.abs(np.subtract(style.colours[0], style.backdrop)).max())
        self.light = np.complex64(np.exp(1j * rng.uniform(0, 7)))
        self.texture = 1 + style.texture * field(rng, frame, style.grain * diameter * 1.5)
        self.walls = field(rng, frame, diameter * 0.7)

    def paint(self, bodies: list[Body], classes: np.ndarray) -> None:
        style = self.style
        reaches = [body.reach(self.frame, 3 * style.softness * self.diameter) for body in bodies]
        depths = [radius - np.abs(offsets) for _, offsets, radius in reaches]
        deepest, second = (np.full(self.labels.shape, -1e3, np.float32) for _ in range(2))
        for (rect, *_), depth in zip(reaches, depths, strict=True):
            second[rect.slices] = np.maximum(second[rect.slices], np.minimum(deepest[rect.slices], depth))
            deepest[rect.slices] = np.maximum(deepest[rect.slices], depth)
        self.surround((deepest > 0).astype(np.float32))

        light = np.zeros_like(self.picture)
        for number, ((rect, offsets, radius), depth) in enumerate(zip(reaches, depths, strict=True)):
            here, on_top = rect.slices, depth >= deepest[rect.slices]
            if style.mixing == "squeezed":
                gap = style.wall * self.diameter * np.exp(0.45 * self.walls[here]) / 2
                depth = np.minimum(depth, (depth - np.where(on_top, second[here], deepest[here])) / 2 - gap)
            self.labels[here][(depth > 0) & (on_top | (style.mixing == "opaque"))] = number + 1
            alpha = np.clip(0.5 + depth / (1 + 4 * style.softness * self.diameter), 0, 1)[..., None]
            change = self.body(style.colours[classes[number]], rect, offsets / radius, depth)
            if style.mixing in ("opaque", "squeezed"):
                self.picture[here] += alpha * (np.array(style.backdrop, np.float32) + change - self.picture[here])
            else:
                light[here] += alpha * change
        if style.mixing == "translucent":  # each layer adds less than the one before
            most = self.strength * self.rng.uniform(0.7, 2.5)
            light = np.sign(light) * most * -np.expm1(-np.abs(light) * (1.5 / most))
        self.picture += light

    def body(self, colour: Sequence[float], rect: Rect, place: np.ndarray, depth: np.ndarray) -> np.ndarray:
        """How one object differs from the backdrop. `place` is 0 at its centre and on the unit circle at its edge."""
        style, rng = self.style, self.rng
        contrast = np.subtract(colour, style.backdrop) * np.exp(np.clip(rng.normal(0, style.colour_spread), -1, 1))
        contrast += rng.normal(0, style.colour_spread * self.strength / 5, 3)
        outward = np.minimum(np.abs(place), 1) ** 2
        level = 1 - style.dome * (outward if style.dome > 0 else outward - 1)
        level += style.shading * (place * self.light).real
        if style.core:
            level += style.core * np.exp(-(np.abs(place - complex(*rng.normal(0, 0.15, 2))) ** 2) / 0.12)
        level += style.rim * np.exp(-((depth / (style.rim_width * self.diameter)) ** 2))
        return (level * self.texture[rect.slices])[..., None] * contrast.astype(np.float32)

    def surround(self, covered: np.ndarray) -> None:
        """Halos and cast shadows."""
        style = self.style
        if style.halo:
            glow = cv2.GaussianBlur(covered, (0, 0), self.diameter * self.rng.uniform(0.1, 0.4))
            self.picture += 2 * style.halo * glow[..., None] * np.subtract(style.colours[0], style.backdrop)
        if style.shadow:
            away = -self.light.conjugate() * self.diameter * self.rng.uniform(0.1, 0.4)
            shade = cv2.warpAffine(covered, np.array([[1, 0, away.real], [0, 1, away.imag]]), covered.shape[::-1])
            self.picture *= 1 - style.shadow * cv2.GaussianBlur(shade, (0, 0), 0.05 * self.diameter)[..., None]

    def photograph(self) -> np.ndarray:
        """The picture through a lens, on a noisy sensor that saturates."""
        picture: np.ndarray = cv2.GaussianBlur(self.picture, (0, 0), max(0.3, self.style.blur * self.diameter))
        noise = self.rng.standard_normal(picture.shape, np.float32) * (self.style.noise * self.strength)
        picture += noise * np.sqrt(0.5 + np.clip(picture, 0, 1))
        return np.rint(np.clip(picture, 0, 1) * 255).astype(np.uint8)
