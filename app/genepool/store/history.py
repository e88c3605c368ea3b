"""History as blocks of rows, since a database row costs more than a fast generation."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import orjson
import zstandard
from sqlalchemy import Connection, Row, bindparam, func, select

from genepool.engine.arrays import Flags, Floats
from genepool.engine.runs.history import COLUMNS
from genepool.store.tables import history

_OUTLINE_STRIDE = 64
_MOST_ROWS_READ = 100_000
"""A longer history is thinned from its blocks' outlines."""

_LATER = (history.c.run == bindparam("of_run"), history.c.last_generation > bindparam("after"))
_DISCARD = history.delete().where(*_LATER)
_LAST = select(func.max(history.c.last_generation)).where(history.c.run == bindparam("of_run"))
_BLOCK_END = select(func.min(history.c.last_generation)).where(*_LATER)


def _blocks(content: Any) -> Any:
    within = history.c.last_generation <= bindparam("until")
    return (
        select(history.c["columns"], content, history.c.outline.is_not(None))
        .where(*_LATER, within)
        .order_by(history.c.last_generation)
    )


_WHOLE = _blocks(history.c.rows)
_OUTLINES = _blocks(func.coalesce(history.c.outline, history.c.rows))


@dataclass(frozen=True)
class Rows:
    columns: list[str]
    values: Floats
    has_more: bool = False


def append(connection: Connection, run: int, columns: list[str], blocks: list[Floats]) -> None:
    if not blocks:
        return
    # A run that ended in mid-generation left a provisional row, which these replace.
    connection.execute(_DISCARD, {"of_run": run, "after": int(blocks[0][0, 0]) - 1})
    shared = {"run": run, "columns": orjson.dumps(columns).decode()}
    connection.execute(
        history.insert(), [shared | _block_columns(columns, each) for each in blocks]
    )


def read(connection: Connection, run: int, after: int, limit: int) -> Rows:
    last = _last_generation(connection, run)
    beyond = {"of_run": run, "after": min(after + limit, last) - 1}
    until = connection.execute(_BLOCK_END, beyond).scalar() or 0
    blocks = connection.execute(_WHOLE, {"of_run": run, "after": after, "until": until}).all()
    rows = _join(blocks, after)
    return Rows(rows.columns, rows.values[:limit], last > after + limit)


def read_thinned(connection: Connection, run: int, after: int, points: int) -> Rows:
    """Return at most `points` rows: the ends, then the improvements, then an even sample."""
    last = _last_generation(connection, run)
    query = (
        _OUTLINES if last - after > min(_MOST_ROWS_READ, 4 * points * _OUTLINE_STRIDE) else _WHOLE
    )
    rows = _join(
        connection.execute(query, {"of_run": run, "after": after, "until": last}).all(), after
    )
    if len(rows.values) <= points:
        return rows
    milestones = np.flatnonzero(_milestones(rows.columns, rows.values))
    if len(milestones) > points:
        # The last improvement matters most, so it is kept along with the last row.
        kept = [*milestones[_evenly(len(milestones) - 1, points - 1)], milestones[-1]]
        return Rows(rows.columns, rows.values[kept])
    generations = rows.values[:, 0]
    spaced = np.linspace(generations[0], generations[-1], points - len(milestones) + 2)
    return Rows(rows.columns, rows.values[np.union1d(milestones, generations.searchsorted(spaced))])


def _evenly(count: int, wanted: int) -> Any:
    return np.linspace(0, count - 1, wanted).round().astype(int)


def _last_generation(connection: Connection, run: int) -> int:
    last = connection.execute(_LAST, {"of_run": run}).scalar()
    return -1 if last is None else int(last)


def _milestones(columns: list[str], rows: Floats) -> Flags:
    """Mark the first and last rows, and those that improve on all before them."""
    if "hypervolume" in columns:
        record = np.fmax.accumulate(rows[:, columns.index("hypervolume")])
    else:
        record = rows[:, columns.index("best_so_far")]
    marked = np.ones(len(rows), bool)
    marked[1:-1] = (record[1:-1] != record[:-2]) & ~np.isnan(record[1:-1])
    return marked


def _block_columns(columns: list[str], block: Floats) -> dict[str, Any]:
    """A long block has an outline, and both are packed. A short one would gain nothing."""
    last = {"last_generation": int(block[-1, 0])}
    if len(block) <= _OUTLINE_STRIDE:
        return last | {"outline": None, "rows": block.astype("<f8").tobytes()}
    kept = _milestones(columns, block)
    kept[::_OUTLINE_STRIDE] = True
    return last | {"outline": _pack(block[kept]), "rows": _pack(block)}


def _pack(rows: Floats) -> bytes:
    """Compress each column as the differences between its bit patterns, which loses nothing."""
    steps = np.diff(rows.astype("<f8", copy=False).view("<i8"), axis=0, prepend=0)
    return zstandard.compress(steps.T.tobytes(), level=1)


def _unpack(packed: bytes, width: int) -> bytes:
    steps = np.frombuffer(zstandard.decompress(packed), "<i8").reshape(width, -1)
    return steps.cumsum(axis=1, dtype="<i8").T.tobytes()


def _join(blocks: Sequence[Row[Any, Any, bool]], after: int) -> Rows:
    columns = orjson.loads(blocks[0][0]) if blocks else list(COLUMNS)
    parts = (_unpack(rows, len(columns)) if is_packed else rows for _, rows, is_packed in blocks)
    values = np.frombuffer(b"".join(parts), "<f8").reshape(-1, len(columns))
    return Rows(columns, values[values[:, 0].searchsorted(after, side="right") :])
