"""Reads a table from a CSV or TSV file."""

import csv
import io

import numpy as np
from pydantic import Field

from genepool.engine.parts import Settings
from genepool.problems.dataset import UnreadableFileError
from genepool.problems.table import Table


class TableOptions(Settings):
    """How to read a table, where the file itself does not make that clear."""

    encoding: str | None = Field(None, max_length=40)
    """The character encoding of a text file."""


def read_table(content: bytes, options: TableOptions) -> Table:
    text = content.decode(options.encoding or "utf-8-sig")
    delimiter = "\t" if "\t" in text else ","
    names, *rows = filter(None, csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))
    if rows and len(rows[0]) == len(names) + 1:
        names = ["column_1", *names]
    if not rows or any(len(row) != len(names) for row in rows):
        raise UnreadableFileError("Expected a header, and rows of the same length")
    cells = list(zip(*rows, strict=True))
    values = np.array([[_number(cell) for cell in column] for column in cells])
    values[np.isinf(values)] = np.nan
    return Table.of(names, values, cells, range(2, len(rows) + 2), [])


def _number(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return np.nan
