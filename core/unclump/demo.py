"""The built-in examples. Each draws a picture in a folder, and says in a line what it found."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from unclump.api.counting import count
from unclump.api.matching import match
from unclump.api.reporting import write_overlay
from unclump.api.training import train
from unclump.data.dots import Dots
from unclump.data.rings import region_of, to_points
from unclump.engines.contours.template import Template
from unclump.engines.regions.model import Model
from unclump.evaluation import score, score_outlines
from unclump.examples import Example
from unclump.images.image import Image
from unclump.images.opening import open_image
from unclump.progress import Progress, silent
from unclump.simulate import Kind, Look, Pile, Setup, Style, Throw, render
from unclump_resources import COINS

_CELLS = Style(
    mixing="translucent", cover=0.2, spacing=0.3, clumping=0.55, elongation=1.25, size_spread=0.08, specks=0.6
)
CELL_DIAMETER = 24.0
_COIN, _COIN_RADIUS = 155 + 127j, 19.5  # one of them, in the photograph
_STEEL = replace(Look().style, colours=((0.55, 0.54, 0.5),), backdrop=(0.15, 0.18, 0.22), texture=0.06)
_TOOLS = Setup(
    (Kind("tool", 22, warp=0.025),),
    Look(_STEEL, hues=0.02, drop=0.35, scratches=0.4),
    Throw(0.45, 0.85),
    cover=0.26,
    strangers=0.2,
)


def cells(seed: int, size: tuple[int, int] = (720, 540)) -> Example:
    """One simulated slide of overlapping cells, with a dot on each."""
    scene = render(_CELLS, seed, size, CELL_DIAMETER)
    return Example(Image.from_array(scene.pixels, f"cells-{seed}.png"), Dots(scene.dots))


def coin() -> np.ndarray:
    """A ring around one coin of the photograph."""
    return to_points(_COIN + _COIN_RADIUS * np.exp(2j * np.pi * np.arange(24) / 24))


def tools(seed: int) -> tuple[Pile, Template]:
    """A simulated pile of one tool among other things, and an outline of that tool lying alone."""
    alone = _TOOLS.specimen(0)
    return _TOOLS.pile(seed, (720, 540)), Template(to_points(alone.objects[0][0]), Image.from_array(alone.pixels))


def count_cells(out: Path, progress: Progress = silent) -> tuple[Model, str]:
    """Train on one slide, and count another."""
    model, unseen = train([cells(1)], progress=progress), cells(2)
    found, picture = count(unseen.image, model), out / "cells.png"
    write_overlay(picture, unseen.image, found)
    f1 = score(found.centres, unseen.dots.points, CELL_DIAMETER / 2).f1
    return (
        model,
        f"Counted {len(found)} cells on a new slide that holds {len(unseen.dots)} (F1 {f1:.2f}); see {picture}",
    )


def match_coins(out: Path, progress: Progress = silent) -> str:
    """Draw a ring around one coin in a photograph, and find them all."""
    image = open_image(COINS)
    found, picture = match(image, Template(coin(), image), progress=progress), out / "coins.png"
    write_overlay(picture, image, found)
    return f"Found {len(found)} coins in a photograph, from a ring around one; see {picture}"


def match_pile(out: Path, progress: Progress = silent) -> str:
    """Find the tools in a pile, and complete them."""
    pile, template = tools(1)
    image, picture = Image.from_array(pile.pixels), out / "pile.png"
    write_overlay(picture, image, found := match(image, template, progress=progress))
    result = score_outlines(found.outlines.regions(), np.array([region_of(o) for o in pile.wanted]), image.rect)
    return f"Completed {result.found} tools in a pile that holds {result.true} (F1 {result.f1:.2f}); see {picture}"
