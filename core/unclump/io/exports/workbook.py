"""Both tables as the sheets of one XLSX file."""

from typing import BinaryIO

from unclump.io.exports.results import Results
from unclump.io.tables.workbook import write_workbook


def write(file: BinaryIO, results: Results) -> None:
    write_workbook(file, {"counts": results.counts_table()[:2], "objects": results.objects_table()[:2]})
