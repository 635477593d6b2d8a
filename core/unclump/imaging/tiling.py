"""Cutting an image into tiles, so that none of any size has to fit in memory."""

from collections.abc import Iterable
from typing import NamedTuple

from unclump.data.geometry import Rect

_STRIP_VALUES = 16_000_000  # how much of a large image is in memory at once
_FILE_TILE = 512  # rows; strips that end where a TIFF's tiles do decode none of them twice


class Tile(NamedTuple):
    core: Rect  # the pixels that it answers for
    seen: Rect  # the core with its halo

    @property
    def inner(self) -> Rect:
        """The core, counted from the corner of what is seen."""
        return self.core.seen_from(self.seen)


def grid(frame: Rect, width: int, height: int | None = None) -> list[Rect]:
    """Rectangles that cover the frame, row by row; the last ones are cut to fit. By default they are square."""
    height = height or width
    return [
        Rect(left, top, left + width, top + height).within(frame)
        for top in range(frame.top, frame.bottom, height)
        for left in range(frame.left, frame.right, width)
    ]


def even_grid(frame: Rect, side: int, slack: int, unit: int = 1) -> list[Rect]:
    """The fewest equal rectangles, in whole units, that would be `side` wide if the frame were `slack` smaller."""

    def step(length: int) -> int:
        count = max(1, -(-(length - slack) // side))
        return max(1, -(-length // (count * unit))) * unit

    return grid(frame, step(frame.width), step(frame.height))


def strips(frame: Rect, channels: int) -> list[Rect]:
    """Bands that cover the frame, each small enough to be held in memory."""
    rows = max(1, _STRIP_VALUES // (frame.width * channels))
    if 4 * rows >= _FILE_TILE:
        rows = max(1, rows // _FILE_TILE) * _FILE_TILE
    return grid(frame, frame.width, rows)


def with_halo(cores: Iterable[Rect], halo: int, frame: Rect) -> list[Tile]:
    """Tiles that see `halo` pixels past their cores, as far as the frame goes."""
    return [Tile(core, core.grown(halo).within(frame)) for core in cores]
