"""The files that cover a whole batch, each written a frame at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from unclump.io.exports.results import Result
from unclump.io.folders import COUNTS
from unclump.io.tables.writing import Columns, write_table
from unclump.pipeline.batch.folder import FOR_ALL, OBJECTS


@dataclass(frozen=True, slots=True)
class Row:
    """One image or frame. One that failed has an error, and no count."""

    image: str
    frame: int | None = None  # in a file of several
    counts: dict[str, int] | None = None
    flag: str = ""  # why the count may be wrong
    error: str = ""

    @property
    def count(self) -> int | None:
        return None if self.counts is None else sum(self.counts.values())


class Tables:
    """Its columns are those that any result has."""

    def __init__(self, rows: Sequence[Row], results: Callable[[], Iterable[Result | None]]) -> None:
        self._rows, self._results = rows, results
        self._layouts: tuple[dict[tuple[str, ...], None], ...] = ({}, {})
        self._classes: tuple[str, ...] = ()
        for result in filter(None, results()):
            self._layouts[0][("time_s",) * (result.seconds is not None) + tuple(result.measured.summary)] = None
            self._layouts[1][tuple(result.measured.objects)] = None
            self._classes = result.measured.found.class_names

    def write(self, folder: Path, exports: Sequence[str]) -> None:
        where = ["image", "folder", *["frame"] * any(row.frame is not None for row in self._rows)]
        counts = [*where, *(_merged(self._layouts[0]) or ["count"]), "error"]
        objects = [*where, "object", "class", "size_of", *_merged(self._layouts[1])]
        names = [*self._classes, *(row.image for row in self._rows)]
        write_table(folder / OBJECTS, objects, self._objects(), names)
        write_table(folder / COUNTS, counts, self._counts(), [*names, *(row.error for row in self._rows)])
        if "xlsx" in exports:
            from unclump.io.tables.workbook import write_workbook

            sheets = {"counts": (counts, self._counts()), "objects": (objects, self._objects())}
            write_workbook(folder / FOR_ALL["xlsx"], sheets)
        if "coco" in exports:
            from unclump.io.annotations.readers import coco

            named = ((_where(row)["image"], result) for row, result in self._pairs() if result)
            coco.write(folder / FOR_ALL["coco"], named, self._classes)

    def _pairs(self) -> Iterator[tuple[Row, Result | None]]:
        return zip(self._rows, self._results(), strict=True)

    def _counts(self) -> Iterator[Columns]:
        for row, result in self._pairs():
            cells = {"time_s": result.seconds, **result.measured.summary} if result else {"error": _text(row.error)}
            yield {name: [cell] for name, cell in (_where(row) | cells).items()}

    def _objects(self) -> Iterator[Columns]:
        for row, result in self._pairs():
            if result:
                found, shared = result.measured.found, _where(row) | {"size_of": result.measured.found.size_of}
                classes = [found.class_names[kind] for kind in found.classes.tolist()]
                own: dict[str, Any] = {"object": np.arange(len(found)) + 1, "class": classes, **result.measured.objects}
                yield own | {name: [cell] * len(found) for name, cell in shared.items()}


def _where(row: Row) -> dict[str, Any]:
    name = _text(row.image)
    return {"image": name, "folder": "/".join(PurePosixPath(name).parts[:-1]), "frame": row.frame}


def _text(name: str) -> str:
    """A file's name need not be Unicode."""
    return name.encode(errors="backslashreplace").decode()


def _merged(layouts: Iterable[tuple[str, ...]]) -> list[str]:
    """All the names, each after those that come before it in some layout."""
    names: list[str] = []
    for layout in layouts:
        at = len(names)
        for name in reversed(layout):
            if name in names:
                at = names.index(name)
            else:
                names.insert(at, name)
    return names
