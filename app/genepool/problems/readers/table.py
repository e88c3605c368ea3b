"""Reads a table from a CSV, TSV or xlsx file."""

from collections import Counter
from collections.abc import Iterator
from itertools import zip_longest

import numpy as np
from pydantic import ConfigDict, Field

from genepool.engine.parts import Settings
from genepool.problems.dataset import UnreadableFileError
from genepool.problems.readers.delimited import Delimiter, read_delimited
from genepool.problems.readers.grid import Grid, Row, check_size
from genepool.problems.readers.layout import Layout, is_comment, is_summary
from genepool.problems.readers.numerals import Decimal, find_decimal, is_number, to_numbers
from genepool.problems.readers.workbook import (
    OLD_OR_LOCKED_SIGNATURE,
    ZIP_SIGNATURE,
    read_workbook,
)
from genepool.problems.table import Table, cell_text, plain_name


class TableOptions(Settings):
    """How to read a table. Each is found from the file unless it is given."""

    model_config = ConfigDict(use_attribute_docstrings=True)  # query parameters need them at import

    sheet: str | None = Field(None, max_length=100)
    """The name of a workbook's sheet. By default, the first visible one with a table."""
    delimiter: Delimiter | None = None
    """What separates the cells of a text file."""
    decimal: Decimal | None = None
    """The decimal mark. The other mark then separates thousands."""
    encoding: str | None = Field(None, pattern=r"^[\w-]{1,40}$")
    """A text file's character encoding, if it is not UTF-8, UTF-16 or Windows-1252."""
    header_row: int | None = Field(None, ge=0, le=2**31)
    """The row with the columns' names, counted from 1, or 0 if there is none."""
    first_row: int | None = Field(None, ge=1, le=2**31)
    """The first row of data."""
    last_row: int | None = Field(None, ge=1, le=2**31)
    """The last row of data."""


def read_table(content: bytes, options: TableOptions) -> Table:
    grid = _read_grid(content, options)
    if not grid.rows:
        raise UnreadableFileError("The file has no cells")
    check_size(rows=len(grid.rows), columns=max(map(len, grid.rows)))
    header, body = _cut(grid, options)
    header = _align(header, body)
    decimal = options.decimal or find_decimal(body)
    if decimal == "comma":
        body.notes.append("Read commas as decimal marks")
    blank = ("",) * len(body.rows)
    found = zip_longest(header, zip_longest(*body.rows, fillvalue=""))
    columns = [(name or "", cells or blank) for name, cells in found]
    titles, cells = zip(*(each for each in columns if each != ("", blank)), strict=True)
    values = np.array([to_numbers(column, decimal) for column in cells])
    if grid.delimiter is None:
        cells = tuple(list(map(cell_text, column)) for column in cells)
    return Table.of(_name(titles, body.notes), values, cells, body.row_numbers, body.notes)


def _read_grid(content: bytes, options: TableOptions) -> Grid:
    if content.startswith(OLD_OR_LOCKED_SIGNATURE):
        raise UnreadableFileError(
            "This is an xls workbook, or has a password. Save it as xlsx without one, or as CSV"
        )
    if content.startswith(ZIP_SIGNATURE):
        return read_workbook(content, options.sheet)
    return read_delimited(content, options.delimiter, options.encoding)


def _cut(grid: Grid, options: TableOptions) -> tuple[list[str], Grid]:
    """Return the header's cells and the rows of data, and note what is left out."""
    layout = Layout(grid)
    header = layout.header() if options.header_row is None else _given_header(grid, options)
    first = layout.first_data(header)
    if options.first_row:
        first = max(
            layout.position_after(options.first_row - 1), 0 if header is None else header + 1
        )
    end = layout.position_after(options.last_row) if options.last_row else layout.end_of_data(first)
    kept = [at for at in range(first, end) if not is_comment(grid.rows[at])]
    if not kept:
        raise UnreadableFileError("The file has no rows of data")
    notes = [*grid.notes, *_describe_cut(grid, header, kept)]
    rows, numbers = [grid.rows[at] for at in kept], [grid.row_numbers[at] for at in kept]
    names = [] if header is None else list(map(cell_text, grid.rows[header]))
    return names, Grid(rows, numbers, grid.delimiter, notes)


def _describe_cut(grid: Grid, header: int | None, kept: list[int]) -> Iterator[str]:
    def listed(positions: list[int]) -> str:
        shown = (f"{grid.row_numbers[at]} ({_beginning(grid.rows[at])!r})" for at in positions[:10])
        return ", ".join(shown) + (f" and {len(positions) - 10} more" if positions[10:] else "")

    if header is None:
        yield "Read no header, so the columns are numbered; header_row= names one"
    elif header or any(map(is_number, grid.rows[header])):
        yield f"Read row {grid.row_numbers[header]} as the header; header_row= names another"
    if left_out := sorted(set(range(len(grid.rows))).difference(kept, [header])):
        yield f"Left out row {listed(left_out)}; see first_row= and last_row="
    if subtotals := [at for at in kept if is_summary(grid.rows[at])]:
        yield f"Read row {listed(subtotals)} as data; remove from the file what is a subtotal"


def _given_header(grid: Grid, options: TableOptions) -> int | None:
    if options.header_row and options.header_row not in grid.row_numbers:
        raise UnreadableFileError(f"header_row: row {options.header_row} is empty")
    return grid.row_numbers.index(options.header_row) if options.header_row else None


def _beginning(row: Row) -> str:
    return " ".join(filter(None, map(cell_text, row[:20])))[:30]


def _align(header: list[str], body: Grid) -> list[str]:
    """Return a name for each cell of a row, or refuse a row whose cells may have shifted."""
    if header[:1] == ["#"] and body.delimiter == " ":
        header = header[1:]
    elif header:
        header[0] = header[0].removeprefix("# ")
    if body.delimiter == " ":
        body.rows = [row[:-1] if row[-1] == "" else row for row in body.rows]
        header = header[:-1] if header[-1:] == [""] else header
    if header and _has_row_labels(header, body.rows):
        body.notes.append("The header is one name short, so the first column is read as row labels")
        header = ["", *header]
    width = len(header or body.rows[0])
    for number, row in zip(body.row_numbers, body.rows, strict=True):
        if any(row[width:]) or (body.delimiter == " " and len(row) < width):
            raise UnreadableFileError(
                f"Row {number} has {len(row)} cells where {width} are expected: "
                f"{_beginning(row)!r}. Put quotes around a cell that contains the delimiter, "
                "or see delimiter=, header_row= and last_row="
            )
    return header


def _has_row_labels(header: list[str], rows: list[Row]) -> bool:
    """R writes a label before each row, and no name above the labels."""
    if any(len(row) != len(header) + 1 for row in rows):
        return False
    last = -2 if header[-1] == "" else -1
    labels = {str(row[0]) for row in rows}
    measured = any(is_number(label) and not label.isdigit() for label in labels)
    return len(labels) == len(rows) and not measured and any(row[last] for row in rows)


def _name(titles: tuple[str, ...], notes: list[str]) -> list[str]:
    """Number every column that shares a name, so that a job cannot take the wrong one unawares."""
    names = [" ".join(title.split()) or f"column_{at}" for at, title in enumerate(titles, 1)]
    while True:
        uses = Counter(map(plain_name, names))
        shared = [at for at, name in enumerate(names) if uses[plain_name(name)] > 1]
        if not shared:
            return names
        notes.append(f"Columns that share a name, as {names[shared[0]]!r}, end in their position")
        for at in shared:
            names[at] += f"_{at + 1}"
