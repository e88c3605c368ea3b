"""Spreads a candidate and its scores over a table's columns."""

from collections.abc import Iterable
from typing import Any

from genepool.engine.core.encoding import Encoding
from genepool.engine.core.instance import Goal
from genepool.engine.encodings.mixed import Mixed
from genepool.engine.encodings.permutation import Permutation
from genepool.engine.encodings.shaped import Shaped

Path = tuple[str | int, ...]
"""The keys and indices that lead to a cell's value, such as `("x", "rate")`."""

MAX_VARIABLE_COLUMNS = 10_000  # Excel has 16,384 in all


def variable_paths(encoding: Encoding | None) -> list[Path]:
    """Return a path for each variable, or one for all of `x` if it has no fixed, narrow shape."""
    if isinstance(encoding, Mixed):
        return [("x", name) for name in encoding.variables]
    if encoding is None or encoding.dimensions > MAX_VARIABLE_COLUMNS:
        return [("x",)]
    if isinstance(encoding, Shaped):
        return [("x", *encoding.place(index)) for index in range(encoding.dimensions)]
    if isinstance(encoding, Permutation):
        return list_paths("x", encoding.dimensions)
    return [("x",)]


def fitness_paths(goal: Goal | None) -> list[Path]:
    return list_paths("fitness", len(goal)) if isinstance(goal, list) else [("fitness",)]


def list_paths(field: str, length: int) -> list[Path]:
    return [(field, index) for index in range(length)]


def heading(path: Path) -> str:
    return ".".join(map(str, path))


def pick(record: Any, path: Path) -> Any:
    """Return the value at the path, or None where there is none, as for an inactive variable."""
    try:
        for key in path:
            record = record[key]
    except (LookupError, TypeError):
        return None
    return record


def spread(record: dict[str, Any], paths: Iterable[Path]) -> dict[str, Any]:
    return {heading(path): pick(record, path) for path in paths}
