"""How a pile looks: on a table, against the light, under a microscope, or among everyday things."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from unclump.simulate.style import Chance, Colour, Style, contrasting

Optics = Literal["opaque", "backlit", "absorbing", "glowing"]
_PLAIN = Style(rim=0, dome=0, softness=0, blur=0.012, colours=((0.7, 0.42, 0.2),), backdrop=(0.3, 0.36, 0.42))


@dataclass(frozen=True)
class Look:
    """A style, and what piles add to it, in the style's units."""

    style: Style = field(default=_PLAIN)
    optics: Optics = "opaque"
    hues: float = 0.05  # how much the objects' colours differ, from 0 to 1
    drop: float = 0.2  # the darkness of an object's shadow on those below it
    roundness: float = 0.0  # from a flat sheet to a ball
    fringe: float = 0.0  # a line just outside each object
    nucleus: float = 0.0
    hollow: float = 0.0  # the contrast that the middle of an object adds
    creases: float = 0.0
    patches: float = 0.0  # facets, bands and highlights
    joints: float = 0.0  # how much the shade of thin parts differs from the body's
    prints: float = 0.0  # the share of objects that carry writing or a pattern
    streaks: float = 0.1  # the grain of the backdrop
    scratches: float = 0.0
    vignette: float = 0.0
    lettering: bool = False  # a caption and a scale bar
    speckle: float = 0.0  # noise that is coarser than a pixel
    grey: bool = False

    @classmethod
    def random(cls, rng: np.random.Generator, name: str) -> Look:
        """A random look of the kind that one of LOOKS names."""
        return LOOKS[name](Chance(rng))


def _colour(values: np.ndarray) -> Colour:
    red, green, blue = np.broadcast_to(values, 3).tolist()
    return red, green, blue


def _style(chance: Chance, backdrop: np.ndarray, colour: np.ndarray, **fields: float) -> Style:
    style = replace(_PLAIN, backdrop=_colour(backdrop), colours=(_colour(colour),), blur=chance.log(0.008, 0.025))
    style = replace(style, unevenness=chance.maybe(0.8, 0, 0.4), mottle=chance.log(0.01, 0.1))
    style = replace(style, noise=chance.log(0.005, 0.06), grain=chance.log(0.02, 0.15), texture=chance.log(0.02, 0.2))
    return replace(style, **fields)  # type: ignore[arg-type]


def _table(c: Chance) -> Look:
    backdrop, colour = contrasting(c.rng)
    if c.rng.random() < 0.5:  # pale and muted
        pale, dull = c.uniform(0.6, 0.85) + c.rng.normal(0, 0.09, 3), c.uniform(0.2, 0.35) + c.rng.normal(0, 0.08, 3)
        backdrop, colour = c.rng.permutation([pale, dull]).clip(0.05, 0.95)
    style = _style(c, backdrop, colour, colour_spread=c.log(0.04, 0.3), shading=c.maybe(0.4, 0.05, 0.4))
    style = replace(style, rim=c.maybe(0.2, -0.5, 0.5), dome=c.maybe(0.25, -0.3, 0.5), specks=c.maybe(0.15, 0.2, 1))
    style = replace(style, photograph=c.maybe(0.08, 0.1, 0.3), blur=c.log(0.006, 0.018))
    look = Look(style, hues=c.log(0.01, 0.08), drop=c.maybe(0.8, 0.05, 0.45), streaks=c.maybe(0.7, 0.03, 0.2))
    return replace(look, scratches=c.maybe(0.7, 0.3, 1), prints=c.maybe(0.08, 0.3, 1), grey=c.rng.random() < 0.15)


def _backlit(c: Chance) -> Look:
    levels = np.array([[c.uniform(0.65, 1.05)], [c.uniform(0, 0.25)]])
    backdrop, colour = levels if c.rng.random() < 0.75 else levels[::-1]
    style = _style(c, backdrop, colour, colour_spread=0, texture=c.maybe(0.3, 0, 0.03), noise=c.log(0.002, 0.04))
    style = replace(style, specks=c.maybe(0.2, 0.2, 1), mottle=c.log(0.002, 0.03))
    return Look(style, "backlit", hues=0, drop=0, streaks=0, vignette=c.maybe(0.2, 0.2, 0.8), grey=True)


def _transmitted(c: Chance) -> Look:
    """Under a transmission electron microscope, or in bright field."""
    backdrop = c.uniform(0.45, 0.95)
    colour = backdrop * (c.uniform(0.03, 0.3) if c.rng.random() < 0.4 else c.uniform(0.3, 0.8))
    style = _style(c, np.array(backdrop), np.array(colour), colour_spread=c.log(0.03, 0.45), blur=c.log(0.01, 0.045))
    style = replace(style, texture=c.log(0.02, 0.3), rim=c.maybe(0.4, -0.2, 0.9), rim_width=c.uniform(0.02, 0.1))
    style = replace(style, specks=c.maybe(0.3, 0.2, 1), giants=c.maybe(0.12, 0.1, 0.5), halo=c.maybe(0.35, -0.25, 0.25))
    look = Look(style, "absorbing", hues=0, drop=0, streaks=0, grey=True, roundness=c.maybe(0.6, 0.2, 1))
    look = replace(
        look, fringe=c.maybe(0.45, -0.7, -0.1), hollow=c.maybe(0.2, -0.7, 0.9), patches=c.maybe(0.35, 0.1, 0.7)
    )
    look = replace(look, speckle=c.maybe(0.6, 0.02, 0.25), vignette=c.maybe(0.25, 0.3, 1))
    return replace(look, lettering=c.rng.random() < 0.4, nucleus=c.maybe(0.06, 0.3, 1.5))


def _scanned(c: Chance) -> Look:
    """Under a scanning electron microscope, or shiny things in hard light."""
    backdrop = c.uniform(0, 0.5)
    colour = backdrop + (c.uniform(0.15, 0.5) if c.rng.random() < 0.85 else c.uniform(-0.25, -0.08) * (backdrop > 0.25))
    colour += 0.3 * (colour == backdrop)
    style = _style(c, np.array(backdrop), np.array(colour), colour_spread=c.log(0.03, 0.35), blur=c.log(0.01, 0.06))
    style = replace(style, rim=c.maybe(0.65, 0.2, 1.3), rim_width=c.uniform(0.03, 0.16), dome=c.maybe(0.6, -0.4, 0.8))
    style = replace(style, shading=c.maybe(0.6, 0.1, 0.9), shadow=c.maybe(0.25, 0.1, 0.6), texture=c.log(0.02, 0.3))
    style = replace(style, halo=c.maybe(0.3, -0.3, 0.3), specks=c.maybe(0.2, 0.2, 1), core=c.maybe(0.1, -0.6, 0.8))
    look = Look(style, hues=0, drop=c.maybe(0.7, 0.1, 0.7), streaks=c.maybe(0.15, 0, 0.1), grey=True)
    look = replace(
        look, patches=c.maybe(0.35, 0.1, 0.5), speckle=c.maybe(0.4, 0.02, 0.15), creases=c.maybe(0.15, 0.1, 0.5)
    )
    return replace(look, lettering=c.rng.random() < 0.4, hollow=c.maybe(0.15, -0.5, 0.5))


def _smear(c: Chance) -> Look:
    """Thin cells on a slide, stained or glowing."""
    backdrop = c.uniform(0.75, 0.97) + c.rng.normal(0, 0.02, 3)
    colour, glowing = backdrop * (1 - c.log(0.08, 0.4) * c.rng.uniform(0.5, 1.3, 3)), c.rng.random() < 0.15
    if glowing:
        backdrop, colour = 1 - backdrop.clip(0, 1), 1 - colour
    style = _style(c, backdrop, colour, colour_spread=c.uniform(0.1, 0.35), dome=c.uniform(0, 0.65))
    style = replace(style, texture=c.uniform(0.08, 0.3), rim=c.maybe(0.6, 0, 0.4), rim_width=c.uniform(0.015, 0.04))
    style = replace(style, specks=c.maybe(0.5, 0.2, 0.8), shading=c.uniform(0, 0.4), unevenness=c.maybe(0.4, 0, 0.3))
    look = Look(replace(style, blur=c.log(0.006, 0.02)), "glowing" if glowing else "absorbing", drop=0, streaks=0)
    look = replace(look, hues=c.maybe(0.4, 0, 0.04), nucleus=c.maybe(0.85, 1.5, 7), creases=c.maybe(0.85, 0.2, 1.1))
    return replace(look, patches=c.maybe(0.7, 0.1, 0.5), grey=c.rng.random() < 0.55)


def _room(c: Chance) -> Look:
    """Everyday things of all colours, one before another."""
    backdrop = c.uniform(0.1, 0.7) + c.rng.normal(0, 0.08, 3)
    style = _style(
        c, backdrop, backdrop + c.rng.choice([-0.25, 0.25]), shading=c.uniform(0.2, 1), dome=c.uniform(0, 0.5)
    )
    style = replace(style, photograph=c.maybe(0.5, 0.1, 0.5), blur=c.log(0.006, 0.025), texture=c.log(0.02, 0.3))
    look = Look(style, hues=c.uniform(0.12, 0.3), drop=c.maybe(0.5, 0.05, 0.5), prints=c.uniform(0.1, 0.7))
    look = replace(look, joints=c.maybe(0.85, 0.1, 0.5))
    return replace(look, patches=c.maybe(0.8, 0.1, 0.7), streaks=c.maybe(0.5, 0.05, 0.3), grey=c.rng.random() < 0.1)


def _other(c: Chance) -> Look:
    """A random look, of those that dotted scenes have."""
    style = Style.random(c.rng)
    style = replace(style, blocks=0, lines=style.lines / 2, giants=style.giants / 3, photograph=style.photograph / 2)
    style = replace(style, blur=style.blur / 1.7, softness=style.softness / 2, mottle=style.mottle / 1.5)
    darker = np.mean(style.colours[0]) < np.mean(style.backdrop)
    optics: Optics = "opaque" if style.mixing in ("opaque", "squeezed") else "absorbing" if darker else "glowing"
    return Look(style, optics, hues=0, drop=c.maybe(0.4, 0.1, 0.4), streaks=0, grey=False)


LOOKS: dict[str, Callable[[Chance], Look]] = {
    make.__name__[1:]: make for make in (_table, _backlit, _transmitted, _scanned, _smear, _room, _other)
}
