"""Families of outlines. A ring is x + iy, centred on 0, of unit area, and lies along the x axis."""

from collections.abc import Callable

import cv2
import numpy as np

from unclump.data.rings import to_complex, to_points
from unclump.simulate.shapes import BUILDS, Kind
from unclump.simulate.style import Chance

Family = Callable[[], np.ndarray]  # draws one member
_TURN = np.exp(2j * np.pi * np.arange(48) / 48)
_WAVES = np.arange(2, 12)[:, None]


def _lumps(rng: np.random.Generator, fading: float) -> np.ndarray:
    waves = np.cos(_WAVES * np.angle(_TURN) + rng.uniform(0, 7, _WAVES.shape))
    return (rng.normal(0, (2 / _WAVES) ** fading) * waves).sum(0)


def _stretched(ring: np.ndarray, ratio: float) -> np.ndarray:
    return ring.real * ratio + 1j * ring.imag


def _tube(rng: np.random.Generator, length: float, bending: float, radii: np.ndarray, along: np.ndarray) -> np.ndarray:
    heading = bending * (rng.normal() * along + 0.5 * rng.normal() * np.cos(np.pi * along))
    path = np.cumsum(np.exp(1j * heading) * np.gradient(along)) * length / 2
    across = 1j * np.exp(1j * heading) * radii
    return np.concatenate([path + across, (path - across)[::-1]])


def _ball(c: Chance) -> Family:
    ratio, rough = 1 + c.maybe(0.5, 0, 0.3), c.log(0.002, 0.03)
    return lambda: _stretched(_TURN * np.exp(rough * _lumps(c.rng, 1)), ratio ** c.uniform(0, 1))


def _oval(c: Chance) -> Family:
    ratio, rough, alike = c.log(1.3, 3.2), c.log(0.005, 0.09), c.maybe(0.35, 0.7, 1)
    power, pointed = 2 + c.maybe(0.35, -0.4, 1.5), c.maybe(0.25, 0, 0.3)
    rim = _TURN / (np.abs(_TURN.real) ** power + np.abs(_TURN.imag) ** power) ** (1 / power)
    rim = rim.real + 1j * rim.imag * (1 + pointed * rim.real)
    return lambda: _stretched(rim * np.exp(rough * _lumps(c.rng, 1.3)), ratio ** c.uniform(alike, 1))


def _rod(c: Chance) -> Family:
    ratio, spread, bending = c.log(2, 8), c.log(0.03, 0.5), c.maybe(0.6, 0, 0.25)
    along, cap = -np.cos(np.linspace(0, np.pi, 24)), 1 - c.maybe(0.15, 0.3, 0.9)

    def member() -> np.ndarray:
        length = 2 * max(1.2, ratio * np.exp(c.rng.normal(0, spread)))
        into_cap = np.clip((np.abs(along) * length / 2 - length / 2) / cap + 1, 0, 1)
        return _tube(c.rng, length, bending, np.sqrt(1 - into_cap**2), along)

    return member


def _spindle(c: Chance) -> Family:
    ratio, taper, bending = c.log(2.5, 11), c.uniform(0.4, 1.8), c.uniform(0, 0.6)
    along = np.linspace(-1, 1, 24)
    return lambda: _tube(
        c.rng, 2 * ratio ** c.uniform(0.45, 1), bending, 0.08 + (1 - along**2) ** (taper * c.uniform(0.6, 1.4)), along
    )


def _spread(c: Chance) -> Family:
    """A cell that creeps over glass, with lobes and spikes."""
    rough, spiky, ratio = c.uniform(0.05, 0.2), c.maybe(0.5, 0, 0.7), c.uniform(1.2, 2.4)

    def member() -> np.ndarray:
        spikes = np.exp(-np.abs(_TURN - c.rng.choice(_TURN, (3, 1))) * c.uniform(3, 7)).sum(0)
        return _stretched(_TURN * (np.exp(rough * _lumps(c.rng, 1.1)) + spiky * spikes), ratio ** c.uniform(0, 1))

    return member


def _stone(c: Chance) -> Family:
    corners, ratio, worn = int(c.uniform(4, 11)), c.uniform(1.1, 2.3), int(c.uniform(0, 5))

    def member() -> np.ndarray:
        angles = (np.arange(corners) + c.rng.uniform(-0.45, 0.45, corners)) * (2 * np.pi / corners) + c.uniform(0, 7)
        hull = to_complex(
            cv2.convexHull(to_points(np.exp(1j * angles) * c.rng.uniform(0.7, 1, corners)).astype("f"))[:, 0]
        )
        ring = np.interp(np.arange(48) * len(hull) / 48, np.arange(len(hull)), hull, period=len(hull))
        for _ in range(worn**2):
            ring = (np.roll(ring, 1) + ring + np.roll(ring, -1)) / 3
        return _stretched(ring, ratio ** c.uniform(0, 1))

    return member


def _part(c: Chance) -> Family:
    kind = Kind(str(c.rng.choice(list(BUILDS))), int(c.rng.integers(2**31)), c.maybe(0.5, 0, 0.15))
    members = [kind.member(c.rng)[0][::3] for _ in range(2)]
    return lambda: members[int(c.rng.integers(2))]


FAMILIES: dict[str, Callable[[Chance], Family]] = {
    make.__name__[1:]: make for make in (_ball, _oval, _rod, _spindle, _spread, _stone, _part)
}


def silhouettes(name: str, chance: Chance, count: int) -> list[np.ndarray]:
    """So many members of one random family of that name."""
    family, rings = FAMILIES[name](chance), []
    for _ in range(count):
        ring = family()
        ring = ring - ring.mean()
        rings.append(ring / np.sqrt(abs((ring.conjugate() * np.roll(ring, -1)).imag.sum()) / 2))
    return rings
