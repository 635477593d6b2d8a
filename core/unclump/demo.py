"""The built-in example: simulated cells to learn from, and others to count."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from unclump.api import count, train
from unclump.detections import Detections
from unclump.dots import Dots, Example
from unclump.evaluation import Score, score
from unclump.image import Image
from unclump.io.results import write_overlay
from unclump.progress import Progress, silent
from unclump.regions.model import Model
from unclump.simulate import Style, render

_CELLS = Style(
    mixing="translucent", cover=0.2, spacing=0.3, clumping=0.55, elongation=1.25, size_spread=0.08, specks=0.6
)
_DIAMETER = 24.0


@dataclass(frozen=True)
class Outcome:
    model: Model
    found: Detections
    score: Score
    overlay: Path


def cells(seed: int, size: tuple[int, int] = (720, 540)) -> Example:
    """One simulated slide of overlapping cells, with a dot on each."""
    scene = render(_CELLS, seed, size, _DIAMETER)
    return Example(Image.from_array(scene.pixels, f"cells-{seed}.png"), Dots(scene.dots))


def run(out: Path, progress: Progress = silent) -> Outcome:
    """Train on one slide, count another, and draw it."""
    model, unseen = train([cells(1)], progress=progress), cells(2)
    found, overlay = count(unseen.image, model), out / "cells.png"
    write_overlay(overlay, unseen.image, found)
    return Outcome(model, found, score(found.centres, unseen.dots.points, _DIAMETER / 2), overlay)
