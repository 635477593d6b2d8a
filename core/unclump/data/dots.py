"""What a user tells Unclump about one image."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from unclump.data.geometry import covered
from unclump.errors import UnclumpError
from unclump.images.image import Image

DEFAULT_CLASS = "object"
MAX_CLASSES = 64


def spellings_of(names: Sequence[str]) -> dict[str, str]:
    """Letter case does not make another class: the first spelling of each, under its folded name."""
    return {name.casefold(): name for name in reversed(names)}


@dataclass(frozen=True, eq=False)
class Dots:
    """One dot on each object."""

    points: np.ndarray  # x, y
    classes: Sequence[str] | None = None  # a name for each dot

    def __post_init__(self) -> None:
        points = np.asarray(self.points, float)
        if points.size and (points.shape[1:] != (2,) or not np.isfinite(points).all()):
            raise UnclumpError("dots must be rows of two numbers, x and y")
        if self.classes is not None and len(self.classes) != len(points):
            raise UnclumpError(f"there are {len(points)} dots but {len(self.classes)} classes")
        object.__setattr__(self, "points", points.reshape(-1, 2))

    def __len__(self) -> int:
        return len(self.points)

    @property
    def names(self) -> np.ndarray:
        """The class of each dot."""
        return np.array([DEFAULT_CLASS] * len(self) if self.classes is None else self.classes, dtype=object)

    def kinds(self, class_names: Sequence[str]) -> np.ndarray:
        """Which of these classes each dot has, or -1. Letter case does not make another class."""
        numbers = {name.casefold(): number for number, name in enumerate(class_names)}
        return np.array([numbers.get(name.casefold(), -1) for name in self.names], int)


@dataclass(frozen=True, eq=False)
class Example:
    """An image with its dots. `areas` are the polygons in which every object is dotted; None means all of it."""

    image: Image
    dots: Dots
    areas: Sequence[np.ndarray] | None = None
    outlines: np.ndarray | None = None  # shapely regions of the dotted objects, to score against

    def __post_init__(self) -> None:
        # Tools disagree by up to a pixel on where an image starts and ends.
        off = self.dots.points[~self.image.rect.grown(1).holds(self.dots.points)]
        if len(off):
            raise UnclumpError(
                f"dots lie off {self.image.name}, which is {self.image.width} x {self.image.height} pixels: "
                f"{len(off)} of {len(self.dots)}, the first at x={off[0, 0]:g}, y={off[0, 1]:g}"
            )

    def covers(self, points: np.ndarray) -> np.ndarray:
        """Which points lie in the fully dotted areas."""
        return np.ones(len(points), bool) if self.areas is None else covered(self.areas, points)
