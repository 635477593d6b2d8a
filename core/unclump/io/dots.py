"""Files of dots, and of the areas that are fully dotted."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from unclump.dots import Dots
from unclump.errors import UnclumpError
from unclump.geometry import Rect
from unclump.io.tables import read_table, write_table


def read_dots(path: str | Path) -> Dots:
    """A table with the columns x and y, and perhaps class. One with no rows stands for an empty image."""
    table = read_table(Path(path), ("x", "y"))
    names = table.texts("class") if "class" in table.header else {}
    if not any(names.values()):
        return Dots(table.numbers("x", "y"))
    for line, name in names.items():
        if not name:
            raise UnclumpError(f"{path}, line {line}: this dot has no class, but others do")
    return Dots(table.numbers("x", "y"), list(names.values()))


def write_dots(path: str | Path, dots: Dots) -> None:
    rows = (
        {"x": x, "y": y, "class": name} for (x, y), name in zip(dots.points.round(2).tolist(), dots.names, strict=True)
    )
    write_table(Path(path), ("x", "y") if dots.classes is None else ("x", "y", "class"), rows)


def read_areas(path: str | Path) -> list[np.ndarray]:
    """Rectangles (x, y, width, height; x and y are the top left pixel) or the corners of polygons (area, x, y)."""
    table = read_table(Path(path), ("x", "y"))
    if {"width", "height"} <= set(table.header):
        boxes = table.numbers("x", "y", "width", "height")
        if (boxes[:, 2:] <= 0).any():
            raise UnclumpError(f"{path} has a rectangle with no width or no height")
        return [Rect(x, y, x + width, y + height).ring for x, y, width, height in boxes]
    if not table.rows:
        return []
    if "area" not in table.header:
        raise UnclumpError(f"{path} needs the columns x, y, width and height, or area, x and y")
    polygons: dict[str, list[np.ndarray]] = {}
    for name, corner in zip(table.texts("area").values(), table.numbers("x", "y"), strict=True):
        polygons.setdefault(name, []).append(corner)
    for name, corners in polygons.items():
        if len(corners) < 3:
            raise UnclumpError(f"{path}: area {name} has fewer than three corners")
    return [np.array(corners) for corners in polygons.values()]


def write_areas(path: str | Path, areas: Sequence[np.ndarray]) -> None:
    rows = ({"area": n, "x": x, "y": y} for n, area in enumerate(areas, 1) for x, y in area.round(2).tolist())
    write_table(Path(path), ("area", "x", "y"), rows)


def tables_for(names: Iterable[str], folder: str | Path, suffix: str = ".csv") -> dict[str, Path | None]:
    """The table in `folder` for each image name: SUBFOLDER/NAME.csv, SUBFOLDER/STEM.csv or STEM.csv, in any case."""
    folder = Path(folder)
    if not folder.is_dir():
        raise UnclumpError(f"{folder} is not a folder")
    files = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.suffix.lower() == suffix}
    files = {name.casefold(): path for name, path in files.items()} | files
    tables: dict[str, Path | None] = {}
    claimed: dict[Path, str] = {}
    for name in names:
        options = [stem + suffix for stem in (name, Path(name).with_suffix("").as_posix(), Path(name).stem)]
        table = tables[name] = next((files[key] for o in options for key in (o, o.casefold()) if key in files), None)
        if table and claimed.setdefault(table, name) != name:
            raise UnclumpError(
                f"{table} could be for {claimed[table]} or for {name}; name it {name}{suffix} or the like"
            )
    return tables
