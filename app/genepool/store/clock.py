"""Stamps changes to jobs, so that a client which polls by time misses none.

A change is stamped before it is committed, and on PostgreSQL a later stamp can be committed first.
So a list shows no stamp beyond the horizon: the time up to which every change is visible. There a
writer announces itself with a shared lock whose key is the time, which blocks nobody. SQLite has
one writer at a time, so its latest stamp is its horizon.
"""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Double, bindparam, func, literal_column, select

from genepool.store.tables import jobs

_MICROSECONDS = "CAST(extract(epoch FROM statement_timestamp()) * 1000000 AS bigint)"
_STAMPS: dict[str, ColumnElement[Any]] = {
    # The server's clock is the one that all machines share.
    "postgresql": literal_column(
        "(SELECT CAST(extract(epoch FROM clock_timestamp()) AS double precision)"
        f" FROM pg_advisory_xact_lock_shared({_MICROSECONDS}))"
    ),
    "sqlite": bindparam("stamp", type_=Double, callable_=lambda: timestamp()),
}
_EARLIEST_WRITER = f"""
    SELECT least(min(classid::bigint << 32 | objid::bigint), {_MICROSECONDS}) FROM pg_locks
    WHERE locktype = 'advisory' AND mode = 'ShareLock' AND objsubid = 1
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
"""
_LATEST_STAMP = select(func.max(jobs.c.updated_at))


def timestamp() -> float:
    """Return the time to the microsecond, so that it equals itself when a client sends it back."""
    return datetime.now(UTC).timestamp()


def stamped(statement: Any) -> dict[str, Any]:
    """Return an insert or update of jobs that also sets `updated_at`, for each dialect."""
    return {dialect: statement.values(updated_at=stamp) for dialect, stamp in _STAMPS.items()}


def horizon(connection: Connection) -> int:
    """Return a time in microseconds. Every change that is not yet visible has a later stamp."""
    if connection.dialect.name == "sqlite":
        return round((connection.execute(_LATEST_STAMP).scalar() or 0) * 1e6)
    return int(connection.exec_driver_sql(_EARLIEST_WRITER).scalar_one()) - 1
