"""Reads TSPLIB's symmetric and asymmetric travelling salesman files."""

import math
import re
from array import array
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from genepool.data.dataset import Dataset, UnreadableFileError
from genepool.engine.arrays import Floats
from genepool.engine.core import distances
from genepool.engine.encodings.items import MAX_ITEMS

_WEIGHT_TYPES = {
    "EXPLICIT": distances.MATRIX,
    "EUC_2D": distances.ROUNDED,
    "EUC_3D": distances.ROUNDED,
    "CEIL_2D": distances.CEILED,
    "ATT": distances.PSEUDO_EUCLIDEAN,
    "GEO": distances.TSPLIB_GLOBE,
    "MAN_2D": distances.MANHATTAN,
    "MAN_3D": distances.MANHATTAN,
    "MAX_2D": distances.MAXIMUM,
    "MAX_3D": distances.MAXIMUM,
}
# A triangle read by columns is the other triangle read by rows.
_TRIANGLES: dict[str, tuple[Callable[[int, int], Any], int]] = {
    "UPPER_ROW": (np.triu_indices, 1),
    "LOWER_COL": (np.triu_indices, 1),
    "LOWER_ROW": (np.tril_indices, -1),
    "UPPER_COL": (np.tril_indices, -1),
    "UPPER_DIAG_ROW": (np.triu_indices, 0),
    "LOWER_DIAG_COL": (np.triu_indices, 0),
    "LOWER_DIAG_ROW": (np.tril_indices, 0),
    "UPPER_DIAG_COL": (np.tril_indices, 0),
}
_SECTIONS = ("NODE_COORD_SECTION", "EDGE_WEIGHT_SECTION", "DISPLAY_DATA_SECTION")
_KEYWORD = re.compile(r"\s*([A-Za-z_]+)\s*(?::(.*))?")

Sections = dict[str, "array[float]"]


@dataclass
class TsplibInstance(Dataset):
    name: str
    weight_type: str
    table: Floats
    """The coordinates as written, or the full matrix."""
    display: Floats | None
    """Coordinates for drawing only."""

    def metric(self) -> distances.Metric:
        if self.weight_type != "GEO":
            return distances.Metric(_WEIGHT_TYPES[self.weight_type], self.table)
        # TSPLIB's published lengths use this short pi.
        return distances.Metric(distances.TSPLIB_GLOBE, 3.141592 * self._degrees() / 180.0)

    def drawing(self) -> Floats | None:
        """Return a point for each city, as east and north, if the file has any."""
        if self.display is not None or self.weight_type == "EXPLICIT":
            return self.display
        return self._degrees()[:, ::-1] if self.weight_type == "GEO" else self.table[:, :2]

    def summary(self) -> dict[str, Any]:
        return {"name": self.name, "cities": len(self.table), "weight_type": self.weight_type}

    def _degrees(self) -> Floats:
        whole = np.trunc(self.table)  # TSPLIB writes degrees.minutes
        return whole + 5.0 * (self.table - whole) / 3.0


def read_tsplib(content: bytes) -> TsplibInstance:
    header, sections = split_sections(content, _SECTIONS)
    if header.get("TYPE", "TSP").upper().split()[:1] not in (["TSP"], ["ATSP"]):
        message = f"TYPE is {header['TYPE'][:40]!r}; only TSP and ATSP are read"
        raise UnreadableFileError(f"{message}. For vehicle routing, use format=vrplib")
    cities = count_in(header, "DIMENSION", MAX_ITEMS)
    weight_type = header.get("EDGE_WEIGHT_TYPE", "").upper()
    if weight_type not in _WEIGHT_TYPES:
        raise UnreadableFileError(f"EDGE_WEIGHT_TYPE must be one of {', '.join(_WEIGHT_TYPES)}")
    if weight_type == "EXPLICIT":
        table = weight_matrix(sections, cities, header.get("EDGE_WEIGHT_FORMAT", "").upper())
    else:
        table = _points(sections, "NODE_COORD_SECTION", cities, 3 if "3D" in weight_type else 2)
    drawn = "DISPLAY_DATA_SECTION" in sections
    display = _points(sections, "DISPLAY_DATA_SECTION", cities, 2) if drawn else None
    return TsplibInstance(header.get("NAME", "")[:200], weight_type, table, display)


def count_in(header: dict[str, str], key: str, most: int) -> int:
    text = header.get(key, "")
    if not re.fullmatch("[0-9]{1,5}", text) or not 1 <= int(text) <= most:
        raise UnreadableFileError(f"Expected a line {key}: N, with N from 1 to {most}")
    return int(text)


def split_sections(
    content: bytes, known: Collection[str], by_line: Collection[str] = ()
) -> tuple[dict[str, str], Sections]:
    """Return the header and each section's numbers. In those `by_line`, NaN ends each line."""
    text, ending = content.decode("utf-8-sig", errors="replace"), list[float]()
    header: dict[str, str] = {}
    sections: Sections = {}
    section: array[float] | None = None
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        keyword = _KEYWORD.fullmatch(line)
        name = keyword[1].upper() if keyword else ""
        if name in known or name in by_line:
            ending = [math.nan] if name in by_line else []
            section = sections.setdefault(name, array("d"))
        elif name.endswith("_SECTION"):
            raise UnreadableFileError(f"Line {number}: {name[:40]} is not supported")
        elif keyword and keyword[2] is not None:
            if name in header and name != "COMMENT":
                raise UnreadableFileError(f"Line {number}: {name[:40]} is given twice")
            header[name], section = keyword[2].strip(), None
        elif name == "EOF":
            section = None
        elif line and section is not None:
            section.fromlist(_numbers(line, number) + ending)
        elif line:
            raise UnreadableFileError(f"Line {number}: expected KEY: VALUE, not {line[:40]!r}")
    if not header and not sections:
        raise UnreadableFileError("The file is empty")
    return header, sections


def _numbers(line: str, number: int) -> list[float]:
    try:
        values = list(map(float, line.split()))
    except ValueError:
        raise UnreadableFileError(f"Line {number}: expected numbers, not {line[:40]!r}") from None
    if not all(abs(value) <= 1e100 for value in values):
        raise UnreadableFileError(f"Line {number}: a number is not finite, or beyond 1e100")
    return values


def _section(sections: Sections, name: str, expected: int) -> Floats:
    values = np.array(sections.get(name, []), float)
    if len(values) != expected:
        raise UnreadableFileError(
            f"{name} has {len(values)} numbers; the header implies {expected}"
        )
    return values


def _points(sections: Sections, name: str, cities: int, axes: int) -> Floats:
    rows = _section(sections, name, cities * (axes + 1)).reshape(cities, axes + 1)
    rows = rows[rows[:, 0].argsort()]
    if rows[0, 0] not in (0, 1) or (np.diff(rows[:, 0]) != 1).any():
        raise UnreadableFileError(f"{name} must number the cities 1 to {cities}, each once")
    return np.ascontiguousarray(rows[:, 1:])


def weight_matrix(sections: Sections, cities: int, layout: str) -> Floats:
    if layout == "FULL_MATRIX":
        matrix = _section(sections, "EDGE_WEIGHT_SECTION", cities**2).reshape(cities, cities)
    elif layout in _TRIANGLES:
        indices, offset = _TRIANGLES[layout]
        side = cities - abs(offset)
        weights = _section(sections, "EDGE_WEIGHT_SECTION", side * (side + 1) // 2)
        rows, columns = indices(cities, offset)
        matrix = np.zeros((cities, cities))
        matrix[rows, columns] = matrix[columns, rows] = weights
    else:
        layouts = ", ".join(["FULL_MATRIX", *_TRIANGLES])
        raise UnreadableFileError(f"EDGE_WEIGHT_FORMAT must be one of {layouts}")
    np.fill_diagonal(matrix, 0.0)  # asymmetric files put a large filler there
    return matrix
