"""Reading CSV with any separator, and XLSX."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
lazy import warnings

import numpy as np
lazy import openpyxl

from unclump.errors import UnclumpError
from unclump.files import MAX_TEXT_BYTES, decoding, open_archive, read_text
from unclump.io.tables import FORMULA_STARTS

Grid = Iterator[tuple[int, list[str]]]  # rows, with their line numbers

_SEPARATORS = ";\t|, "
_HEADER_WITHIN = 50  # rows
_MOST_COLUMNS = 2000
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")  # thousands, or three decimals
_SPACED = re.compile(r"(?<=\d)[\s'\u2019](?=\d{3})")  # thousands
_DECIMAL = re.compile(r"([.,])\d+(e[-+]?\d+)?$", re.IGNORECASE)
_TOTALS = re.compile(r"(grand )?(totals?|sum|summe|gesamt|somme|mean|average|median|sd|min|max)\W*", re.IGNORECASE)
_GROUPED_PLAINLY = re.compile(r"[-+]?[1-9]\d{0,2}(?:([.,])\d{3})+(?!\1)[.,]\d+")


@dataclass(frozen=True, eq=False)
class Table:
    """The rows under a header, by line number. Columns go by their numbers."""

    path: Path
    header: list[str]  # as it is written; empty if there is none
    rows: dict[int, list[str]]
    separator: str  # empty for a workbook
    sheet: str = ""

    @cached_property
    def names(self) -> list[str]:
        return list(map(column_name, self.header))

    def column(self, *names: str) -> int | None:
        """The first of these names that the table has."""
        name = next((name for name in names if name in self.names), None)
        if name is not None and self.names.count(name) > 1:
            raise UnclumpError(f"{self.path} has two columns named {name}")
        return None if name is None else self.names.index(name)

    def texts(self, column: int) -> list[str]:
        cells = (row[column].strip() if column < len(row) else "" for row in self.rows.values())
        return [cell[1:] if cell[:1] == "'" and cell[1:].startswith(FORMULA_STARTS) else cell for cell in cells]

    def numbers(self, *columns: int, gaps: bool = False) -> np.ndarray:
        """Some columns, as (rows, columns). With `gaps`, a cell may be empty or NaN."""
        cells = [self.texts(column) for column in columns]
        doubtful = self._doubtful_marks([cell for texts in cells for cell in texts])
        values = np.empty((len(self.rows), len(columns)))
        for at, (column, texts) in enumerate(zip(columns, cells, strict=True)):
            for row, (line, cell) in enumerate(zip(self.rows, texts, strict=True)):
                if (grouped := _GROUPED.fullmatch(cell)) and grouped[1] in doubtful:
                    mark = "comma" if grouped[1] == "," else "point"
                    raise self.error(line, f"{cell} may have a decimal {mark} or a thousands {mark}")
                values[row, at] = value = number_in(cell)
                if math.isnan(value) and not (gaps and cell.casefold() in ("", "nan")):
                    name = self.names[column] if self.header else f"column {column + 1}"
                    raise self.error(line, f"{name} is {repr(cell[:40]) if cell else 'empty'}, not a number")
        return values

    def _doubtful_marks(self, cells: list[str]) -> set[str]:
        """The marks that may part thousands where three digits follow, as in 1.201 among whole numbers."""
        decimal = {found[1] for cell in cells if (found := _DECIMAL.search(cell)) and not _GROUPED.fullmatch(cell)}
        possible = {"," if self.separator in (",", "") else ".", ","}
        if decimal:
            return possible - decimal
        return possible if self.separator == "," or any(map(str.isdecimal, cells)) else set()

    def error(self, line: int, cause: str) -> UnclumpError:
        return UnclumpError(f"{self.path}, {f'sheet {self.sheet}, row' if self.sheet else 'line'} {line}: {cause}")


def column_name(cell: str) -> str:
    """A heading in lower case, with one space for any run of marks between words."""
    return " ".join(re.findall(r"%|[^\W_]+", re.sub(r"(?<=[a-z])(?=[XY]$)", " ", cell.strip()).casefold()))


def number_in(cell: str) -> float:
    """A cell's number, with a point or a comma for its decimal mark. NaN if it is no number."""
    text = _SPACED.sub("", unicodedata.normalize("NFKC", cell).strip().replace("\u2212", "-"))
    if grouped := _GROUPED_PLAINLY.fullmatch(text):
        text = text.replace(grouped[1], "")
    try:
        return number if math.isfinite(number := float(text.replace(",", "."))) and "_" not in text else math.nan
    except ValueError:
        return math.nan


def read_tables(path: Path, is_header: Callable[[list[str]], bool], bare: Callable[[list[str]], bool]) -> list[Table]:
    """Each sheet's table, under any title. It has a row whose names `is_header`, or starts at a row that is `bare`.

    A file with nothing in it gives one table with no rows, and a file with no such table gives none.
    """
    with decoding(path, "a table"):
        sheets = _sheets(path) if path.suffix.lower() in (".xlsx", ".xlsm") else [("", _splits(path))]
        found = [_table_in(path, sheet, grids, is_header, bare) for sheet, grids in sheets]
        tables = [table for table in found if table]
    return [table for table in tables if table.header or table.rows] or (tables[:1] if all(found) else [])


def _table_in(
    path: Path,
    sheet: str,
    grids: Mapping[str, Callable[[], Grid]],
    is_header: Callable[[list[str]], bool],
    bare: Callable[[list[str]], bool],
) -> Table | None:
    def filled(separator: str) -> Grid:
        return ((line, row) for line, row in grids[separator]() if "".join(row).strip(f"{_SEPARATORS}\xa0\x1a"))

    tops = {separator: list(islice(filled(separator), _HEADER_WITHIN)) for separator in grids}
    for separator, top in tops.items():
        for number, (_, header) in enumerate(top, 1):
            if is_header(list(map(column_name, header))):
                rows = {line: row for line, row in islice(filled(separator), number, None) if row != header}
                return _checked(Table(path, header, rows, separator, sheet), len(header))
    for separator, top in tops.items():
        first = next((at for at, (_, row) in enumerate(top) if bare(row)), None)
        if first is not None and all(_is_title(row) for _, row in top[:first]):
            rows = dict(islice(filled(separator), first, None))
            return _checked(Table(path, [], rows, separator, sheet), len(top[first][1]))
    return None if any(tops.values()) else Table(path, [], {}, "", sheet)


def _is_title(row: list[str]) -> bool:
    """A row of several cells would be a header of columns that are not known, and a number half a dot."""
    first, *others = filter(None, row)
    return not others and math.isnan(number_in(first))


def _splits(path: Path) -> dict[str, Callable[[], Grid]]:
    """A text file's rows, by each separator that it might have."""
    with path.open("rb") as file:
        if file.read(4) in (b"\xd0\xcf\x11\xe0", b"PK\3\4"):
            raise UnclumpError(f"{path} is a kind of workbook that is not read; save it as XLSX or CSV")
    text = read_text(path)

    def split(separator: str) -> Grid:
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
        return ((reader.line_num, row) for row in reader if row)

    return {separator: partial(split, separator) for separator in _SEPARATORS}


def _sheets(path: Path) -> list[tuple[str, dict[str, Callable[[], Grid]]]]:
    open_archive(path).close()
    sheets: dict[str, list[tuple[int, list[str]]]] = {}
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
            sheet.reset_dimensions()  # some programs state them wrongly
            rows, size = sheets.setdefault(sheet.title, []), 0
            for line, row in enumerate(sheet.iter_rows(values_only=True), 1):
                rows.append((line, ["" if cell is None else str(cell) for cell in row[:_MOST_COLUMNS]]))
                if (size := size + 8 * (len(row) + 1)) > MAX_TEXT_BYTES:
                    raise UnclumpError(f"{path} is over the limit of {MAX_TEXT_BYTES // 8:,} cells in a sheet")
    return [(title, {"": rows.__iter__}) for title, rows in sheets.items()]


def _checked(table: Table, columns: int) -> Table:
    """A table without its rows of totals. More values than columns mean that a decimal comma parted two."""
    labels = [next(cell.strip() for cell in row if cell.strip()) for row in table.rows.values()]
    while labels and _TOTALS.fullmatch(label := labels.pop()) and label not in labels:
        table.rows.popitem()
    for line, row in table.rows.items():
        if table.separator and "".join(row[columns:]).strip():
            raise table.error(line, f"{len(row)} values under {columns} column names")
    return table
