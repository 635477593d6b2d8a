"""Which shapes lie in which way under which optics, and the scenes that come of it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from unclump.simulate.scene import Scene, centred_dots
from unclump.simulate.specimens import microscopy, photography
from unclump.simulate.specimens.faults import defaced, photographed, soiled
from unclump.simulate.specimens.packing import Packing, pack
from unclump.simulate.specimens.silhouettes import silhouettes
from unclump.simulate.specimens.specimen import Specimen
from unclump.simulate.style import Chance

FINENESS = 2  # a scene is drawn, and labelled, at so many times the size of its picture
_LEAST_VISIBLE = 0.2  # of an object's area


def _loose(c: Chance) -> Packing:
    cover = c.log(0.02, 0.2) if c.rng.random() < 0.4 else c.uniform(0.2, 0.65)
    return Packing(
        cover, c.uniform(0, 0.95), c.log(0.01, 0.2), c.log(0.04, 0.5), c.maybe(0.4, 0, 0.9), c.rng.random() < 0.5
    )


def _packed(c: Chance) -> Packing:
    """Side by side, in clusters or from edge to edge."""
    packing = Packing(c.uniform(0.5, 1.2), c.uniform(0.9, 1), c.log(0.01, 0.1), c.log(0.03, 0.35), c.uniform(0.5, 1))
    return replace(packing, pressed=c.rng.random() < 0.6, patch=c.uniform(-2, 0.6))


def _colony(c: Chance) -> Packing:
    """Rods that have pushed each other into ranks."""
    packing = Packing(c.uniform(1.0, 1.8), 0.98, c.uniform(0.1, 0.3), c.uniform(0.08, 0.2), c.uniform(0.9, 1), True)
    return replace(packing, swell=c.maybe(0.6, 0.04, 0.12), patch=c.uniform(-1.5, 0.6))


def _confluent(c: Chance) -> Packing:
    packing = Packing(c.uniform(0.6, 1.5), c.uniform(0.6, 1), c.uniform(0.15, 0.4), c.uniform(0.1, 0.45), 0.5, True)
    return replace(packing, swell=c.maybe(0.8, 0.05, 0.4), patch=c.uniform(-2.5, 0.4))


def _piled(c: Chance) -> Packing:
    return Packing(c.uniform(0.45, 1.5), c.uniform(0, 0.8), c.uniform(0.1, 0.55), c.log(0.1, 0.85))


def _graded(c: Chance) -> Packing:
    """Of very many sizes, the small in the gaps between the large."""
    return Packing(c.uniform(0.3, 0.9), c.uniform(0, 0.7), c.log(0.02, 0.25), c.uniform(0.5, 0.95))


class Subject(NamedTuple):
    share: float  # of all scenes, roughly in per cent
    optics: Callable[[Specimen], np.ndarray]
    families: str  # one that is named twice is twice as likely
    packings: tuple[Callable[[Chance], Packing], ...]


_ANY = "ball oval rod spindle spread stone part"
SUBJECTS = {
    "table": Subject(12, photography.table, "ball ball oval oval rod stone part", (_loose, _packed, _packed, _piled)),
    "heap": Subject(12, photography.heap, "ball oval oval stone stone stone rod", (_piled, _piled, _graded)),
    "stack": Subject(7, photography.stack, "ball ball ball oval stone", (_packed,)),
    "outdoors": Subject(7, photography.outdoors, "ball ball oval", (_loose,)),
    "nuclei": Subject(10, microscopy.fluorescence, "ball oval oval oval", (_loose, _loose, _packed, _confluent)),
    "glowing cells": Subject(6, microscopy.fluorescence, "rod spindle spread spread", (_loose, _confluent, _colony)),
    "bacteria": Subject(8, microscopy.phase, "rod", (_colony, _colony, _colony, _loose)),
    "phase": Subject(6, microscopy.phase, "ball oval spindle spindle spread", (_loose, _loose, _confluent)),
    "soft cells": Subject(7, microscopy.fading, "ball oval oval spindle spindle spread spread", (_loose,)),
    "relief": Subject(9, microscopy.relief, "ball oval oval rod spread spread stone", (_loose, _confluent, _confluent)),
    "section": Subject(14, microscopy.stained, "ball oval oval oval oval spindle", (_loose,)),
    "powder": Subject(6, microscopy.scanned, "ball ball ball stone stone rod", (_piled, _graded, _loose)),
    "silhouettes": Subject(7, microscopy.transmitted, f"ball ball oval {_ANY}", (_loose, _packed)),
    "abstract": Subject(8, microscopy.abstract, _ANY, (_loose, _packed, _confluent, _piled)),
}


def specimen(
    seed: int | np.random.Generator,
    side: int,
    diameter: float,
    subject: str | None = None,
    photographs: Sequence[np.ndarray] = (),
    empty: bool = False,
) -> Scene:
    """A square scene of one of SUBJECTS. Its pixels are float grey levels, and its labels FINENESS times as fine."""
    rng = np.random.default_rng(seed)
    chance, shares = Chance(rng), np.array([entry.share for entry in SUBJECTS.values()])
    _, optics, families, packings = SUBJECTS[subject or str(rng.choice(list(SUBJECTS), p=shares / shares.sum()))]
    packing = packings[int(rng.integers(len(packings)))](chance)
    if optics in (photography.outdoors, photography.heap, photography.stack) and rng.random() < 0.6:
        packing = replace(packing, cover=packing.cover * chance.log(0.1, 0.7))  # much of the ground shows
    shapes = silhouettes(str(rng.choice(families.split())), chance, 14)
    relief = pack(shapes, replace(packing, cover=0) if empty else packing, rng, FINENESS * side, FINENESS * diameter)
    laid = Specimen(rng, relief, FINENESS * diameter, photographs)
    pixels, hidden = defaced(laid, photographed(laid, soiled(laid, optics(laid)).astype(np.float32), side))

    labels = relief.labels * ~hidden.repeat(FINENESS, 0).repeat(FINENESS, 1)
    kept = np.bincount(labels.ravel(), minlength=len(relief.areas))[1:] > _LEAST_VISIBLE * relief.areas[1:]
    labels = np.append(0, np.cumsum(kept) * kept).astype(np.int32)[labels]
    dots = (centred_dots(labels, int(kept.sum())) + 0.5) / FINENESS - 0.5
    return Scene(pixels, dots, np.zeros(len(dots), int), labels)
