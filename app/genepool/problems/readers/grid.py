"""A file's cells, before it is known which of them are the table."""

import unicodedata
from dataclasses import dataclass, field

from genepool.problems.dataset import UnreadableFileError
from genepool.problems.table import MAX_CELLS, MAX_COLUMNS, MAX_ROWS

MAX_BYTES = 256_000_000
"""The size of a text file, or of a workbook once unpacked."""
SAMPLE_ROWS = 1000
SAMPLE_CELLS = 50_000
"""How much of a file's start decides its delimiter and its header."""
_ROOM_FOR_TITLES = 1000

Row = list[str | float]
"""Text without surrounding spaces, or a number that a workbook stores as such."""


@dataclass
class Grid:
    rows: list[Row]
    """The rows that are not empty."""
    row_numbers: list[int]
    delimiter: str | None = None
    """None for a workbook."""
    notes: list[str] = field(default_factory=list)


def check_size(*, size: int = 0, rows: int = 0, columns: int = 0, cells: int = 0) -> None:
    for amount, limit, unit in (
        (size, MAX_BYTES, "bytes when unpacked"),
        (rows - _ROOM_FOR_TITLES, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (max(cells, (rows - 1) * columns), MAX_CELLS, "cells"),
    ):
        if amount > limit:
            raise UnreadableFileError(f"The table is past the limit of {limit:,} {unit}")


def sample(rows: list[Row]) -> list[Row]:
    width = max(map(len, rows[:SAMPLE_ROWS]), default=1)
    return rows[: min(SAMPLE_ROWS, 100 + SAMPLE_CELLS // max(width, 1))]


def tidy(text: str) -> str:
    """Make labels that look the same be the same."""
    return unicodedata.normalize("NFC", text).replace("\u00a0", " ")
