"""What the problems over an order of named things share."""

import re
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from genepool.data.table import Table
from genepool.engine.arrays import Floats
from genepool.engine.core.encoding import Encoding
from genepool.engine.core.parts import FieldError
from genepool.engine.encodings.items import MAX_ITEMS, Label
from genepool.engine.encodings.permutation import Permutation
from genepool.problems.fitness import fitting_encoding

LARGEST = 1e100
MAX_JOBS = 2000

Number = Annotated[float, Field(ge=-LARGEST, le=LARGEST)]
Duration = Annotated[float, Field(ge=0, le=LARGEST)]
Labels = Annotated[list[Label], Field(min_length=1, max_length=MAX_ITEMS)]


def order_encoding(
    given: Encoding | None, count: int, labels: Sequence[Any] | None, field: str = "labels"
) -> Encoding:
    """Return the job's permutation, or the problem's own. `field` is where the labels came from."""
    if labels is None:
        return fitting_encoding(given, Permutation(items=count))
    if len(labels) != count:
        raise FieldError(f"Expected {count} labels", field)
    natural = Permutation(items=list(labels))
    try:
        natural.resolve()
    except FieldError as error:
        raise FieldError(error.message, field) from None
    if labels_of(fitting_encoding(given, natural)) != natural.labels:
        message = "The problem names its own items, so leave the encoding out"
        raise FieldError(message, "encoding", "items")
    return natural


def labels_of(encoding: Encoding) -> list[Any]:
    assert isinstance(encoding, Permutation)
    return encoding.labels


def rectangle(rows: list[list[float]], width: int, field: str) -> Floats:
    for index, row in enumerate(rows):
        if len(row) != width:
            raise FieldError(f"Expected {width} numbers, not {len(row)}", field, index)
    return np.array(rows, float)


def square_matrix(rows: list[list[float]], field: str, size: int | None = None) -> Floats:
    if size not in (None, len(rows)):
        raise FieldError(f"Expected {size} rows, not {len(rows)}", field)
    return rectangle(rows, len(rows), field)


def column_within(table: Table, heading: str, low: float, high: float) -> Floats:
    column = table.numbers(heading)
    if len(outside := np.flatnonzero((column < low) | (column > high))):
        place = (
            f"Column {heading!r} has {column[outside[0]]:g} in row {table.row_numbers[outside[0]]}"
        )
        raise FieldError(f"{place}, which is not from {low:g} to {high:g}")
    return column


def find_column(table: Table, usual: Sequence[str]) -> str | None:
    """Return the first of these headings that the table has, in any case and with any unit."""
    bare = {re.split(r"[(\[]", each)[0].strip().casefold(): each for each in table.names[::-1]}
    return next((bare[heading] for heading in usual if heading in bare), None)


def name_column(table: Table, given: str | None, usual: Sequence[str]) -> str | None:
    """Return the heading of the rows' names: as given, a usual one, or the only one of text
    if its cells all differ."""
    if given is not None:
        return table.names[table.index(given)]
    if heading := find_column(table, usual):
        return heading
    textual = [table.names[index] for index in np.flatnonzero(np.isnan(table.values).all(axis=1))]
    if len(textual) == 1 and len({"", *table.texts(textual[0], allow_empty=True)}) > len(table):
        return textual[0]
    return None


def unique_names(table: Table, heading: str | None) -> list[str] | None:
    if heading is None:
        return None
    names, first_rows = table.texts(heading), dict[str, int]()
    for name, row in zip(names, table.row_numbers.tolist(), strict=True):
        if first_rows.setdefault(name, row) != row:
            rows = f"rows {first_rows[name]} and {row} of column {heading!r}"
            raise FieldError(f"Names must differ, and {name[:80]!r} is in {rows}")
    return names
