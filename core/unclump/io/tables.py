"""CSV tables, as spreadsheets save them."""

from __future__ import annotations

import csv
import io
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from unclump.errors import UnclumpError
from unclump.io.files import read_text, reading, write_file

_SEPARATORS = ",;\t| "
_HEADER_WITHIN = 50  # lines
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


@dataclass(frozen=True)
class Table:
    """The rows under a header, by line number."""

    path: Path
    header: list[str]
    rows: dict[int, list[str]]
    separator: str

    def column(self, *names: str) -> str | None:
        """The first of these names that the table has."""
        return next((name for name in names if name in self.header), None)

    def texts(self, name: str) -> dict[int, str]:
        if self.header.count(name) > 1:
            raise UnclumpError(f"{self.path} has two columns named {name}")
        at = self.header.index(name)
        cells = {line: row[at].strip() if at < len(row) else "" for line, row in self.rows.items()}
        return {
            line: cell[1:] if cell[:1] == "'" and cell[1:].startswith(_FORMULA_STARTS) else cell
            for line, cell in cells.items()
        }

    def numbers(self, *names: str) -> np.ndarray:
        """Some columns, as (rows, columns). A comma is a decimal point."""
        return np.array(
            [[self._number(line, name, cell) for line, cell in self.texts(name).items()] for name in names]
        ).T

    def _number(self, line: int, name: str, cell: str) -> float:
        if self.separator == "," and re.fullmatch(r"[1-9]\d{0,2},\d{3}", cell):
            raise UnclumpError(f"{self.path}, line {line}: {cell} may have a decimal comma or a thousands comma")
        try:
            if math.isfinite(number := float(cell.replace(",", "."))):
                return number
        except ValueError:
            pass
        raise UnclumpError(f"{self.path}, line {line}: {name} is {repr(cell[:40]) if cell else 'empty'}, not a number")


def read_table(path: Path, needed: Sequence[str]) -> Table:
    """The table whose header has the `needed` names, in any case, under any title and with any separator."""
    with reading(path, "a CSV table"):
        lines = read_text(path).splitlines()
        if not any(line.strip(_SEPARATORS) for line in lines):
            return Table(path, list(needed), {}, ",")
        for number, line in enumerate(lines[:_HEADER_WITHIN], 1):
            for separator in _SEPARATORS:
                header = [
                    _column_name(cell)
                    for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
                ]
                if set(needed) <= set(header):
                    reader = csv.reader(lines[number:], delimiter=separator, skipinitialspace=True)
                    rows = {at: row for at, row in enumerate(reader, number + 1) if "".join(row).strip()}
                    return _checked(Table(path, header, rows, separator))
    raise UnclumpError(f"{path} has no header row with the columns {', '.join(needed)}")


def _column_name(cell: str) -> str:
    return re.sub(r"[\s_]*[(\[]?(px|pixels?)[)\]]?$", "", cell.strip("# \ufeff\xa0\t").casefold())


def _checked(table: Table) -> Table:
    for line, row in table.rows.items():
        if "".join(row[len(table.header) :]).strip():
            raise UnclumpError(f"{table.path}, line {line}: {len(row)} values under {len(table.header)} column names")
    return table


def write_table(path: Path, header: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    """Write UTF-8 CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    text = io.StringIO()
    lines = [header, *([row.get(name, "") for name in header] for row in rows)]
    csv.writer(text, lineterminator="\n").writerows(
        [f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell for cell in line]
        for line in lines
    )
    write_file(path, text.getvalue().encode(errors="replace"))
