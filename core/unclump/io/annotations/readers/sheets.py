"""Tables of dots and corners: a user's own, and those of ImageJ, napari, QuPath, CellProfiler and scikit-image."""

import math
import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely

from unclump.data.geometry import CORNER, Rect
from unclump.data.rings import polygon_of
from unclump.data.units import micrometres_in
from unclump.errors import UnclumpError
from unclump.images.readers import is_image
from unclump.io.annotations.marks import Annotations, Mark, StackPosition, Wanted, area_of, ellipse
from unclump.io.tables.reading import Table, number_in, read_tables

# What x and y may be called, the surest first. The axes of an array are found apart from these.
_PATTERNS = (
    *("{}", "location center {}", "areashape center {}", "centroid {}", "{}m"),
    *(
        form
        for word in ("center", "centre", "centroid", "position", "pos", "coordinate", "coord")
        for form in (f"{word} {{}}", f"{{}} {word}")
    ),
    "c{}",
)
_PAIRS = [(p.format("x"), p.format("y")) for p in _PATTERNS] + [("col", "row"), ("column", "row")]
_PIXELS = ("px", "pixel", "pixels", "in px", "in pixels")
_CLASSES = ("class", "classification", "class name", "category", "species", "type", "counter", "kind")
_CLASSES_ABROAD = ("klasse", "classe", "clase", "kategorie", "catégorie", "categoría", "typ", "tipo")
_CLASSES_IF_SHARED = ("label", "group", "name")  # each may instead name the one object
_IMAGES = ("image", "image name", "file", "filename", "file name")
_IMAGEJ = {"area", "mean", "stddev", "min", "max", "xm", "ym", "perim", "intden", "counter", "count", "slice"}
_SUMMARIES = ("Mean", "SD", "Min", "Max")  # the rows that ImageJ's Summarize adds


class _Axes(NamedTuple):
    x: int
    y: int
    unit: str  # as the header gives it
    leading: list[int]  # the columns of an array's earlier axes

    @property
    def factor(self) -> float | None:
        """The micrometres in its unit, if that is a length."""
        return micrometres_in(self.unit.removeprefix("in "))


def read(path: Path, wanted: Wanted) -> Annotations:
    """Where several sheets hold dots, each is for the image that it is named after."""
    tables = read_tables(path, lambda names: _axes(names) is not None, _is_bare)
    if not tables:
        raise UnclumpError(f"{path} has no header row with the columns x, y")
    sheets = [_sheet(table, wanted) for table in tables]
    if len(sheets) == 1:
        return sheets[0]
    if len({(sheet.unit, sheet.shift) for sheet in sheets}) > 1:
        raise UnclumpError(f"the sheets of {path} are in different units")
    marks = [m._replace(image=table.sheet) for table, sheet in zip(tables, sheets, strict=True) for m in sheet.marks]
    return replace(sheets[0], marks=marks, images=dict.fromkeys(table.sheet for table in tables))


def _axes(names: list[str]) -> _Axes | None:
    numbered = [at for at, name in enumerate(names) if re.fullmatch(r"(axis|centroid) \d", name)]
    if len(numbered) > 1:
        *leading, down, across = sorted(numbered, key=names.__getitem__)
        return _Axes(across, down, "", leading)
    for x, y in _PAIRS:
        units = [name[len(x) + 1 :] for name in names if f"{name} ".startswith(f"{x} ")]
        for unit in sorted(units, key=lambda unit: unit not in ("", *_PIXELS)):
            wanted = [f"{axis} {unit}".strip() for axis in (x, y)]
            if wanted[1] in names and (unit in ("", *_PIXELS) or micrometres_in(unit.removeprefix("in "))):
                return _Axes(names.index(wanted[0]), names.index(wanted[1]), unit, [])
    return None


def _is_bare(row: list[str]) -> bool:
    """Two numbers and perhaps a class. Three numbers could be any of several things."""
    kinds = [math.isnan(number_in(cell)) for cell in row if cell.strip()]
    return kinds in ([False, False], [False, False, True]) and all(map(str.strip, row[:2]))


def _sheet(table: Table, wanted: Wanted) -> Annotations:
    axes = _axes(table.names)
    if axes is None:
        names = _classes(table, 2)
        return Annotations(
            table.path, "table", list(map(Mark, shapely.points(table.numbers(0, 1)), names, strict=False))
        )
    for column in (axes.x, axes.y):
        table.column(table.names[column])  # refuses twins
    if _is_imagej(table, axes):
        return _results(table, axes)
    kind, shift = "table", 0.0
    if table.names[axes.x].startswith("centroid x") and {"object type", "parent", "roi"} & set(table.names):
        kind, shift = "QuPath measurements", CORNER
    elif {"class", "name", "color"} <= set(table.names):
        kind, shift = "QuPath points", CORNER
    elif table.names[axes.x].startswith(("location center", "areashape")):
        kind = "CellProfiler"
    elif table.names[axes.x].startswith("axis"):
        kind = "napari"
    points = table.numbers(axes.x, axes.y) * (axes.factor or 1)
    marks = _marks(table, points, _image_names(table), _places(table, axes))
    if "shape type" in table.names or wanted != "dots":
        marks = _areas(table, points, marks)
    return Annotations(table.path, kind, marks, shift, "um" if axes.factor else "px")


def _marks(table: Table, points: np.ndarray, names: list[str | None], places: list[StackPosition]) -> list[Mark]:
    column = table.column(*_CLASSES, *_CLASSES_ABROAD)
    if column is None and (column := table.column(*_CLASSES_IF_SHARED)) is not None:
        cells = table.texts(column)
        if any(map(is_image, cells)) or any(":" in cell for cell in cells) or 2 * len(set(cells)) > len(cells):
            column = None
    return list(map(Mark, shapely.points(points), _classes(table, column), names, places, strict=False))


def _classes(table: Table, column: int | None) -> list[str | None]:
    names = [] if column is None else table.texts(column)
    if not any(names):
        return [None] * len(table.rows)
    if "" in names:
        raise table.error(list(table.rows)[names.index("")], "this dot has no class, but others do")
    return [re.sub(r"^(\d+)[.,]0+$", r"\1", name) for name in names]


def _image_names(table: Table) -> list[str | None]:
    """Spreadsheet users often give a name once, over the rows that follow."""
    profiled = [name for name in table.names if name.startswith("filename ")]
    column = table.column(*_IMAGES, *profiled, "imagenumber")
    names: list[str | None] = []
    for name in [""] * len(table.rows) if column is None else table.texts(column):
        names.append(name or (names[-1] if names else None))
    return names


def _indices(table: Table, column: int | None, first: int = 0) -> list[int | None]:
    numbers = np.full(len(table.rows), np.nan) if column is None else table.numbers(column, gaps=True)[:, 0]
    return [None if math.isnan(number) else round(number) - first for number in numbers.tolist()]


def _places(table: Table, axes: _Axes) -> list[StackPosition]:
    time, plane = (axes.leading * 2)[:2] or (table.column("t"), table.column("z"))
    return list(
        map(StackPosition, *(_indices(table, column) for column in (table.column("frame"), time, plane)), strict=False)
    )


def _is_imagej(table: Table, axes: _Axes) -> bool:
    """Whether a table is ImageJ's Results, which by default number their rows from 1 under no name."""
    own, first = len(_IMAGEJ & set(table.names)), next(iter(table.rows.values()), ["1"])[0].strip()
    numbered = not table.names[0] and first not in ("", "0") and (own or table.header[axes.x].strip() == "X")
    return table.names[axes.x].split()[0] in ("x", "xm") and bool(numbered or own > 2)


def _results(table: Table, axes: _Axes) -> Annotations:
    """ImageJ's Results. It measures areas from the corner and points from the centre, and leaves gaps."""
    label = table.column("label")
    labels = [""] * len(table.rows) if label is None else table.texts(label)
    usable = ~np.isnan(table.numbers(axes.x, axes.y, gaps=True)).any(1)
    lacking, usable = int((~usable).sum()), usable & ~np.isin(labels, _SUMMARIES)
    table = replace(table, rows={line: row for (line, row), use in zip(table.rows.items(), usable, strict=True) if use})
    titles = [label.split(":")[0] for label, use in zip(labels, usable, strict=True) if use]
    if (area := table.column("area")) is None:
        of_areas = bool({"xm", "perim", "major", "feret"} & set(table.names)) and "counter" not in table.names
    else:
        of_areas = any(number_in(cell) > 0 for cell in table.texts(area))
    planes = _indices(table, table.column("slice"), 1)
    times = _indices(table, table.column("frame"), 1) if "frame" in table.names else planes
    points = table.numbers(axes.x, axes.y)
    # Find Maxima and Cell Counter list whole pixels, and measure nothing.
    in_pixels = axes.unit or (area is None and "mean" not in table.names and (points == points.round()).all())
    marks = _marks(
        table,
        points * (axes.factor or 1),
        [title if is_image(title) else None for title in titles],
        [StackPosition(time=time, plane=plane) for time, plane in zip(times, planes, strict=True)],
    )
    return Annotations(
        table.path,
        "ImageJ Results",
        marks,
        CORNER * of_areas,
        "um" if axes.factor else "px" if in_pixels else "imagej",
        ignores_rotation=True,
        first_class="0",
        left_out=f"{lacking} rows with no X or no Y" * bool(lacking),
    )


def _areas(table: Table, points: np.ndarray, marks: list[Mark]) -> list[Mark]:
    """Rectangles from their top left pixels, or polygons from their corners: napari's, named ones, or just one."""
    sides = table.column("width", "width px"), table.column("height", "height px")
    if sides[0] is not None and sides[1] is not None:
        sizes = table.numbers(sides[0], sides[1])
        if (sizes <= 0).any():
            raise UnclumpError(f"{table.path} has a rectangle with no width or no height")
        rings = (Rect(*corners).ring for corners in np.hstack([points, points + sizes]))
        return [mark._replace(shape=area_of(ring)) for mark, ring in zip(marks, rings, strict=True)]
    kind = table.column("shape type")
    column = table.column("area") if kind is None else table.column("index")
    groups: dict[tuple[str | None, str], list[int]] = {}
    for row, name in enumerate([""] * len(marks) if column is None else table.texts(column)):
        groups.setdefault((marks[row].image, name), []).append(row)
    kinds, areas = ["polygon"] * len(marks) if kind is None else table.texts(kind), []
    for (_, name), rows in groups.items():
        corners = points[rows]
        if kinds[rows[0]] == "ellipse":
            areas.append(marks[rows[0]]._replace(shape=ellipse(corners.mean(0), *(corners[[1, 3]] - corners[0]) / 2)))
        elif kinds[rows[0]] not in ("line", "path"):
            if len(rows) < 3:
                raise UnclumpError(
                    f"{table.path}: {f'area {name}' if name else 'its outline'} has fewer than three corners"
                )
            if column is None and not _is_drawn(corners):
                raise UnclumpError(f"{table.path} needs the columns x, y, width and height, or area, x and y")
            areas.append(marks[rows[0]]._replace(shape=area_of(corners)))
    return areas


def _is_drawn(corners: np.ndarray) -> bool:
    """Whether points run around something, as scattered dots do not."""
    line = shapely.LinearRing(corners)
    return bool(line.is_simple or polygon_of(corners).length > 0.95 * line.length < 3 * line.convex_hull.length)
