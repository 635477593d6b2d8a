"""The bar under an overlay: its count, a key to its colours, and a scale."""

from typing import Literal, NamedTuple

import cv2
import numpy as np

from unclump.data.detections import Detections
from unclump.data.units import PixelSize
from unclump.display import TUPLE_COLOURS, Colour, class_colour, scale_bar

UNSEARCHED: Colour = (120, 120, 130)
_WHITE, _WARNING, _GROUND = (255, 255, 255), (255, 200, 60), (32, 32, 32)
_FONT, _LINE, _GAP, _SWATCH = 13, 20, 7, 16  # in units, of which the picture's long side has about 800
_WEIGHT = 400  # of the font
_NARROWEST = 280
_LONGEST_TEXT = 60


class _Item(NamedTuple):
    text: str
    colour: Colour = _WHITE
    swatch: Literal["ring", "dot", "dashes", "patch"] | None = None


def with_legend(
    picture: np.ndarray, found: Detections, zoom: float, pixel_size: PixelSize | None, shaded: bool
) -> np.ndarray:
    """The picture over a bar that can be read when all of it fits a screen."""
    height, unit, font = len(picture), max(1, round(max(picture.shape) / 800)), cv2.FontFace("sans")
    width, gap, line = max(picture.shape[1], _NARROWEST * unit), _GAP * unit, _LINE * unit

    def length_of(text: str) -> int:
        return cv2.getTextSize((0, 0), text, (0, 0), font, _FONT * unit, _WEIGHT)[2]

    length, label = scale_bar(picture.shape[1] / zoom / 4, pixel_size)
    right = width - gap - round(length * zoom)
    places, x, row = [], gap, 0
    for item in _items(found, shaded):
        wide = length_of(item.text) + _SWATCH * unit * bool(item.swatch)
        if x > gap and x + wide > (width - gap if row else right - 2 * gap - length_of(label)):
            x, row = gap, row + 1
        places.append((item, x, height + line * row + (line + gap) // 2))
        x += wide + 2 * gap
    picture = cv2.copyMakeBorder(
        picture, 0, line * (row + 1) + gap, 0, width - picture.shape[1], cv2.BORDER_CONSTANT, value=_GROUND
    )

    middle = height + (line + gap) // 2
    picture[middle - 2 * unit : middle + 2 * unit, right : width - gap] = _WHITE
    for item, x, y in [*places, (_Item(label), right - gap - length_of(label), middle)]:
        if item.swatch:
            _swatch(picture, item, (x + 5 * unit, y), unit)
        start, colour = x + _SWATCH * unit * bool(item.swatch), _WHITE if item.swatch else item.colour
        cv2.putText(picture, item.text, (start, y + 4 * unit), colour, font, _FONT * unit, _WEIGHT)
    return picture


def _items(found: Detections, shaded: bool) -> list[_Item]:
    items, many = [_Item(found.described(by_class=False))], len(found.class_names) > 1
    for kind, (name, number) in enumerate(found.counts.items() if many else ()):
        text = f"{number:,} {' '.join(name.split())[:_LONGEST_TEXT]}"
        ring = _Item(text, TUPLE_COLOURS[kind % len(TUPLE_COLOURS)], "ring")
        items.append(ring if found.placements else _Item(text, class_colour(kind), "dot"))
    if found.placements:
        items += [_Item("hidden", swatch="dashes")] * bool(found.placements.unseen.any())
    else:
        for size in np.unique(np.minimum(found.clump_sizes, len(TUPLE_COLOURS))).tolist():
            text = "single" if size == 1 else f"clump of {size}" + "+" * (size == len(TUPLE_COLOURS))
            items.append(_Item(text, TUPLE_COLOURS[size - 1], "ring"))
    items += [_Item("not counted", UNSEARCHED, "patch")] * shaded
    return items + [_Item(found.flag.split(":")[0], _WARNING)] * bool(found.flag)


def _swatch(picture: np.ndarray, item: _Item, middle: tuple[int, int], unit: int) -> None:
    x, y = middle
    if item.swatch in ("ring", "dot"):
        radius, stroke = (5, unit) if item.swatch == "ring" else (3, -1)
        cv2.circle(picture, middle, radius * unit, item.colour, stroke, cv2.LINE_AA)
    elif item.swatch == "patch":
        picture[y - 5 * unit : y + 5 * unit, x - 5 * unit : x + 5 * unit] = item.colour
    else:
        for start in (x - 6 * unit, x + unit):
            picture[y : y + unit, start : start + 5 * unit] = item.colour
