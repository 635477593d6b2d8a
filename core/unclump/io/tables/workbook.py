"""Writing tables as the sheets of one XLSX file."""

import math
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, count, islice
from typing import BinaryIO

import numpy as np
import xlsxwriter

from unclump.io.tables.writing import Columns

MOST_ROWS = 1_048_575  # under a sheet's header


def write_workbook(file: BinaryIO, tables: Mapping[str, tuple[Sequence[str], Iterable[Columns]]]) -> None:
    """A sheet for each header and its blocks of rows. A table with too many rows goes on in further sheets."""
    with tempfile.TemporaryDirectory() as scratch:
        book = xlsxwriter.Workbook(file, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        bold = book.add_format({"bold": True})
        for title, (header, blocks) in tables.items():
            rows = _rows(header, blocks)
            for part in count(1):
                first = list(islice(rows, 1))
                if part > 1 and not first:
                    break
                sheet = book.add_worksheet(title if part == 1 else f"{title} {part}")
                sheet.freeze_panes(1, 1)
                for column, name in enumerate(header):
                    sheet.set_column(column, column, 32 if name in ("image", "error") else max(9, len(name) + 2))
                    sheet.write_string(0, column, name, bold)
                for line, row in enumerate(chain(first, islice(rows, MOST_ROWS - 1)), 1):
                    for column, cell in enumerate(row):
                        if cell and isinstance(cell, str):  # never a formula, a link or a number
                            sheet.write_string(line, column, cell)
                        elif isinstance(cell, int | float) and math.isfinite(cell):
                            sheet.write_number(line, column, cell)
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from error


def _rows(header: Sequence[str], blocks: Iterable[Columns]) -> Iterator[tuple[str | float | None, ...]]:
    for block in blocks:
        empty = [None] * len(next(iter(block.values())))
        columns = (block.get(name, empty) for name in header)
        yield from zip(*(c.tolist() if isinstance(c, np.ndarray) else c for c in columns), strict=True)
