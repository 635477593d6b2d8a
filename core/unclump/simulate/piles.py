"""Piles of one kind of object among strangers, with every outline whole."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from unclump.data.geometry import Rect, values_at
from unclump.data.rings import mask_of, to_points
from unclump.simulate.backdrop import backdrop
from unclump.simulate.heap import Heap, Throw
from unclump.simulate.look import Look, Optics
from unclump.simulate.pile_painter import PilePainter
from unclump.simulate.shapes import BUILDS, Kind
from unclump.simulate.style import Chance

# How often each look is drawn, and the builds that are most often seen in it.
_INTRICATE = ("tool", "tool", "bone", "fruit", "creature", "creature", "vessel", "cog")
_ALIKE = (("grain", "cell", "fruit", "crystal"), ("rod", "worm"), ("bone",), ("vessel",))
_SETTINGS = {
    "table": (0.32, _INTRICATE),
    "backlit": (0.09, _INTRICATE),
    "transmitted": (0.2, ("grain", "grain", "crystal", "crystal", "rod", "rod", "worm", "worm", "worm")),
    "scanned": (0.08, ("grain", "grain", "crystal", "rod")),
    "smear": (0.12, ("cell",)),
    "room": (0.13, ("vessel", "vessel", "tool", "creature")),
    "other": (0.06, ("grain", "cell", "cell", "rod", "worm")),
}


@dataclass(frozen=True, eq=False)
class Pile:
    """A picture and its truth. The objects are listed from the bottom one up, each as its rings."""

    pixels: np.ndarray  # (height, width, 1 or 3) uint8
    objects: list[list[np.ndarray]]
    kinds: np.ndarray  # into the setup's kinds; -1 for a stranger
    optics: Optics

    @property
    def frame(self) -> Rect:
        return Rect(0, 0, *self.pixels.shape[1::-1])

    @property
    def wanted(self) -> list[list[np.ndarray]]:
        """The objects that are not strangers."""
        return [rings for rings, kind in zip(self.objects, self.kinds, strict=True) if kind >= 0]

    @cached_property
    def masks(self) -> np.ndarray:
        """The pixels of each whole object."""
        return np.array([mask_of(rings, self.frame) for rings in self.objects], bool).reshape(
            -1, *self.pixels.shape[:2]
        )

    def shows(self, index: int, points: np.ndarray) -> np.ndarray:
        """Which points of an object's outline can be seen."""
        places, seen = to_points(points), self.frame.holds(to_points(points))
        if self.optics in ("opaque", "backlit"):
            first = index + 1 if self.optics == "opaque" else 0
            others = [other for other in range(first, len(self.objects)) if other != index]
            seen &= ~values_at(np.moveaxis(self.masks, 0, 2), places)[:, others].any(1)
        return seen


@dataclass(frozen=True)
class Setup:
    """What the piles of one imaginary job have in common."""

    kinds: tuple[Kind, ...]
    look: Look = field(default_factory=Look)
    throw: Throw = field(default_factory=Throw)
    cover: float = 0.2  # the objects' summed area over the image's
    strangers: float = 0.2  # the share that is of other kinds
    stranger_spread: float = 0.2  # the standard deviation of their log size

    def pile(
        self,
        seed: int | np.random.Generator,
        size: tuple[int, int] = (640, 480),
        diameter: float = 64.0,
        photographs: Sequence[np.ndarray] = (),
    ) -> Pile:
        """A pile of `size` (width, height), whose typical object has the area of a square of side `diameter`."""
        rng, frame, throw = np.random.default_rng(seed), Rect(0, 0, *size), self.throw
        heap = Heap(throw, rng, frame, diameter, shared=self.look.optics != "opaque")
        count = max(1, round(self.cover * size[0] * size[1] / diameter**2))
        kinds = np.where(rng.random(count) < self.strangers, -1, rng.integers(len(self.kinds), size=count))
        spreads = np.where(kinds < 0, self.stranger_spread, throw.size_spread)
        sizes = diameter * np.exp(spreads * rng.uniform(-1.73, 1.73, count))
        if max(throw.size_spread, self.stranger_spread) > 0.3:  # the large ones first, or they find no room
            order = np.argsort(-sizes * np.exp(rng.normal(0, 0.3, count) - 3 * (kinds >= 0)))
            kinds, sizes = kinds[order], sizes[order]
        laid = [
            heap.add([ring * side for ring in (self.stranger(rng) if kind < 0 else self.kinds[kind]).member(rng)])
            for kind, side in zip(kinds, sizes, strict=True)
        ]
        objects = [rings for rings in laid if rings]
        pixels = self.paint(objects, rng, frame, diameter, photographs)
        return Pile(pixels, objects, kinds[[rings is not None for rings in laid]], self.look.optics)

    def specimen(self, seed: int | np.random.Generator, diameter: float = 64.0, kind: int = 0) -> Pile:
        """One object by itself, to draw a template on."""
        rng = np.random.default_rng(seed)
        rings = [ring * diameter for ring in self.kinds[kind].member(rng)]
        side = 2 * int(np.abs(rings[0]).max() + diameter)
        objects = [[ring + complex(side, side) / 2 for ring in rings]]
        alone = replace(self, look=replace(self.look, lettering=False, vignette=0))
        return Pile(alone.paint(objects, rng, Rect(0, 0, side, side), diameter), objects, np.array([kind]), "opaque")

    def paint(
        self,
        objects: list[list[np.ndarray]],
        rng: np.random.Generator,
        frame: Rect,
        diameter: float,
        photographs: Sequence[np.ndarray] = (),
    ) -> np.ndarray:
        """A picture of objects that lie where their rings say."""
        picture = backdrop(self.look.style, rng, frame, diameter, photographs)
        return PilePainter(self.look, rng, frame, diameter, picture).pile(objects)

    def stranger(self, rng: np.random.Generator) -> Kind:
        """Another kind, which could not pass for a wanted one."""
        own = {kind.build for kind in self.kinds}
        alike = {build for group in _ALIKE if own & set(group) for build in group}
        builds = [*_INTRICATE, *_INTRICATE, *BUILDS, *("crystal", "rod") * 8 * (self.stranger_spread > 0.5)]
        unlike = [build for build in builds if build not in alike]
        return Kind(str(rng.choice(unlike)), int(rng.integers(2**31)))

    @classmethod
    def random(cls, rng: np.random.Generator, setting: str | None = None) -> Setup:
        """A random setup, of all that users bring or in the setting that one of LOOKS names."""
        c = Chance(rng)
        setting = setting or str(rng.choice(list(_SETTINGS), p=[share for share, _ in _SETTINGS.values()]))
        build = str(rng.choice(_SETTINGS[setting][1] if rng.random() < 0.85 else list(BUILDS)))
        kind = Kind(build, int(rng.integers(2**31)), c.maybe(0.35, 0.05, 0.3), c.log(0.015, 0.11))
        throw = Throw(c.uniform(0.2, 0.65), c.uniform(0.4, 0.95), size_spread=c.uniform(0.04, 0.17))
        throw = replace(throw, mirrored=rng.random() < 0.5, cut=rng.random() < 0.3)
        setup = cls((kind,), Look.random(rng, setting), throw, c.uniform(0.12, 0.4), c.maybe(0.85, 0.1, 0.4))
        if rng.random() < 0.07:
            setup = replace(setup, throw=replace(throw, size_spread=c.uniform(0.25, 0.47)))
        if setting == "room":
            throw = Throw(c.uniform(0.6, 1), 0.3, size_spread=0.2, tilt=c.uniform(0.1, 0.4), cut=True)
            kind = replace(kind, variety=c.uniform(0.1, 0.35))
            return replace(setup, kinds=(kind,), throw=throw, cover=c.log(0.25, 1), strangers=0.88, stranger_spread=0.6)
        if setting == "backlit":
            return replace(setup, throw=replace(setup.throw, hidden=c.uniform(0.15, 0.5)))
        if setting != "table":
            packed = build != "worm" and rng.random() < (0.15 if setting == "smear" else 0.55)
            hidden = c.log(0.01, 0.12) if packed else c.uniform(0.1, 0.75) if setting == "smear" else c.log(0.08, 0.5)
            throw = replace(setup.throw, packed=packed, hidden=hidden, cut=rng.random() < 0.75)
            kind = replace(kind, variety=c.uniform(0.02, 0.35 if build == "worm" else 0.22), warp=c.log(0.005, 0.04))
            cover = c.log(0.04, 0.25) if build == "worm" else c.log(0.1, 1.3 if packed else 0.6)
            return replace(setup, kinds=(kind,), throw=throw, cover=cover, strangers=c.maybe(0.25, 0.02, 0.15))
        return setup
