"""Cells and particles under light and electron microscopes."""

import numpy as np

from unclump.simulate.specimens.specimen import Specimen, mixed, tinted
from unclump.simulate.style import contrasting

_WHITE = np.ones(3, np.float32)


def _body(s: Specimen) -> np.ndarray:
    """How much matter lies at each pixel: between a flat sheet and a ball, with seams where two meet."""
    roundness = s.uniform(0, 1)
    return (roundness * s.relief.thickness + (1 - roundness) * s.relief.layers) * (
        1 - s.maybe(0.7, 0.1, 1) * s.rim(0.02, 0.09)
    )


def _cell(s: Specimen) -> np.ndarray:
    """The optical path through thin cells: a body, granules, and a nucleus with its nucleoli."""
    nucleus = s.spot(0.3, 0.55) * s.often(0.7)
    granules = s.texture(0.03, 0.1) * (1 - s.uniform(0, 0.8) * nucleus) * s.dome ** s.uniform(0.1, 2) * s.covered
    path = _body(s) * s.log(0.15, 1) + s.log(0.03, 0.3) * granules + s.uniform(-0.2, 0.3) * nucleus
    path += s.maybe(0.5, 0, 0.5) * nucleus * np.maximum(s.noise(0.08, 0.16) - 0.8, 0)
    path += s.maybe(0.5, 0, 0.4) * s.rim(0.02, 0.06) * (1 + 0.7 * s.noise(0.08, 0.5))
    return path * np.exp(s.each(s.uniform(0.1, 0.45)))


def fluorescence(s: Specimen) -> np.ndarray:
    """Nuclei, whole cells or membranes that glow, some far more than others."""
    light, kind = _body(s) ** s.uniform(0.5, 1), s.rng.random()
    if kind < 0.22:
        light = s.uniform(0, 0.5) * light + s.rim(0.04, 0.14) * np.exp(s.uniform(0, 0.35) * s.noise(0.2, 0.8))
    elif kind < 0.42:
        light = light * (1 + s.uniform(-0.9, 1.5) * s.spot(0.3, 0.6))
    elif kind < 0.6:
        light = light * (1 - s.uniform(0.3, 0.7) * np.clip(2 * s.noise(0.12, 0.25) - 2, 0, 1))
    elif kind < 0.7:
        light = light * s.relief.inward ** s.uniform(0.2, 0.8) + s.maybe(0.7, 0.1, 0.5) * s.processes()
    light = light * np.exp(s.log(0.03, 0.35) * s.texture(0.04, 0.18).clip(-3, 3) + s.each(s.log(0.08, 0.7)))
    light *= 1 + s.maybe(0.15, 2, 20) * (s.each(1) > 1.5)
    light = light + s.maybe(0.6, 0, 0.6) * s.blur(light, s.log(0.1, 0.8))
    haze = s.log(0.01, 0.4) * np.exp(s.maybe(0.6, 0, 0.4) * s.texture(0.1, 1.5).clip(-3, 3))
    picture = tinted(light + haze, s.colour(0.4, s.maybe(0.4, 0.3, 1.5)))
    if s.often(0.15):  # a second stain, of the nuclei or of what lies around
        picture += tinted(
            s.spot(0.3, 0.6) if s.often(0.5) else s.blur(s.covered, 0.3) * (1 - s.covered), s.colour(0.2, 1.2)
        )
    return picture


def phase(s: Specimen) -> np.ndarray:
    """Phase contrast: dark bodies in a bright halo, or bright ones where they are thick."""
    path = _cell(s) if s.often(0.4) else _body(s) * np.exp(s.each(s.log(0.03, 0.25)) + s.log(0.02, 0.15) * s.texture())
    path = np.minimum(path / (1.5 * s.typical(path)), 1.3)
    if bright := s.often(0.3):  # only the thick middle shines
        path = (
            np.minimum(2.5 * s.blur(s.relief.depth, 0.04) / (s.radius + 1), 1.2) * np.exp(s.each(0.3))
            - s.uniform(0, 0.2) * path
        )
    if s.often(0.25):
        path = path + s.uniform(-0.25, 0.4) * s.processes() * (1 - s.covered)
    seen = path - s.uniform(0.5, 1) * s.blur(path, s.log(0.1, 0.8))
    level = np.exp(s.log(0.6, 3.5) * seen * (0.5 if bright else -1))
    level += s.maybe(0.3, 0.3, 1.5) * (s.each(1) > 1.2) * s.dome
    return tinted(level * np.exp(s.log(0.003, 0.04) * s.texture(0.05, 1)), 0.35 * _WHITE)


def fading(s: Specimen) -> np.ndarray:
    """Cells and spots with no sharp edge: a bright or a dark middle, which thins out into the ground."""
    thick = s.blur(s.relief.depth / (s.radius + 1), s.uniform(0.03, 0.08)).clip(0) ** s.uniform(0.7, 1.6)
    thick *= np.exp(s.each(s.uniform(0.15, 0.5)) + s.log(0.03, 0.3) * s.texture(0.12, 0.4).clip(-3, 3))
    thick = np.minimum(thick / (2 * s.typical(thick)), s.log(0.7, 2)) + s.maybe(0.6, -0.2, 0.3) * s.processes()
    thick -= s.maybe(0.6, 0, 0.2) * s.blur(s.rim(0.03, 0.1), 0.03) * (1 + 0.6 * s.noise(0.2, 0.8))
    thick += s.log(0.003, 0.05) * s.texture(0.1, 1.5)
    colour = s.colour(s.uniform(0.25, 0.55), s.maybe(0.3, 0, 0.5)) * (1 if s.often(0.7) else -0.7)
    return np.maximum(tinted(thick, colour) + s.uniform(0.05 if colour[0] > 0 else 0.45, 0.6), 0)


def relief(s: Specimen) -> np.ndarray:
    """DIC, oblique light, or bright field a little out of focus: only changes of thickness show."""
    path = s.blur(_cell(s) if s.often(0.75) else _body(s), s.log(0.008, 0.03))
    rounded = s.maybe(0.4, 1, 4) * (s.each(1) > s.uniform(0.8, 1.6))  # cells that divide stand out far more
    path += s.blur(rounded * (s.dome * s.typical(path) + path / 2), s.log(0.01, 0.04))
    lit = s.slope(path, s.way()) * s.diameter * 0.06 * s.maybe(0.65, 0.3, 1)
    ringed = (path - s.blur(path, s.log(0.03, 0.1))) * s.uniform(0.3, 1.5) * (1 if s.often(0.5) else -1)
    seen = lit + ringed - s.maybe(0.4, 0, 0.25) * path
    seen = np.tanh(seen / (3 * s.typical(seen))) + s.log(0.004, 0.06) * s.texture(0.04, 1.5)
    return tinted(np.exp(s.log(0.12, 0.9) * seen), s.colour(0.5, s.maybe(0.2, 0, 0.2)))


def stained(s: Specimen) -> np.ndarray:
    """Nuclei in a section or cells in a smear, among fibres, cytoplasm and gaps of another stain."""
    first, second = np.array([[0.9, 1.25, 0.6], [0.15, 0.9, 0.4]]) * np.exp(s.rng.normal(0, s.log(0.1, 0.6), (2, 3)))
    hollow = np.clip(s.uniform(-0.3, 0.6) + s.each(0.25), 0, 0.8) * (1 - s.rim(0.05, 0.14))
    nuclei = (
        s.relief.layers**0.6
        * (1 - hollow)
        * np.exp(s.each(s.uniform(0.1, 0.4)) + s.log(0.06, 0.35) * s.texture(0.05, 0.16).clip(-3, 3))
    )
    nuclei += s.maybe(0.5, 0.2, 1) * s.spot(0.1, 0.25, 0.25)
    tissue = s.maybe(0.85, 0.1, 0.5) * s.fibres(0.08, 0.4) + s.uniform(0.1, 0.35) * s.texture(0.06, 0.4)
    tissue = np.exp(np.clip(tissue + s.uniform(0, 0.4) * s.noise(1, 4), -3, 1.1))
    near = s.blur(s.covered, s.uniform(0.15, 0.4))
    tissue *= np.clip((s.texture(0.4, 1.5) + s.uniform(-0.3, 2.5) + 3 * near) * s.log(1, 5), 0, 1)
    tissue *= 1 - s.maybe(0.4, 0.5, 1) * np.clip(4 * (s.noise(0.35, 0.9) - s.uniform(0.4, 1.3)), 0, 1)  # vacuoles
    tissue *= (1 - s.uniform(0, 0.8) * s.covered) * (1 + s.uniform(-1, 1.2) * near) * s.log(0.15, 1.1)
    body = np.clip(
        (2.2 * near + s.uniform(0.1, 0.35) * s.texture(0.25, 0.7) - s.uniform(0.4, 0.9)) * s.log(3, 12), 0, 1
    )
    if s.often(0.4):  # a narrow, lopsided collar of cytoplasm, with a sharp edge
        collar = s.blur(s.covered, 0.2) * np.exp(0.45 * s.noise(0.5, 1.2)) - s.uniform(0.08, 0.3)
        body = np.clip(np.maximum(collar * s.log(8, 30), s.covered), 0, 1) * s.uniform(1, 1.6)
        tissue *= np.clip(s.texture(0.5, 1.5) + s.uniform(-1, 2), 0, 1)
    body *= s.maybe(0.8, 0.2, 0.8) * np.exp(0.3 * s.noise(0.5, 2)) * (1 - 0.5 * s.covered)  # the cell around a nucleus
    density = tinted(s.log(0.5, 1.8) * nuclei + s.uniform(0, 0.7) * tissue + s.uniform(0.3, 1) * body, first)
    density += tinted(tissue + s.uniform(0, 1) * body, second)
    return 0.95 * np.exp(-density)


def scanned(s: Specimen) -> np.ndarray:
    """A scanning electron microscope, in which steep sides and large particles are bright."""
    steep = (1 - s.dome) ** s.uniform(0.6, 2) * s.maybe(0.85, 0.2, 1.5) + s.maybe(0.5, 0, 0.6) * s.rim(0.015, 0.05)
    facing = np.tanh(s.slope(s.blur(s.dome * s.radius, 0.02), s.way()))
    rough = s.log(0.02, 0.2) * s.texture(0.04, 0.25) * np.exp(s.each(0.6))
    larger = s.maybe(0.6, 0, 0.5) * np.log(2 * s.radius / s.diameter)
    level = (1 + steep) * np.exp(s.uniform(0, 0.5) * facing + rough.clip(-1, 1) + larger + s.each(s.log(0.03, 0.25)))
    pile = s.covered * s.relief.layers
    level *= np.exp(-s.uniform(0, 1.2) * np.clip(s.blur(pile, 0.1) - pile, 0, 1))
    ground = s.log(0.08, 0.9) * np.exp(s.log(0.02, 0.25) * s.texture() - s.uniform(0, 1) * s.blur(s.covered, 0.15))
    return tinted(ground + (level - ground) * s.covered, 0.33 * _WHITE)


def transmitted(s: Specimen) -> np.ndarray:
    """Silhouettes, bubbles and droplets against the light, or particles under a transmission electron microscope."""
    density = _body(s) * s.log(0.3, 5) * np.exp(s.each(s.log(0.03, 0.4)) + s.log(0.01, 0.2) * s.texture().clip(-3, 3))
    if s.often(0.35):
        density = density * s.uniform(0, 0.15) + s.log(0.5, 3) * s.rim(0.04, 0.25)
    density -= s.maybe(0.3, 0, 0.8) * (s.blur(s.covered, 0.05) - s.covered).clip(0)
    density += s.log(0.005, 0.15) * s.texture(0.03, 0.2)
    return 0.88 * np.exp(-tinted(density, s.colour(1, s.maybe(0.4, 0, 0.4))))


def abstract(s: Specimen) -> np.ndarray:
    """No optics at all: any profile from edge to middle, and any texture, on any ground."""
    ground, colour = (side.astype(np.float32) for side in contrasting(s.rng))
    knots = s.uniform(0, 1) + s.rng.normal(0, s.log(0.05, 0.6), 5)
    profile = np.interp(s.relief.inward, [0, 0.12, 0.3, 0.6, 1], knots).astype(np.float32)
    level = (
        profile * np.exp(s.each(s.log(0.03, 0.4)))
        + s.log(0.02, 0.4) * s.texture()
        + s.maybe(0.3, -0.6, 0.6) * s.marks()
    )
    level += s.uniform(0.25, 0.8) * s.rim(0.02, 0.08) * (1 if s.often(0.4) else -1)
    behind = tinted(s.log(0.01, 0.25) * s.texture(0.04, 0.5), (colour - ground) * s.colour(1, 0.4))
    things = tinted(level, colour - ground) + tinted(s.each(s.log(0.01, 0.15)), s.rng.normal(0, 1, 3))
    return np.maximum(ground + mixed(behind, things, s.covered), 0)
