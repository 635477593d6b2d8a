"""How the taught objects stood out from their ground: how strongly, and whether all were bright or all dark."""

from typing import NamedTuple

import numpy as np

_LEAST_DOTS = 15  # that tell a polarity
_AGREED, _PLAIN = 0.96, 0.15  # the share of them that must have it, and their least median contrast
_FAR_FAINTER, _NEAR = 9.0, 4.0  # ratios of contrast
_OPPOSITE = 0.25  # of that contrast, the other way, from which an object is of the other polarity


class Signal(NamedTuple):
    strength: float  # the taught images' usual contrast, in their own values
    dtype: str  # of those values
    polarity: float  # the objects' median contrast over that, if all were bright or all dark; else 0

    @classmethod
    def of(cls, strengths: list[float], dtype: np.dtype, contrasts: np.ndarray) -> Signal:
        """The faintest of the images sets the strength. `contrasts` are those of the dotted objects."""
        usual = float(np.median(contrasts))
        agreed = len(contrasts) >= _LEAST_DOTS and np.mean(contrasts * usual > 0) >= _AGREED and abs(usual) > _PLAIN
        return cls(min(strengths), dtype.name, usual if agreed else 0.0)

    def joined(self, other: Signal) -> Signal:
        """Of a model that has learned from the images of both."""
        strength = min(self.strength, other.strength) if self.dtype == other.dtype else self.strength
        return Signal(strength, self.dtype, self.polarity if self.polarity * other.polarity > 0 else 0.0)

    def dwarfs(self, strength: float, dtype: np.dtype) -> bool:
        """Whether an image of that contrast has far less signal. Values of another type cannot be compared."""
        return dtype.name == self.dtype and strength < self.strength / _FAR_FAINTER

    def is_near(self, strength: float, dtype: np.dtype) -> bool:
        return dtype.name != self.dtype or 1 / _NEAR < strength / self.strength < _NEAR

    def opposes(self, contrasts: np.ndarray) -> np.ndarray:
        """Which objects are dark where the taught ones were bright, or the reverse."""
        return contrasts * self.polarity < -_OPPOSITE * self.polarity**2
