"""A scene of star-shaped objects, with a dot on each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from unclump.data.geometry import Rect, values_at
from unclump.simulate.backdrop import backdrop
from unclump.simulate.layout import scatter
from unclump.simulate.painter import Painter
from unclump.simulate.style import Style

_LEAST_VISIBLE = 0.2  # of an object's area: with less in view, nobody would dot it


@dataclass(frozen=True)
class Scene:
    """A picture and its truth. Object i has dot i and class i, and shows on the pixels labelled i + 1."""

    pixels: np.ndarray  # (height, width, 3) uint8
    dots: np.ndarray
    classes: np.ndarray
    labels: np.ndarray


def render(
    style: Style,
    seed: int | np.random.Generator,
    size: tuple[int, int] = (384, 384),
    diameter: float = 20.0,
    photographs: Sequence[np.ndarray] = (),
) -> Scene:
    """A scene of `size` (width, height), whose typical object has the area of a disc of `diameter`.

    The dot of an opaque or cut object is the middle of what shows of it. Other dots are true centres.
    """
    rng, frame = np.random.default_rng(seed), Rect(0, 0, *size)
    bodies = scatter(style, rng, frame, diameter)
    classes = rng.integers(len(style.colours), size=len(bodies))
    painter = Painter(style, rng, frame, diameter, backdrop(style, rng, frame, diameter, photographs))
    painter.paint(bodies, classes)

    labels = painter.labels
    rows, columns = np.indices(labels.shape)
    areas, x, y = (np.bincount(labels.ravel(), w, len(bodies) + 1)[1:] for w in (None, columns.ravel(), rows.ravel()))
    dots = np.column_stack([x, y]) / np.maximum(areas, 1)[:, None]
    whole = np.array([np.pi * ((b.radii - (style.swell - 1) * diameter / 2) ** 2).mean() for b in bodies])
    kept = areas > _LEAST_VISIBLE * whole
    if style.mixing in ("glowing", "translucent"):
        for i, body in enumerate(bodies):
            if frame.grown(-int(body.radii.mean() / 2)).holds(body.centre):
                dots[i], kept[i] = body.centre, True
    numbers = np.concatenate([[0], np.cumsum(kept) * kept]).astype(np.int32)
    return Scene(painter.photograph(), dots[kept], classes[kept], numbers[labels])


def centred_dots(labels: np.ndarray, count: int) -> np.ndarray:
    """The middle of each label from 1 or, if that lies off it, its own pixel that is nearest to there."""
    rows, columns = np.indices(labels.shape)
    areas, x, y = (np.bincount(labels.ravel(), w, count + 1)[1:] for w in (None, columns.ravel(), rows.ravel()))
    dots = np.column_stack([x, y]) / np.maximum(areas, 1)[:, None]
    for i in np.flatnonzero((values_at(labels, dots) != np.arange(1, count + 1)) & (areas > 0)):
        own = np.argwhere(labels == i + 1)[:, ::-1]
        dots[i] = own[((own - dots[i]) ** 2).sum(1).argmin()]
    return dots
