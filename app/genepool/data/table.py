"""Tables of named columns, uploaded or written into a job."""

import math
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any, Self

import numpy as np
import orjson
from pydantic import Field

from genepool.data.compression import compress, decompress
from genepool.data.dataset import Dataset, Datasets, find_dataset
from genepool.engine.arrays import Floats, Genes, Indices
from genepool.engine.core.parts import FieldError, Settings
from genepool.spelling import suggest

MAX_ROWS = 1_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 10_000_000
PREVIEW_ROWS = 5

Cell = float | str | None


@dataclass(eq=False)
class Table(Dataset):
    """Its errors have an empty path: call it `within` the field that names the column."""

    names: list[str]
    values: Floats
    """A row for each column, with NaN where a cell is not a number. It has single precision
    where that is exact, so compute with `numbers`."""
    written: list[Genes]
    """Each column's cells as written: a compressed JSON list, parsed only on demand."""
    row_numbers: Indices
    """Where each row is in the file, from 1."""
    notes: list[str]
    """What the reader assumed or left out."""

    @classmethod
    def of(
        cls,
        names: list[str],
        values: Floats,
        written: Iterable[bytes | bytearray],
        row_numbers: Sequence[int],
    ) -> Self:
        arrays = [np.frombuffer(column, np.uint8) for column in written]
        return cls(names, values, arrays, np.array(row_numbers, np.int64), [])

    def __len__(self) -> int:
        return len(self.row_numbers)

    def index(self, name: str) -> int:
        """Find a column by its name, or else by the one heading that differs only in case."""
        if self.has(name):
            return self._positions[plain_name(name)]
        alike = self.alike(name)
        if not alike:
            raise FieldError(f"There is no column {name[:80]!r}. {suggest(name, self.names)}")
        if len(alike) > 1:
            raise FieldError(f"{name[:80]!r} could be {alike[0]!r} or {alike[1]!r}. Write which")
        if (note := f"Took the column {alike[0]!r} for {name!r}") not in self.notes:
            self.notes.append(note)
        return self.index(alike[0])

    def has(self, name: str) -> bool:
        return plain_name(name) in self._positions

    def alike(self, name: str) -> list[str]:
        """Return the headings that are this name in any case."""
        return self._by_folded_name.get(plain_name(name).casefold(), [])

    def text_columns(self) -> list[str]:
        """Return the headings of the columns that hold no number."""
        return [self.names[at] for at in np.flatnonzero(np.isnan(self.values).all(axis=1))]

    def for_job(self) -> Self:
        """Return a copy, to whose `notes` a problem adds what it assumes."""
        return replace(self, notes=list(self.notes))

    def take(self, rows: Indices) -> Self:
        """Return a table of these rows, which shares its `notes` with this one."""
        columns = map(self._cells, self.names)
        written = (compress(orjson.dumps([cells[row] for row in rows])) for cells in columns)
        taken = self.of(self.names, self.values[:, rows], written, self.row_numbers[rows].tolist())
        return replace(taken, notes=self.notes)

    def numbers(self, name: str) -> Floats:
        """Return a column whose every cell is a finite number."""
        column = self.values[self.index(name)].astype(float)
        if len(faulty := np.flatnonzero(np.isnan(column))):
            raise self._refuse(name, faulty.tolist(), "a number")
        return column

    def matrix(self, names: Sequence[str]) -> Floats:
        """Return numeric columns side by side, with a row for each row of the table."""
        return np.column_stack([self.numbers(name) for name in names])

    def texts(self, name: str, *, allow_empty: bool = False) -> list[str]:
        """Return a column as it was written, so that the label 007 keeps its zeros."""
        cells = list(map(cell_text, self._cells(name)))
        if not allow_empty and "" in cells:
            raise self._refuse(name, [row for row, cell in enumerate(cells) if not cell], "a value")
        return cells

    def summary(self) -> dict[str, Any]:
        columns, previews = [], []
        for name, values in zip(self.names, self.values, strict=True):
            cells = self._cells(name)
            numbers, empty = int(np.isfinite(values).sum()), cells.count("")
            texts = len(self) - numbers - empty
            columns.append({"name": name, "numbers": numbers, "texts": texts, "empty": empty})
            first = zip(values[:PREVIEW_ROWS].tolist(), map(cell_text, cells), strict=False)
            previews.append([cell[:200] or None if math.isnan(x) else x for x, cell in first])
        preview = [list(row) for row in zip(*previews, strict=True)]
        return {"rows": len(self), "columns": columns, "preview": preview, "notes": self.notes}

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {plain_name(name): position for position, name in enumerate(self.names)}

    @cached_property
    def _by_folded_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for name in self.names:
            found.setdefault(plain_name(name).casefold(), []).append(name)
        return found

    def _cells(self, name: str) -> list[Cell]:
        return orjson.loads(decompress(self.written[self.index(name)].data))

    def _refuse(self, name: str, rows: list[int], expected: str) -> FieldError:
        cell = cell_text(self._cells(name)[rows[0]])
        found = f"has {cell[:40]!r}" if cell else "is empty"
        others = f" ({len(rows)} such cells in all)" if len(rows) > 1 else ""
        place = f"Column {name!r} {found} in row {self.row_numbers[rows[0]]}"
        return FieldError(f"{place}, where {expected} is needed{others}")


def plain_name(name: str) -> str:
    """Return the form in which names are compared, so that those that look alike are alike."""
    return " ".join(unicodedata.normalize("NFKC", name).split())


def listed(things: Sequence[object], most: int = 10) -> str:
    """Return the first few columns or rows, for a message."""
    more = f" and {len(things) - most} more" if len(things) > most else ""
    return ", ".join(map(repr, things[:most])) + more


def cell_text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return "" if cell is None else str(cell).strip()


class TableInput(Settings):
    """The fields of a problem that takes a table: `class Mine(TableInput, Problem)`."""

    dataset: str | None = None
    """The id of an uploaded file."""
    columns: dict[str, Annotated[list[Cell], Field(min_length=1, max_length=MAX_ROWS)]] | None = (
        Field(None, min_length=1, max_length=MAX_COLUMNS)
    )
    """A table written out, in place of `dataset`: each column's name and its cells."""

    def table(self, datasets: Datasets) -> Table:
        if self.dataset is not None and self.columns is None:
            return find_dataset(datasets, self.dataset, Table).for_job()
        if self.columns is not None and self.dataset is None:
            return inline_table(self.columns)
        raise FieldError("Give exactly one of dataset and columns")


def inline_table(columns: dict[str, list[Cell]]) -> Table:
    rows = len(next(iter(columns.values())))
    seen = set()
    for name, column in columns.items():
        if len(column) != rows:
            message = f"This has {len(column)} cells, and the first column has {rows}"
            raise FieldError(message, "columns", name)
        if plain_name(name) in seen:
            raise FieldError("Another column has the same name", "columns", name)
        seen.add(plain_name(name))
    numbers = [[None if isinstance(x, str) else x for x in each] for each in columns.values()]
    written = (compress(orjson.dumps(cells)) for cells in columns.values())
    return Table.of(list(columns), np.array(numbers, float), written, range(1, rows + 1))
