"""Stamps changes to jobs, so that a client which polls by time misses none.

A change is stamped before it is committed, and on PostgreSQL a later stamp can be committed first.
So a list shows no stamp beyond the horizon: the time up to which every change is visible. There a
writer announces itself with a shared lock whose key is the time, which blocks nobody. SQLite has
one writer at a time, so its latest stamp is its horizon.

Neither goes back with the clock. SQLite's next stamp follows its latest, and PostgreSQL's follows
the latest horizon, which a sequence holds because no transaction hides a sequence's changes.
"""

import time
from typing import Any

from sqlalchemy import ColumnElement, Connection, Double, bindparam, func, literal_column, select

from genepool.store.tables import latest_stamp

_HORIZON_LOCK = 0x686F7269
_SHOWN = "pg_sequence_last_value('latest_horizon')"
# The server's clock is the one that all machines share.
_NOW = f"greatest(CAST(extract(epoch FROM clock_timestamp()) * 1000000 AS bigint), {_SHOWN} + 1)"
_LATEST_STAMP: ColumnElement[Any] = literal_column(
    "max(coalesce((SELECT max(updated_at) FROM jobs), 0), (SELECT stamp FROM latest_stamp))", Double
)
_STAMPS: dict[str, ColumnElement[Any]] = {
    "postgresql": literal_column(
        f"(SELECT CAST({_NOW} AS double precision) / 1000000"
        f" FROM pg_advisory_xact_lock_shared({_NOW}))"
    ),
    "sqlite": func.max(
        bindparam("stamp", type_=Double, callable_=lambda: timestamp()),
        (func.round(_LATEST_STAMP * 1e6) + 1) / 1e6,
    ),
}
_ADVANCE = f"SELECT setval('latest_horizon', {_NOW}) FROM pg_advisory_xact_lock({_HORIZON_LOCK})"
_EARLIEST_WRITER = """
    SELECT min(classid::bigint << 32 | objid::bigint) FROM pg_locks
    WHERE locktype = 'advisory' AND mode = 'ShareLock' AND objsubid = 1
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
"""


def timestamp() -> float:
    """Return the time to the microsecond, so that it equals itself when a client sends it back."""
    return round(time.time(), 6)


def stamped(statement: Any) -> dict[str, Any]:
    """Return an insert or update of jobs that also sets `updated_at`, for each dialect."""
    return {dialect: statement.values(updated_at=stamp) for dialect, stamp in _STAMPS.items()}


def horizon(connection: Connection) -> int:
    """Return a time in microseconds. Every change that is not yet visible has a later stamp."""
    if connection.dialect.name == "sqlite":
        return round(float(connection.execute(select(_LATEST_STAMP)).scalar_one()) * 1e6)
    now: int = connection.exec_driver_sql(_ADVANCE).scalar_one()
    earliest: int | None = connection.exec_driver_sql(_EARLIEST_WRITER).scalar()
    return now if earliest is None else min(now, earliest - 1)


def remember_latest(connection: Connection) -> None:
    """Call this before deleting a job, whose stamp may be the latest."""
    if connection.dialect.name == "sqlite":
        connection.execute(latest_stamp.update().values(stamp=_LATEST_STAMP))
