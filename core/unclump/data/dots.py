"""Dots, and the names of their classes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from unclump.errors import UnclumpError

DEFAULT_CLASS = "object"
MAX_CLASSES = 64


def spellings_of(names: Sequence[str]) -> dict[str, str]:
    """Letter case does not make another class: the first spelling of each, under its folded name."""
    return {name.casefold(): name for name in reversed(names)}


@dataclass(frozen=True, eq=False)
class Dots:
    """One dot on each object.

    Parameters
    ----------
    points : numpy.ndarray
        Shape (dots, 2): x and y in pixels.
    classes : sequence of str, optional
        A name for each dot.
    """

    points: np.ndarray
    classes: Sequence[str] | None = None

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

    def class_ids(self, class_names: Sequence[str]) -> np.ndarray:
        """Which of these classes each dot has, or -1. Letter case does not make another class."""
        numbers = {name.casefold(): number for number, name in enumerate(class_names)}
        return np.array([numbers.get(name.casefold(), -1) for name in self.names], int)
