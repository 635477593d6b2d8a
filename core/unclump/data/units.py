"""Units of length."""

import math
import re
import unicodedata
from typing import NamedTuple

from unclump.errors import UnclumpError

MICROMETRES = {"nm": 1e-3, "um": 1.0, "mm": 1e3, "cm": 1e4, "m": 1e6}
# For each unit that a table may use, the area that objects are counted per, and its side in that unit.
DENSITY_UNITS = {"nm": ("um2", 1000.0), "um": ("mm2", 1000.0), "mm": ("cm2", 10.0), "m": ("ha", 100.0)}
PixelSize = tuple[float, float]  # micrometres, across and down
_RARE = {"pm": 1e-6, "å": 1e-4, "angstrom": 1e-4, "micron": 1.0, "km": 1e9}
_SPELLINGS = {r"\\u00b5|\u03bc": "u", r"\\u00c5": "å", r"met(er|re)": "m", "s$": ""}
_PREFIXES = {"^nano": "n", "^micro(?=m)": "u", "^milli": "m", "^centi": "c"}


def micrometres_in(unit: str) -> float | None:
    """How many one of this unit holds, however it is spelt. None for pixels, inches and what is not a length."""
    name = unicodedata.normalize("NFKC", unit).strip().casefold()
    for pattern, short in (_SPELLINGS | _PREFIXES).items():
        name = re.sub(pattern, short, name)
    return (MICROMETRES | _RARE).get(name)


def side_of(pixel_size: PixelSize | None) -> float | None:
    """The side of a square pixel with the same area."""
    return pixel_size and math.sqrt(pixel_size[0] * pixel_size[1])


def enlargement(taught: float | None, pixel_size: PixelSize | None) -> float:
    """How many times as many pixels an object spans at `pixel_size` as at the side that it was `taught` at."""
    side = side_of(pixel_size)
    return taught / side if taught and side and not math.isclose(taught, side, rel_tol=1e-3) else 1.0


class Length(NamedTuple):
    amount: float
    in_pixels: bool  # or else in micrometres

    @classmethod
    def of(cls, given: float | str, usual: str = "px") -> Length:
        """A length from a number in the `usual` unit, or from text such as `12px` or `2.5 um`."""
        found = re.fullmatch(r"\s*(\d*[.,]?\d+(?:e[-+]?\d+)?)\s*(\D*)", str(given), re.IGNORECASE)
        unit = (found and found[2].strip().casefold()) or usual
        factor = 1.0 if unit == "px" else micrometres_in(unit)
        if not (found and factor and 0 < (amount := float(found[1].replace(",", ".")) * factor) < math.inf):
            raise UnclumpError(f"{given} is not a length above 0, such as 2.5um, 300nm or 12px")
        return cls(amount, unit == "px")
