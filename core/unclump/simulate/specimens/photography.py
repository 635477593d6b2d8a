"""Solid things in daylight or lamplight: on a table, in a heap, in a stack, or among leaves."""

from dataclasses import replace

import numpy as np

from unclump.simulate.backdrop import backdrop
from unclump.simulate.specimens.packing import Packing, pack
from unclump.simulate.specimens.silhouettes import silhouettes
from unclump.simulate.specimens.specimen import Specimen, mixed, tinted
from unclump.simulate.style import Style


def _paint(s: Specimen, colour: np.ndarray, motley: float) -> np.ndarray:
    """Each object's own colour, with its grain and marks."""
    shade = s.each(motley) + s.log(0.01, 0.2) * s.texture() * np.exp(s.each(0.4))
    marked = np.zeros(3, np.float32)
    if s.often(0.45):
        marked = tinted(s.marks(), s.uniform(-1.5, 0.5) + s.rng.normal(0, s.maybe(0.5, 0, 0.6), 3))
    hue = tinted(s.each(motley * s.log(0.1, 1)) + s.maybe(0.3, 0, 0.12) * s.noise(0.3, 1), s.rng.normal(0, 0.7, 3))
    return colour * np.exp(hue + marked + shade[..., None])


def _lit(s: Specimen, paint: np.ndarray, light: complex, roundness: float) -> np.ndarray:
    """Shading, a darker edge and a gleam."""
    flat = np.minimum(s.relief.inward * (1 if s.often(0.6) else s.uniform(1.5, 4)), 1)
    height = np.sqrt(np.maximum(flat * (2 - flat), 0))
    rough = s.maybe(0.4, 0, 0.04) * s.diameter * s.noise(0.15, 0.5) * s.covered
    facing = np.tanh(s.slope(s.blur(height * s.radius * 0.7 + rough, 0.025), light))
    shade = 1 + roundness * (s.uniform(0, 0.7) * facing - s.uniform(0.1, 0.7) * (1 - height))
    gleam = np.exp(-((facing - 0.3) ** 2 + (1 - height) * 0.5) * s.log(15, 80)) * s.maybe(0.3, 0.1, 0.8)
    return paint * shade[..., None] + gleam[..., None]


def _laid(s: Specimen, ground: np.ndarray, things: np.ndarray, light: complex, dark: float) -> np.ndarray:
    """Things on a ground, with their shadows on it and in the creases between them."""
    cast = s.blur(s.shifted(s.covered, light * s.uniform(0, 0.3)), s.log(0.01, 0.15))
    ground = ground * (1 - dark * np.clip(cast, 0, 1))[..., None]
    pile = s.covered * s.relief.layers + s.dome
    crease = np.clip(s.blur(pile, s.uniform(0.04, 0.12)) - pile, 0, 1) * s.uniform(0.3, 1.5) * dark
    return mixed(ground, things, s.covered) * np.exp(-crease)[..., None]


def _rough(s: Specimen, colour: np.ndarray) -> np.ndarray:
    """Sand, soil, grass, bark or a wood of trunks: detail at every scale, with no objects in it."""
    width, fading, light = s.log(0.03, 0.15), s.uniform(0.6, 1.2), s.way()
    grains = [s.texture(width * 2.2**k, width * 2.2 ** (k + 0.5)) * fading**k for k in range(3)]
    if s.often(0.35):
        grains[1] = s.fibres(0.04, 0.6) * 1.5 + 2 * np.tanh(3 * s.fibres(0.3, 1)) * s.often(0.5)
    level = np.add.reduce(grains) * np.exp(0.35 * s.noise(0.8, 3))
    level += s.maybe(0.6, 0.5, 2.5) * s.slope(level, light)
    hue = tinted(grains[int(s.rng.integers(3))] + s.noise(1, 4), s.rng.normal(0, s.log(0.01, 0.08), 3))
    return colour * np.exp(hue + np.tanh(level / (3 * level.std()))[..., None] * s.log(0.25, 1.8))


def _surroundings(s: Specimen, colour: np.ndarray) -> np.ndarray:
    """One or two kinds of ground, with buildings, twigs or a photograph."""
    ground = _rough(s, colour)
    if s.often(0.5):
        other = _rough(s, colour * s.colour(s.log(0.3, 2.5), 0.3)) if s.often(0.7) else s.colour(0.8, 0.1)
        ground = mixed(
            ground, other, np.clip(s.log(2, 20) * (s.noise(3, 10) + s.log(0.03, 0.6) * s.texture(0.1, 0.6)), 0, 1)
        )
    if s.often(0.4):
        return ground
    style = Style(backdrop=(0.5, 0.5, 0.5), colours=((0.9, 0.8, 0.7),), unevenness=0.3, lines=s.maybe(0.4, 0.3, 1))
    style = replace(style, photograph=s.maybe(0.75, 0.3, 1.4), blocks=s.maybe(0.15, 0.2, 0.8))
    ground = mixed(ground, ground.mean((0, 1)), np.full(ground.shape[:2], s.uniform(0, 1), np.float32))
    return ground * 2 * np.maximum(backdrop(style, s.rng, s.frame, s.diameter, s.photographs), 0.03)


def _litter(s: Specimen, family: str, size: float, cover: float) -> Specimen:
    packing = Packing(cover, s.uniform(0, 0.7), 1.0, 0.35)
    relief = pack(silhouettes(family, s, 8), packing, s.rng, s.frame.width, size * s.diameter)
    return replace(s, relief=relief)


def table(s: Specimen) -> np.ndarray:
    """Pills, seeds and parts, which may be as pale as what they lie on."""
    ground, light = s.colour(s.log(0.08, 0.85), s.log(0.02, 0.4)), s.way()
    alike = s.often(0.4)
    colour = ground * s.colour(s.uniform(0.9, 1.5), 0.06) if alike else s.colour(s.log(0.06, 0.9), s.log(0.05, 0.6))
    grain = s.log(0.004, 0.1) * (s.fibres(0.04, 0.3) if s.often(0.3) else s.texture(0.03, 0.15))
    things = _lit(s, _paint(s, colour, s.log(0.01, 0.1 if alike else 0.4)), light, s.uniform(0.15, 1))
    if s.often(0.2):  # a groove across, on the side that some of them show
        groove = np.exp(-((s.place.real / s.uniform(0.05, 0.12)) ** 2)) * (s.each(1) < s.uniform(-0.3, 1.5))
        things *= 1 - s.uniform(0.1, 0.5) * groove[..., None]
    under = _surroundings(s, ground) if s.often(0.15) else tinted(np.exp(grain), ground)
    return _laid(s, under, things, light, s.uniform(0.15, 0.7))


def heap(s: Specimen) -> np.ndarray:
    """Gravel, fruit or grain, on sand or on more of the same in the dark."""
    colour, light = s.colour(s.uniform(0.3, 0.65), s.log(0.03, 0.4)), s.way()
    ground = _rough(s, colour * s.colour(s.log(0.25, 1.1), 0.15))
    if s.often(0.3):
        grit = _litter(s, "stone", max(s.uniform(0.1, 0.22), 3 / s.diameter), s.uniform(0.01, 0.08))
        ground = _laid(grit, ground, _paint(grit, colour, 0.4), light * 0.3, 0.5)
    things = _lit(s, _paint(s, colour, s.log(0.08, 0.45)), light, s.uniform(0.4, 1))
    return _laid(s, ground, things, light, s.uniform(0.3, 0.9))


def stack(s: Specimen) -> np.ndarray:
    """The ends of logs, pipes and bars, with their sides going away behind them."""
    colour, away = s.colour(s.uniform(0.35, 0.85), s.log(0.1, 0.4)), s.way() * s.maybe(0.7, 0.05, 0.35)
    picture, side = _surroundings(s, s.colour(s.log(0.1, 0.7), 0.25)), colour * s.colour(s.uniform(0.3, 0.8), 0.15)
    bark = tinted(np.exp(0.25 * s.texture()), side)
    for step in range(int(s.log(2, 14)), 0, -1):
        picture = mixed(
            picture, bark * s.shifted(0.3 + 0.7 * s.dome, away * step)[..., None], s.shifted(s.covered, away * step)
        )
    picture *= 1 - s.uniform(0.4, 0.95) * np.clip(2.2 * s.blur(s.covered, 0.3) - 0.6, 0, 1)[..., None]
    ends = _paint(s, colour, s.log(0.04, 0.3)) * (1 - s.maybe(0.7, -0.3, 0.7) * s.rim(0.03, 0.1))[..., None]
    if s.often(0.25):
        ends *= 1 - s.uniform(0.6, 0.95) * np.clip((s.relief.inward - s.uniform(0.12, 0.4)) * 12, 0, 1)[..., None]
    return mixed(picture, ends, s.covered)


def outdoors(s: Specimen) -> np.ndarray:
    """Fruit among leaves, or animals and crowns on the land. Leaves hide a part of some."""
    green, light = s.colour(s.uniform(0.2, 0.5), 0.3), s.way()
    picture = _surroundings(s, green)
    things = _lit(s, _paint(s, green * s.colour(s.log(0.8, 1.9), 0.3), s.log(0.03, 0.2)), light, s.uniform(0.5, 1))
    if s.often(0.35):
        return _laid(s, picture, things, light, s.uniform(0.2, 0.8))
    size = max(s.uniform(0.45, 1.1), 8 / s.diameter)
    for cover in (s.uniform(0.6, 1.4), s.uniform(0, 0.15)):
        leaves = _litter(s, str(s.rng.choice(["spindle", "spread", "stone"])), size, cover)
        shade = (
            leaves.each(0.35) * leaves.place.real
            + leaves.each(0.3)
            + 0.2 * s.texture(0.1, 0.4)
            + leaves.each(0.25) * np.sign(leaves.place.imag)
        )
        picture = _laid(leaves, picture, tinted(np.exp(shade), green), light, 0.4)
        if cover > 0.5:
            picture = _laid(s, picture, things, light, s.uniform(0.1, 0.5))
    s.relief.labels[leaves.covered > 0] = 0
    return picture
