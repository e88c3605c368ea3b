"""The rows of data in a grid, and the names above them."""

from collections.abc import Iterator
from itertools import islice

from genepool.data.dataset import UnreadableFileError
from genepool.data.readers.grid import Grid, NumberedRow, Row
from genepool.data.readers.layout import has_split_number, is_comment
from genepool.data.readers.numerals import is_number
from genepool.data.table import cell_text


class Body:
    """Gives its rows, as often as asked, each with a cell for each of the `titles`."""

    def __init__(self, grid: Grid, header: int | None, first: int, end: int) -> None:
        self._grid, self._first, self._end = grid, first, end
        self.left_out: set[int] = set()
        """The numbers of rows to pass over."""
        _, first_row = next(self._as_written(), (0, []))
        if not first_row:
            raise UnreadableFileError("The file has no rows of data")
        self.titles = [""] * len(first_row) if header is None else self._names(grid[header])
        self.has_row_labels = header is not None and self._is_one_name_short()
        if self.has_row_labels:
            self.titles.insert(0, "")

    def __iter__(self) -> Iterator[NumberedRow]:
        width = len(self.titles)
        for number, row in self._as_written():
            yield number, row if len(row) == width else self._fitted(number, row)

    def take_in_footer(self) -> None:
        """Go on to the grid's end, through the rows that have numbers and fit the columns."""
        for at in range(self._end, len(self._grid)):
            if not (any(map(is_number, self._grid[at])) and self._fits(self._grid[at])):
                self.left_out.add(self._grid.row_numbers[at])
        self._end = len(self._grid)

    @property
    def most_rows(self) -> int:
        return self._end - self._first

    def _as_written(self) -> Iterator[NumberedRow]:
        rows = islice(zip(self._grid.row_numbers, self._grid, strict=True), self._first, self._end)
        return (each for each in rows if not (is_comment(each[1]) or each[0] in self.left_out))

    def _names(self, header: Row) -> list[str]:
        first, *rest = map(cell_text, header)
        if first == "#" and self._grid.delimiter == " " and rest:
            return rest
        return [first.removeprefix("# "), *rest]

    def _is_one_name_short(self) -> bool:
        """R writes a label before each row, and no name above the labels."""
        last, labels, is_filled = -2 if self.titles[-1] == "" else -1, set(), False
        may_be_split = True
        for _, row in self._as_written():
            label = str(row[0])
            is_measured = is_number(label) and not label.isdigit()
            if len(row) != len(self.titles) + 1 or label in labels or is_measured:
                return False
            labels.add(label)
            is_filled = is_filled or bool(row[last])
            may_be_split = may_be_split and has_split_number(self._grid, row)
        return is_filled and not may_be_split

    def _fits(self, row: Row) -> bool:
        width = len(self.titles)
        return not (any(row[width:]) or (self._grid.delimiter == " " and len(row) < width))

    def _fitted(self, number: int, row: Row) -> Row:
        """Add or drop empty cells at the end, or refuse a row whose cells may have shifted."""
        width = len(self.titles)
        if self._fits(row):
            return row[:width] + [""] * (width - len(row))
        advice = "Put quotes around a cell that contains the delimiter"
        if has_split_number(self._grid, row):
            advice = (
                "If its numbers have decimal commas, save the file with semicolons between the "
                "cells, or put the numbers in quotes. Otherwise name every column"
            )
        raise UnreadableFileError(
            f"Row {number} has {len(row)} cells where {width} are expected: {beginning(row)!r}. "
            f"{advice}, or see delimiter=, header_row= and last_row="
        )


def beginning(row: Row) -> str:
    return " ".join(filter(None, map(cell_text, row[:20])))[:30]
