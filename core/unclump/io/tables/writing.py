"""Writing CSV, and text for pasting into a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import BinaryIO

import msgspec
import numpy as np

from unclump.io.tables import FORMULA_STARTS

Columns = Mapping[str, np.ndarray | Sequence[object]]  # of equal length; NaN and None are empty cells


def write_csv(file: BinaryIO, header: Sequence[str], blocks: Iterable[Columns], texts: Iterable[str] = ()) -> None:
    """Write UTF-8 CSV from blocks of rows. Text that a spreadsheet would run as a formula gets a leading apostrophe.

    Excel needs a byte-order mark to show anything but ASCII, so there is one if the header or `texts` call for it.
    """
    file.write(b"" if all(text.isascii() for text in (*header, *texts)) else "\ufeff".encode())
    file.write(f"{','.join(map(_quoted, header))}\n".encode(errors="replace"))
    for block in blocks:
        empty = [""] * len(next(iter(block.values())))
        rows = zip(*(_cells(block[name]) if name in block and empty else empty for name in header), strict=True)
        file.write("".join([f"{row}\n" for row in map(",".join, rows)]).encode(errors="replace"))


def for_pasting(columns: Columns) -> str:
    """A table as text for the clipboard, with a header and tabs between the cells."""
    cells = [_cells(column, "\t") for column in columns.values()]
    return "".join("\t".join(row) + "\n" for row in (_cells(list(columns), "\t"), *zip(*cells, strict=True)))


def _cells(column: np.ndarray | Sequence[object], separator: str = ",") -> list[str]:
    if isinstance(column, np.ndarray) and column.dtype.kind in "iuf":  # JSON spells numbers ten times as fast
        return msgspec.json.encode(column.tolist()).decode()[1:-1].replace("null", "").split(",")
    return [_quoted(cell, separator) if isinstance(cell, str) else "" if cell is None else str(cell) for cell in column]


@lru_cache(1024)
def _quoted(cell: str, separator: str = ",") -> str:
    line = io.StringIO()
    csv.writer(line, delimiter=separator).writerow([f"'{cell}" if cell.startswith(FORMULA_STARTS) else cell, ""])
    return line.getvalue().removesuffix(f"{separator}\r\n")
