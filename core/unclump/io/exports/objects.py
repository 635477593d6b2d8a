"""The CSV table with a row for each object."""

from typing import BinaryIO

from unclump.io.exports.results import Results
from unclump.io.tables.writing import write_csv


def write(file: BinaryIO, results: Results) -> None:
    write_csv(file, *results.objects_table())
