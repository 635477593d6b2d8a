"""Packed objects, and the patterns that every kind of optics paints them with."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from unclump.data.geometry import Rect
from unclump.data.rings import to_points
from unclump.simulate.specimens.packing import Relief
from unclump.simulate.style import Chance


@dataclass(frozen=True)
class Specimen(Chance):
    """Lengths are in diameters. Planes are (side, side), and pictures (side, side, 3), from 0 to about 1."""

    relief: Relief
    diameter: float
    photographs: Sequence[np.ndarray]

    @property
    def frame(self) -> Rect:
        return Rect(0, 0, *self.relief.labels.shape)

    @cached_property
    def covered(self) -> np.ndarray:
        return (self.relief.labels > 0).astype(np.float32)

    @cached_property
    def dome(self) -> np.ndarray:
        return np.sqrt(np.maximum(self.relief.inward * (2 - self.relief.inward), 0))

    @cached_property
    def radius(self) -> np.ndarray:
        """Of the object at each pixel, in pixels."""
        return np.sqrt(self.relief.areas / np.pi).astype(np.float32)[self.relief.labels]

    @cached_property
    def place(self) -> np.ndarray:
        """Each pixel as x + iy from its object's centre, along its axis, in its radii."""
        relief, (rows, columns) = self.relief, np.ogrid[self.frame.slices]
        offsets = columns + 1j * rows - relief.centres[relief.labels]
        return (offsets * relief.turns.conjugate()[relief.labels] / self.radius).astype(np.complex64)

    def often(self, chance: float) -> bool:
        return bool(self.rng.random() < chance)

    def blur(self, plane: np.ndarray, width: float) -> np.ndarray:
        sigma = max(0.3, width * self.diameter)
        if sigma < 4:
            return cv2.GaussianBlur(plane, (0, 0), sigma)
        small = cv2.resize(plane, (int(2 * len(plane) / sigma) + 2,) * 2, interpolation=cv2.INTER_AREA)
        return cv2.resize(cv2.GaussianBlur(small, (0, 0), 2), plane.shape[:2], interpolation=cv2.INTER_CUBIC)

    def shifted(self, plane: np.ndarray, by: complex) -> np.ndarray:
        matrix = np.array([[1, 0, by.real * self.diameter], [0, 1, by.imag * self.diameter]])
        return cv2.warpAffine(plane, matrix, plane.shape[:2], borderMode=cv2.BORDER_REPLICATE)

    def slope(self, plane: np.ndarray, way: complex) -> np.ndarray:
        """How fast it rises along a direction, for each pixel."""
        return way.real / 8 * cv2.Sobel(plane, -1, 1, 0) + way.imag / 8 * cv2.Sobel(plane, -1, 0, 1)

    def typical(self, plane: np.ndarray) -> float:
        """Its root mean square on the objects."""
        return float(np.sqrt(((plane * self.covered) ** 2).sum() / (self.covered.sum() + 1))) + 1e-3

    def way(self) -> complex:
        return complex(np.exp(1j * self.uniform(0, 7)))

    def noise(self, low: float, high: float) -> np.ndarray:
        """Of unit spread, with features of one width in this range."""
        side, width = self.frame.width, max(1.0, self.log(low, high) * self.diameter)
        coarse = self.rng.standard_normal((int(side / width) + 2,) * 2, np.float32)
        wide = side + int(min(width, side))
        x, y = self.rng.integers(wide - side + 1, size=2)
        return cv2.resize(coarse, (wide, wide), interpolation=cv2.INTER_CUBIC)[y : y + side, x : x + side]

    def texture(self, low: float = 0.04, high: float = 0.25) -> np.ndarray:
        """Noise at two scales, which may be ridged or in grains."""
        plane, kind = self.noise(low, high), self.rng.random()
        if kind < 0.2:
            plane = 1.2 - 1.6 * np.abs(plane)
        elif kind < 0.45:
            plane = 2.5 * np.maximum(plane - self.uniform(0.3, 1.3), 0)
        return plane * (1 if self.often(0.5) else -1) + self.uniform(0, 0.8) * self.noise(2 * low, 3 * high)

    def fibres(self, low: float, high: float) -> np.ndarray:
        """Noise that is drawn out along a wandering direction."""
        rows, columns = np.indices(self.covered.shape, np.float32)
        way, wander = self.way(), self.uniform(0, 1.2) * self.diameter * self.noise(2, 6)
        across = (way.real * columns + way.imag * rows + wander) / max(1, self.log(low, high) * self.diameter)
        along = np.asarray(way.real * rows - way.imag * columns) / (self.log(0.6, 5) * self.diameter)
        seeds = self.rng.standard_normal((64, 64), np.float32)
        return cv2.remap(
            seeds, across.astype(np.float32), along.astype(np.float32), cv2.INTER_CUBIC, borderMode=cv2.BORDER_WRAP
        )

    def each(self, spread: float) -> np.ndarray:
        """A normal value for each object, and 0 on the ground."""
        values = self.rng.normal(0, spread, len(self.relief.areas)).astype(np.float32)
        values[0] = 0
        return values[self.relief.labels]

    def rim(self, low: float, high: float) -> np.ndarray:
        """1 just inside each edge."""
        return np.exp(-((self.relief.depth / max(0.7, self.log(low, high) * self.diameter)) ** 2)) * self.covered

    def spot(self, low: float, high: float, astray: float = 0.15) -> np.ndarray:
        """1 on a nucleus or a highlight, of so many radii."""
        far = np.abs(self.place - self.each(astray) - 1j * self.each(astray)) / self.uniform(low, high)
        return np.clip((1 - far) * self.log(1.5, 8) + 0.5, 0, 1) * np.minimum(4 * self.relief.inward, 1)

    def marks(self) -> np.ndarray:
        """What is drawn on objects: a score line, a band, halves of two shades, rings, cracks, print or a hole."""
        place, kind = self.place, self.rng.integers(7)
        if kind == 0:
            plane = np.exp(-((place.real / self.uniform(0.05, 0.12)) ** 2))
        elif kind == 1:
            plane = np.exp(-((place.imag / self.uniform(0.05, 0.2)) ** 2)) * self.relief.inward
        elif kind == 2:
            plane = place.real > 0
        elif kind == 3:
            plane = 0.3 * np.cos(self.relief.inward * self.uniform(6, 25))
        elif kind == 4:
            plane = np.exp(-np.abs(self.noise(0.3, 0.8)) * 8)
        elif kind == 5:
            plane = (self.noise(0.05, 0.1) > 0.4) * self.spot(0.3, 0.6, 0.4)
        else:
            plane = self.spot(0.15, 0.6, self.maybe(0.4, 0, 0.2))
        return plane * self.covered * (self.each(1) < self.uniform(0, 3))

    def processes(self) -> np.ndarray:
        """Thin threads that run on from the ends of objects, and are no part of their outlines."""
        ink, relief, reach = np.zeros(self.covered.shape, np.uint8), self.relief, self.uniform(0.8, 2.5)
        for centre, turn in zip(relief.centres[1:], relief.turns[1:], strict=True):
            for end in self.rng.choice([-1, 1], 2):
                steps = np.exp(1j * np.cumsum(self.rng.normal(0, 0.2, 5))) * self.uniform(0.1, reach / 5)
                path = centre + end * turn * self.diameter * np.append(0, steps.cumsum())
                cv2.polylines(ink, [to_points(path).astype(np.int32)], False, self.uniform(60, 255), 1, cv2.LINE_AA)
        return self.blur(ink / np.float32(160), 0.03)

    def colour(self, level: float, vivid: float) -> np.ndarray:
        return (level * np.exp(self.rng.normal(0, 0.8 * vivid, 3))).astype(np.float32)


def tinted(plane: np.ndarray, colour: np.ndarray) -> np.ndarray:
    return cv2.merge([plane * float(share) for share in colour])


def mixed(under: np.ndarray, over: np.ndarray, share: np.ndarray) -> np.ndarray:
    return under + (over - under) * share[..., None]
