"""Numbers as they are written with a decimal point or a decimal comma."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Literal

import numpy as np

from genepool.data.dataset import UnreadableFileError
from genepool.data.readers.grid import NumberedRow
from genepool.engine.arrays import Floats

Decimal = Literal["point", "comma"]

_GROUPING = " '\u2019\u202f\u2009"
_MARKS: dict[Decimal, tuple[str, str]] = {"point": (".", ","), "comma": (",", ".")}
_PATTERNS = {
    decimal: re.compile(
        rf"[-+\u2212]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{other}{_GROUPING}]\d{{3}})+)(?:[{mark}]\d*)?"
        rf"|[{mark}]\d+)(?:[eE][-+\u2212]?\d+|[dD][-+]\d+)?(?<!,)"
    )
    for decimal, (mark, other) in _MARKS.items()
}
_TO_PYTHON = str.maketrans("\u2212dD", "-ee", "," + _GROUPING)
_VOTES = 1000


def is_number(cell: str | float) -> bool:
    """Return whether a cell is a number with either decimal mark."""
    if not isinstance(cell, str):
        return True
    return bool(_PATTERNS["point"].fullmatch(cell) or _PATTERNS["comma"].fullmatch(cell))


def to_numbers(cells: Iterable[str | float], decimal: Decimal) -> Floats:
    """Return each cell's value, or NaN if it is not a finite number."""
    if decimal == "comma":
        cells = [c.replace(".", "'").replace(",", ".") if isinstance(c, str) else c for c in cells]
    values = np.fromiter(map(_value, cells), float)
    return np.where(np.isfinite(values), values, math.nan)


def _value(cell: str | float) -> float:
    """Python reads a bare number. Any other is stripped of its grouping and odd signs first."""
    if not isinstance(cell, str):
        return cell
    if "+" <= cell < ":" and "_" not in cell:  # it starts with a sign, a point or a digit
        try:
            return float(cell)
        except ValueError:
            pass
    return float(cell.translate(_TO_PYTHON)) if _PATTERNS["point"].fullmatch(cell) else math.nan


def find_decimal(rows: Iterable[NumberedRow], delimiter: str | None, notes: list[str]) -> Decimal:
    """Go by the cells that only one mark can explain, and refuse to guess at a lone 1,234."""
    doubtful: list[tuple[str, str]] = []
    if votes := Counter(islice(_evidence(rows, doubtful), _VOTES)):
        return votes.most_common(1)[0][0]
    for place, cell in doubtful:
        # Semicolons are the sign of a locale in which 1.234 is a thousand and more.
        if "," in cell or delimiter == ";":
            raise UnreadableFileError(
                f"{place} may have decimals or a thousands separator. "
                "Name the file's decimal mark with decimal=point or decimal=comma"
            )
    if doubtful and delimiter != ",":
        notes.append(f"Read the point in {doubtful[0][1]} as a decimal mark; see decimal=")
    return "point"


def _evidence(rows: Iterable[NumberedRow], doubtful: list[tuple[str, str]]) -> Iterator[Decimal]:
    for row_number, row in rows:
        for column, cell in enumerate(row, 1):
            if isinstance(cell, str) and ("." in cell or "," in cell):
                fitting = [name for name, pattern in _PATTERNS.items() if pattern.fullmatch(cell)]
                if len(fitting) == 1:
                    yield fitting[0]
                elif fitting and (not doubtful or ("," in cell and len(doubtful) == 1)):
                    doubtful.append((f"Row {row_number}: {cell!r} in column {column}", cell))
