"""Made-up kinds of object: grains, rods, cells, worms, tools, vessels, cogs and creatures."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import shapely

from unclump.data.rings import largest_part, region_of, rings_of, spaced, to_points

_TURN = np.exp(2j * np.pi * np.arange(48) / 48)
_STEP = 0.025  # between the points of a shape of unit area


class _Genes:
    """Draws the numbers that make one member of a kind: those of the kind, more or less."""

    def __init__(self, seed: int, rng: np.random.Generator, variety: float) -> None:
        self.kind, self.own, self.variety = np.random.default_rng(seed), rng, variety

    def __call__(self, low: float, high: float) -> float:
        share = np.clip(self.kind.random() + self.variety * self.own.normal(), 0, 1)
        return float(low + share * (high - low))

    def has(self, chance: float) -> bool:
        return bool(self.kind.random() + self.variety * self.own.normal(0, 0.3) < chance)

    def count(self, low: int, high: int) -> int:
        return int(self.kind.integers(low, high + 1))


def _polygon(ring: np.ndarray) -> shapely.Geometry:
    return region_of([ring])


def _oval(centre: complex, along: complex, width: float, power: float = 2) -> shapely.Geometry:
    rim = _TURN / (np.abs(_TURN.real) ** power + np.abs(_TURN.imag) ** power) ** (1 / power)
    return _polygon(centre + along * (rim.real + 1j * width * rim.imag))


def _tube(path: np.ndarray, radii: np.ndarray) -> shapely.Geometry:
    across = 1j * np.gradient(path) / np.abs(np.gradient(path)) * radii
    return _polygon(np.concatenate([path + across, (path - across)[::-1]]))


def _grain(gene: _Genes) -> shapely.Geometry:
    stretch = gene(1, 1.7) if gene.kind.random() < 0.35 else 1 + abs(gene.own.normal(0, 0.4 * gene.variety))
    return _oval(0, stretch, 1 / stretch)


def _crystal(gene: _Genes) -> shapely.Geometry:
    sides = (3, 4, 4, 4, 5, 6, 6, 8)[gene.count(0, 7)]
    corners = np.exp(2j * np.pi * (np.arange(sides) + 0.5) / sides)
    corners += gene.own.normal(0, 0.25 * gene.variety, (sides, 2)) @ [1, 1j]
    corners = corners.real * (gene(1, 1.8) if gene.kind.random() < 0.3 else 1) + 1j * corners.imag
    return _polygon(corners).buffer(gene(0.1, 0.9), 4)


def _rod(gene: _Genes) -> shapely.Geometry:
    length, blunt = np.exp(gene(0.7, 2.4)), gene(0.3, 0.9)
    return shapely.box(blunt - length, blunt - 1, length - blunt, 1 - blunt).buffer(blunt, 4)


def _cell(gene: _Genes) -> shapely.Geometry:
    """A cell's outline. Only the roughness belongs to the kind; each has a shape of its own."""
    own, rough = gene.own, gene(0.04, 0.13)
    waves = np.arange(2, 16)[:, None]
    lumps = own.normal(0, 1.7 / waves**0.95) * np.cos(waves * np.angle(_TURN) + own.uniform(0, 7, waves.shape))
    shape = _polygon(_TURN * np.exp(rough * lumps.sum(0)))
    for _ in range(own.poisson(gene(0, 2))):  # folded over
        shape = shape.difference(_oval(own.choice(_TURN) * own.uniform(5.6, 5.95), 5, 1))
    return shape


def _worm(gene: _Genes) -> shapely.Geometry:
    along, own = np.linspace(0, 1, 40), gene.own
    liveliness = gene.kind.choice([0.15, 0.5, 0.9]) * own.uniform(0.2, 1.2)
    heading = sum(own.normal(0, liveliness / wave**0.8) * np.cos(np.pi * wave * along) for wave in range(1, 5))
    heading += own.uniform(1.5, 2.8) * np.cos(np.pi * along) * (own.random() < 0.25 * liveliness)  # curled up
    taper = np.sin(np.pi * along ** gene(0.7, 1)).clip(1e-3) ** gene(0.15, 0.6)
    return _tube(np.exp(1j * heading).cumsum() / len(along), taper / (2 * gene(8, 17)))


def _turned(gene: _Genes, length: float, slimmest: float) -> shapely.Geometry:
    """What a lathe makes: bottles, bells, spoons and pins."""
    knots = gene.count(3, 7)
    places = np.cumsum([0] + [gene(0.2, 1) for _ in range(knots - 1)])
    radii = np.array([max(0.05, slimmest + (1 - slimmest) * abs(gene(0, 1)) ** 1.5) for _ in range(knots)])
    steps = np.linspace(0, 1, 60)
    blur = np.hanning(2 * gene.count(1, 8) + 1)
    profile = np.interp(steps, places / places[-1], radii / radii.max())
    if gene.kind.random() < 0.4:
        profile = (radii / radii.max())[np.searchsorted(places / places[-1], steps - 1e-9)]
    profile = np.convolve(np.pad(profile, len(blur) // 2, "edge"), blur / blur.sum(), "valid")
    for end in (steps, 1 - steps):
        profile *= np.sqrt(1 - (1 - np.minimum((end + 2e-3) / max(gene(-0.1, 0.25), 0.01), 1)) ** 2)
    bow = gene(-0.3, 0.3) * length * (gene.kind.random() < 0.3)
    return _tube(length * (2 * steps - 1) + 1j * bow * (2 * steps - 1) ** 2, profile)


def _with_limbs(gene: _Genes, body: shapely.Geometry, limbs: int, reach: float) -> shapely.Geometry:
    rim, paired = largest_part(body).exterior, gene.kind.random() < 0.45
    for _ in range(limbs):
        root = complex(*rim.interpolate(gene.kind.random() + gene(-0.04, 0.04), normalized=True).coords[0])
        way = np.exp(1j * (np.angle(root) + gene(-0.9, 0.9)))
        length, width, style = reach * gene(0.25, 1.2), gene(0.07, 0.36), gene.kind.random()
        if style < 0.45:
            path = root - 0.2 * way + way * np.exp(1j * gene(-1.2, 1.2) * np.linspace(0, 1, 8)).cumsum() * length / 6
            limb = _tube(path, np.linspace(width, width * gene(0.25, 1.2), 8))
        else:
            limb = _oval(root + way * length * 0.3, way * (0.15 + length / 2), gene(0.35, 1), gene(1.4, 3.5))
        if paired:
            limb = limb.union(shapely.transform(limb, lambda xy: xy * [1, -1]))
        if gene.has(0.93):
            body = body.difference(limb) if style > 0.88 else body.union(limb)
    return body


def _tool(gene: _Genes) -> shapely.Geometry:
    return _with_limbs(gene, _turned(gene, gene(1.1, 4.5), 0.15), gene.count(0, 3), 0.7)


def _bone(gene: _Genes) -> shapely.Geometry:
    kink = gene(-2, 2) * (gene.kind.random() < 0.4)
    ends = np.array([-gene(2, 4), 1j * kink, gene(2, 4)])
    parts = [shapely.LineString(to_points(ends)).buffer(gene(0.25, 0.55), 3)]
    for end in ends[::2]:
        across = 1j * end / abs(end) * gene(0.2, 0.7)
        parts += [_oval(end + side * across, gene(0.5, 0.8), 1, gene(1.5, 3)) for side in (-1, 1)]
    return shapely.union_all(parts)


def _fruit(gene: _Genes) -> shapely.Geometry:
    return _with_limbs(gene, _oval(0, 1, gene(0.7, 1.1), gene(1.8, 2.6)), gene.count(1, 3), 0.55)


def _creature(gene: _Genes) -> shapely.Geometry:
    return _with_limbs(gene, _oval(0, gene(0.8, 1.6), gene(0.35, 0.9), gene(1.5, 3)), gene.count(2, 8), 1.2)


def _vessel(gene: _Genes) -> shapely.Geometry:
    """Jugs, padlocks and kettlebells."""
    handle, size = complex(gene(-0.3, 0.3), gene(0.85, 1.15)), gene(0.55, 0.9)
    loop = _oval(handle, size, gene(0.8, 1.2), gene(2, 3))
    return _turned(gene, gene(0.9, 1.6), 0.75).union(loop.difference(loop.buffer(-gene(0.15, 0.28))))


def _cog(gene: _Genes) -> shapely.Geometry:
    """Cogs, stars, washers, clips and horseshoes."""
    teeth, turn = gene.count(4, 12), np.exp(2j * np.pi * np.arange(144) / 144)
    height = max(0, gene(-0.15, 0.3))
    shape = _polygon(turn * (1 + height * np.clip(gene(1, 3) * np.cos(teeth * np.angle(turn)), -1, 1)))
    if gene.kind.random() < 0.7:
        shape = shape.difference(_oval(gene(0, 0.1), gene(0.35, 0.68) - height / 2, 1))
        if gene.kind.random() < 0.6:
            shape = shape.difference(_oval(1, 1, gene(0.25, 0.6), 4))
    return shape


BUILDS: dict[str, Callable[[_Genes], shapely.Geometry]] = {
    build.__name__[1:]: build
    for build in (_grain, _crystal, _rod, _cell, _worm, _tool, _bone, _fruit, _creature, _vessel, _cog)
}


@dataclass(frozen=True)
class Kind:
    """A kind of object, whose members are more or less alike."""

    build: str  # one of BUILDS
    seed: int = 0
    variety: float = 0.0  # how much the parts of its members differ; 0.2 is as much as one apple from another
    warp: float = 0.0  # how far a smooth distortion moves them, over the root of their area

    def member(self, rng: np.random.Generator) -> list[np.ndarray]:
        """The rings of one object, of unit area and centred on 0."""
        shape = largest_part(BUILDS[self.build](_Genes(self.seed, rng, self.variety)))
        size, centre = np.sqrt(shape.area), complex(*shape.centroid.coords[0])
        outer, *holes = ((ring - centre) / size for ring in rings_of(shape))
        rings = [outer, *(hole for hole in holes if np.ptp(hole.real) * np.ptp(hole.imag) > 0.03)]
        waves = rng.normal(0, 1.3 / np.abs(outer).max(), (4, 2)) @ [1, 1j]
        pushes, phases = rng.normal(0, self.warp / 2, (4, 2)) @ [1, 1j], rng.uniform(0, 7, 4)
        fine = (spaced(ring, _STEP) for ring in rings)
        return [ring + np.cos((ring[:, None] * waves).real + phases) @ pushes for ring in fine]
