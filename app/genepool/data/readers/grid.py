"""A file's cells, before it is known which of them are the table."""

import unicodedata
from array import array
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import chain, islice

import orjson

from genepool.data.compression import compress, decompress
from genepool.data.dataset import UnreadableFileError
from genepool.data.table import MAX_CELLS, MAX_COLUMNS, MAX_ROWS

MAX_BYTES = 256_000_000
"""The size of a text file, or of a workbook once unpacked."""
SAMPLE_ROWS = 1000
SAMPLE_CELLS = 50_000
"""How much of a file's start decides its delimiter and its header."""
_ROOM_FOR_TITLES = 1000
_BLOCK_CELLS = 50_000
_BLOCK_ROWS = 200

Row = list[str | float]
"""Text without surrounding spaces, or a number that a workbook stores as such."""
NumberedRow = tuple[int, Row]


class Grid:
    """The rows that are not empty.

    They are kept as compressed JSON, since a string for each cell would take 30 times the memory.
    """

    def __init__(self, rows: Iterable[NumberedRow], delimiter: str | None = None) -> None:
        """A workbook has no delimiter."""
        self.delimiter = delimiter
        self.row_numbers = array("i")
        self.notes: list[str] = []
        self._blocks: list[bytes] = []
        self._starts: list[int] = []
        self._unpack = lru_cache(maxsize=2)(_unpack)
        width = 0
        for numbers, block in in_blocks(rows):
            self._starts.append(len(self))
            self.row_numbers.extend(numbers)
            width = max(width, *map(len, block))
            check_size(rows=len(self), columns=width)
            self._blocks.append(compress(orjson.dumps(block)))

    def __len__(self) -> int:
        return len(self.row_numbers)

    def __iter__(self) -> Iterator[Row]:
        return chain.from_iterable(map(_unpack, self._blocks))

    def __getitem__(self, at: int) -> Row:
        block = bisect_right(self._starts, at) - 1
        return self._unpack(self._blocks[block])[at - self._starts[block]]

    @cached_property
    def sample(self) -> list[Row]:
        """The first rows, of which a wide table gives fewer."""
        rows: list[Row] = []
        width = 1
        for row in islice(self, SAMPLE_ROWS):
            width = max(width, len(row))
            if len(rows) >= 100 + SAMPLE_CELLS // width:
                break
            rows.append(row)
        return rows


def _unpack(block: bytes) -> list[Row]:
    return orjson.loads(decompress(block))


def in_blocks(rows: Iterable[NumberedRow]) -> Iterator[tuple[list[int], list[Row]]]:
    """Gather rows, so few at a time that they are gone before the garbage collector looks."""
    numbers, block, cells = [], [], 0
    for number, row in rows:
        numbers.append(number)
        block.append(row)
        cells += len(row)
        if cells >= _BLOCK_CELLS or len(block) == _BLOCK_ROWS:
            yield numbers, block
            numbers, block, cells = [], [], 0
    if block:
        yield numbers, block


def check_size(*, size: int = 0, rows: int = 0, columns: int = 0, cells: int = 0) -> None:
    for amount, limit, unit in (
        (size, MAX_BYTES, "bytes when unpacked"),
        (rows - _ROOM_FOR_TITLES, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (max(cells, (rows - 1) * columns), MAX_CELLS, "cells"),
    ):
        if amount > limit:
            raise UnreadableFileError(f"The table is past the limit of {limit:,} {unit}")


def tidy(text: str) -> str:
    """Make labels that look the same be the same."""
    return unicodedata.normalize("NFC", text).replace("\u00a0", " ")
