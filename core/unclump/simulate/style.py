"""What the scenes of one imaginary experiment have in common."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

Colour = tuple[float, float, float]
Mixing = Literal["opaque", "squeezed", "glowing", "translucent"]


@dataclass(frozen=True)
class Chance:
    """The ways in which a setting is drawn from a range."""

    rng: np.random.Generator

    def uniform(self, low: float, high: float) -> float:
        return self.rng.uniform(low, high)

    def log(self, low: float, high: float) -> float:
        return float(np.exp(self.uniform(np.log(low), np.log(high))))

    def maybe(self, chance: float, low: float, high: float) -> float:
        """Uniform with this chance, and else 0."""
        return self.uniform(low, high) if self.rng.random() < chance else 0.0


@dataclass(frozen=True)
class Style:
    """Lengths are in diameters, colours from 0 to 1, and amounts are shares of the objects' contrast.

    The defaults are stained cells that touch, on a pale slide.
    """

    # Where the objects lie
    cover: float = 0.25  # their summed area over the image's
    clumping: float = 0.5  # the share that is put beside another
    spacing: float = 0.75  # the least distance of two centres, over the sum of their radii
    patchy: bool = False  # whether they keep to some parts of the image
    # Their shapes
    size_spread: float = 0.12  # the standard deviation of log size
    runts: float = 0.0  # the share that is far smaller than the rest
    elongation: float = 1.4  # the largest ratio of length to width
    squareness: float = 2.0  # the exponent of a superellipse
    lumpiness: float = 0.03
    upright: bool = False
    swell: float = 1.0  # how far squeezed objects grow into the gaps
    wall: float = 0.02  # the gap between squeezed objects
    # Their looks
    mixing: Mixing = "opaque"
    colours: tuple[Colour, ...] = ((0.45, 0.25, 0.6),)  # one for each class
    colour_spread: float = 0.12
    softness: float = 0.02  # the width of the edge
    dome: float = 0.2  # how much the contrast fades towards the edge; below 0, towards the middle
    rim: float = 0.4  # the contrast that the edge adds
    rim_width: float = 0.06
    core: float = 0.0  # the contrast that a nucleus or a highlight adds
    texture: float = 0.1
    grain: float = 0.08  # the size of the texture
    shading: float = 0.0  # light from one side
    shadow: float = 0.0
    halo: float = 0.0
    # What is behind them, and what is not to be counted
    backdrop: Colour = (0.93, 0.88, 0.9)
    unevenness: float = 0.1
    mottle: float = 0.03
    photograph: float = 0.0
    blocks: float = 0.0
    lines: float = 0.0
    specks: float = 0.0
    giants: float = 0.0
    # The camera
    blur: float = 0.03
    noise: float = 0.03

    @classmethod
    def random(cls, rng: np.random.Generator) -> Style:
        """A random style, of the scenes that users bring and many that they do not."""
        chance = Chance(rng)
        uniform, log, maybe = chance.uniform, chance.log, chance.maybe
        backdrop, colour = contrasting(rng)
        other = backdrop + (colour - backdrop) * uniform(0.4, 1.2) + rng.normal(0, 0.12, 3)
        style = cls(
            cover=log(0.015, 0.15) if rng.random() < 0.2 else uniform(0.1, 0.6),
            clumping=uniform(0, 0.85),
            spacing=uniform(0.55, 1.05),
            patchy=rng.random() < 0.3,
            size_spread=log(0.06, 0.55),
            runts=maybe(0.2, 0.03, 0.2),
            elongation=1 + (log(0.05, 0.5) if rng.random() < 0.4 else uniform(0.5, 2.4)),
            squareness=2 + maybe(0.15, -0.6, 3),
            lumpiness=log(0.01, 0.13),
            mixing=("opaque", "squeezed", "glowing", "translucent")[rng.choice(4, p=[0.35, 0.35, 0.2, 0.1])],
            wall=uniform(-0.03, 0.05),
            colours=tuple((c[0], c[1], c[2]) for c in ([colour, other] if rng.random() < 0.25 else [colour])),
            colour_spread=log(0.04, 0.5),
            softness=log(0.005, 0.07),
            dome=maybe(0.75, -0.5, 0.9),
            rim=maybe(0.45, -1.0, 1.2),
            rim_width=uniform(0.03, 0.12),
            core=maybe(0.2, -1.0, 1.0),
            texture=log(0.02, 0.45),
            grain=log(0.03, 0.15),
            shading=maybe(0.3, 0.1, 0.7),
            shadow=maybe(0.15, 0.2, 0.8),
            halo=maybe(0.25, -0.4, 0.4),
            backdrop=(backdrop[0], backdrop[1], backdrop[2]),
            unevenness=maybe(0.7, 0, 0.5),
            mottle=maybe(0.55, 0.02, 0.3),
            photograph=maybe(0.25, 0.1, 0.5),
            blocks=maybe(0.15, 0.2, 0.9),
            lines=maybe(0.3, 0.2, 1.3),
            specks=maybe(0.3, 0.2, 1.0),
            giants=maybe(0.3, 0.3, 2.0),
            blur=log(0.01, 0.07),
            noise=log(0.004, 0.25),
        )
        kind = rng.random()
        if style.mixing in ("glowing", "translucent"):
            style = replace(style, spacing=uniform(0.4, 0.9), cover=0.7 * style.cover, shadow=0, rim=style.rim / 2)
            if kind < 0.4:  # points of light, often too close to tell apart
                style = replace(style, spacing=uniform(0, 0.3), clumping=style.clumping / 2, runts=0, lumpiness=0.02)
                style = replace(style, size_spread=log(0.03, 0.15), elongation=1 + log(0.02, 0.3), rim=0, core=0)
                return replace(
                    style,
                    softness=log(0.03, 0.15),
                    blur=uniform(0.04, 0.2),
                    dome=uniform(0.2, 0.9),
                    colour_spread=log(0.03, 0.25),
                )
        elif style.mixing == "squeezed" and kind < 0.4:  # tissue, foam and grains: wall to wall
            style = replace(style, cover=uniform(0.7, 1.1), clumping=0, swell=uniform(1.2, 2.2), shadow=0)
            style = replace(style, wall=uniform(0.02, 0.09), size_spread=uniform(0.2, 0.65), dome=style.dome / 3)
            style = replace(style, rim=-abs(style.rim) / 2, texture=style.texture / 3, spacing=uniform(0.7, 0.95))
            return replace(style, colour_spread=style.colour_spread / 3, elongation=min(style.elongation, 1.7))
        elif style.mixing == "opaque" and kind > 0.8:  # bushes and boulders, in the sun, among other things
            style = replace(style, lumpiness=uniform(0.06, 0.14), texture=uniform(0.2, 0.6), shading=uniform(0.2, 0.8))
            style = replace(style, shadow=uniform(0.3, 0.8), blocks=uniform(0.5, 1.5), mottle=uniform(0.1, 0.35), rim=0)
            return replace(style, size_spread=uniform(0.2, 0.5), elongation=1.4, cover=uniform(0.04, 0.3))
        elif style.mixing == "opaque" and kind < 0.2:  # people, animals and bottles
            style = replace(style, upright=True, elongation=uniform(2, 4), lumpiness=uniform(0.05, 0.15), rim=0)
            return replace(style, cover=uniform(0.03, 0.3), texture=uniform(0.2, 0.6), grain=uniform(0.1, 0.25))
        return style


def contrasting(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A backdrop and an object's colour that can be told apart, more often in brightness than in hue."""
    while True:
        dark = rng.uniform(0, 0.5) * (1 + rng.normal(0, 0.25, 3))
        light = rng.uniform(0.4, 1) * (1 - rng.uniform(0, 1, 3) * rng.choice([0.1, 0.5, 1]))
        if np.abs(light - dark).max() > 0.25:
            return (dark, light) if rng.random() < 0.55 else (light, dark)
