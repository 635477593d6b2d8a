"""What every export is written from. It holds all that one needs of an image, so that none is read again."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any, NamedTuple

import numpy as np

from unclump.data.orientation import Orientation
from unclump.data.units import PixelSize
from unclump.errors import UnclumpError
from unclump.images.image import Image
from unclump.io.tables.writing import Columns
from unclump.measuring.measurements import Measurements


@dataclass(frozen=True, slots=True)
class Row:
    """One image or frame of a batch.

    Attributes
    ----------
    image : str
        Its path from the inputs' common folder.
    frame : int or None
        From 0, in a file of several.
    counts : dict of str to int, or None
        The number of objects of each class. None if it failed.
    count : int or None
        Their sum.
    flag : str
        Why the count may be wrong, or empty.
    error : str
        Why there is no count, or empty.
    kept : bool
        Its file has gone, and this is the row of an earlier run.
    """

    image: str
    frame: int | None = None
    counts: dict[str, int] | None = None
    flag: str = ""
    error: str = ""
    kept: bool = False
    failure: UnclumpError | None = field(default=None, compare=False, repr=False)  # the error, with its type

    @property
    def count(self) -> int | None:
        return None if self.counts is None else sum(self.counts.values())

    @property
    def image_text(self) -> str:
        """The image's name as a table can hold it. A file's name need not be Unicode."""
        return _text(self.image)


@dataclass(frozen=True, eq=False)
class FrameResult:
    measured: Measurements
    size: tuple[int, int]
    pixel_size_um: PixelSize | None
    orientation: Orientation
    frame: int = 0
    frames: int = 1  # of its file
    seconds: float | None = None

    @classmethod
    def of(cls, image: Image, measured: Measurements) -> FrameResult:
        measured = replace(measured, found=replace(measured.found, searched=None))  # large, and no export needs it
        result = cls(measured, (image.width, image.height), image.pixel_size_um, Orientation())
        if not (source := image.source):
            return result
        time, frames = source.planes_of(image.reading, image.frame)[0], source.frames(image.reading)
        seconds = round(source.seconds[time], 6) if source.seconds else None
        return replace(result, orientation=source.orientation, frame=image.frame, frames=frames, seconds=seconds)

    def row(self, name: str) -> Row:
        found = self.measured.found
        return Row(name, self.frame if self.frames > 1 else None, found.counts, found.flag)

    def rings(self, shift: float, as_stored: bool = False) -> list[list[np.ndarray]]:
        """Each object's outer ring and holes, for a program whose coordinates are ours less `shift`."""
        outlines = self.measured.found.outlines
        vertices = self.orientation.stored(outlines.vertices, self.size) if as_stored else outlines.vertices
        moved = replace(outlines, vertices=(vertices - shift).round(2))
        return [moved.rings(index) for index in range(len(moved))]


class ResultTable(NamedTuple):
    header: list[str]
    blocks: Iterable[Columns]  # of rows; a block need not have every column
    texts: list[str]  # all the user's own words in it


@dataclass(frozen=True, eq=False)
class Results:
    """The frames of one image, or of a whole batch. Each is loaded at every pass, so any number fit in memory."""

    rows: Sequence[Row]
    load: Callable[[Row], FrameResult]

    def __iter__(self) -> Iterator[FrameResult]:
        """The results of the frames that were counted."""
        return (result for _, result in self.with_rows())

    def with_rows(self) -> Iterator[tuple[Row, FrameResult]]:
        return ((row, self.load(row)) for row in self.rows if not row.error)

    @property
    def class_names(self) -> list[str]:
        return next((list(row.counts) for row in self.rows if row.counts), [])

    def counts_table(self) -> ResultTable:
        """A row for each image or frame, those that failed too."""

        def block(row: Row) -> Columns:
            result = None if row.error else self.load(row)
            cells = {"time_s": result.seconds, **result.measured.summary} if result else {"error": _text(row.error)}
            return {name: [cell] for name, cell in (_origin(row) | cells).items()}

        header = [*self._origin_columns, *(self._layouts[0] or ["count"]), "error"]
        return ResultTable(header, map(block, self.rows), [*self._names, *(row.error for row in self.rows)])

    def objects_table(self) -> ResultTable:
        """A row for each object."""
        blocks = (
            result.measured.table() | {name: [cell] * len(result.measured.found) for name, cell in _origin(row).items()}
            for row, result in self.with_rows()
        )
        return ResultTable(
            [*self._origin_columns, "object", "class", "size_of", *self._layouts[1]], blocks, self._names
        )

    @property
    def _names(self) -> list[str]:
        return [*self.class_names, *(row.image for row in self.rows)]

    @property
    def _origin_columns(self) -> list[str]:
        return ["image", "folder", *["frame"] * any(row.frame is not None for row in self.rows)]

    @cached_property
    def _layouts(self) -> tuple[list[str], list[str]]:
        """The columns that any frame has, in the table of counts and in that of objects."""
        counts, objects = dict[tuple[str, ...], None](), dict[tuple[str, ...], None]()
        for result in self:
            counts[("time_s",) * (result.seconds is not None) + tuple(result.measured.summary)] = None
            objects[tuple(result.measured.objects)] = None
        return _merged(counts), _merged(objects)


def _origin(row: Row) -> dict[str, Any]:
    name = row.image_text
    return {"image": name, "folder": "/".join(PurePosixPath(name).parts[:-1]), "frame": row.frame}


def _text(name: str) -> str:
    return name.encode(errors="backslashreplace").decode()


def _merged(layouts: Iterable[tuple[str, ...]]) -> list[str]:
    """The columns of all layouts, each after those that come before it in some layout."""
    names: list[str] = []
    for layout in layouts:
        at = len(names)
        for name in reversed(layout):
            if name in names:
                at = names.index(name)
            else:
                names.insert(at, name)
    return names
