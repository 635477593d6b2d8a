"""Each way of teaching, on a simulated scene whose truth is known."""

from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np

import unclump
from unclump import demo
from unclump.data.rings import region_of
from unclump.evaluation import score_outlines
from unclump_desktop.selftest import Checks, expect

_SIZE = (360, 270)
_LEAST_F1 = 0.75  # far below what a sound installation reaches, and far above chance


def _dots(surface: Literal["learned", "raw"], folder: Path) -> None:
    taught, unseen, path = demo.cells(1, _SIZE), demo.cells(2, _SIZE), folder / "cells.unclump"
    unclump.save_model(unclump.train([taught], diameter=demo.CELL_DIAMETER, surface=surface), path)
    f1 = unclump.evaluate([unseen], unclump.load_model(path))[None].f1
    expect(f1 > _LEAST_F1, f"it found the cells with an F1 of only {f1:.2f}")


def _outline(folder: Path) -> None:
    pile, template = demo.tools(1)
    found, true = unclump.match(pile.pixels, template), np.array([region_of(rings) for rings in pile.wanted])
    f1 = score_outlines(found.outlines.regions(), true, pile.frame).f1
    expect(f1 > _LEAST_F1, f"it found the tools with an F1 of only {f1:.2f}")


CHECKS: Checks = {
    "region engine": partial(_dots, "learned"),
    "region engine, raw surface": partial(_dots, "raw"),
    "contour engine": _outline,
}
