"""The eight ways in which a file's stored pixels may be turned and mirrored for display."""

from typing import NamedTuple

import numpy as np


class Orientation(NamedTuple):
    """The stored pixels are transposed or not, and then flipped. A `size` is the displayed width and height."""

    transposed: bool = False
    flips: tuple[bool, bool] = (False, False)  # of x and of y

    @classmethod
    def of(cls, code: object) -> Orientation:
        """The orientation that an EXIF or TIFF tag gives. A value that means nothing leaves the pixels alone."""
        return cls(code in (5, 6, 7, 8), (code in (2, 3, 6, 7), code in (3, 4, 7, 8)))

    def pair(self, pair: tuple[float, float]) -> tuple[float, float]:
        """Two things that are across and down, as displayed if they were as stored, and the other way round."""
        return (pair[1], pair[0]) if self.transposed else pair

    def pixels(self, stored: np.ndarray) -> np.ndarray:
        turned = stored.swapaxes(0, 1) if self.transposed else stored
        return turned[:: -1 if self.flips[1] else 1, :: -1 if self.flips[0] else 1]

    def shown(self, stored: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        """Where stored points are displayed."""
        return self._flipped(stored[:, ::-1] if self.transposed else stored, size)

    def stored(self, shown: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        """Where displayed points are stored."""
        return self._flipped(shown, size)[:, :: -1 if self.transposed else 1]

    def _flipped(self, points: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        return np.where(self.flips, np.array(size) - 1 - points, points)
