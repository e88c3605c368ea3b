"""Connections to SQLite or PostgreSQL, and what a transaction means on each."""

import select
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, TypeAlias

import structlog
from sqlalchemy import Connection, Engine, Table, create_engine, event, exc, make_url
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.engine import ExceptionContext

from genepool.store import libpq, wal

Insert: TypeAlias = postgresql.Insert | sqlite.Insert

OUTAGES = (exc.OperationalError, exc.InterfaceError, exc.InternalError, exc.TimeoutError)
"""What is raised when the database is down, full or too busy."""

_PATIENCE_SECONDS = 10
_LOG_BYTES = 4_200_000
"""What SQLite's write-ahead log is cut back to, which is its size between checkpoints."""
_PERMANENT_STATES = ("54", "XX")
"""PostgreSQL's classes of errors for a value past its limits, and for damaged data."""

log = structlog.get_logger()


class PermanentDatabaseError(Exception):
    """What looks like an outage, but would only happen again."""


class Database:
    """A transaction that writes to a job locks the job's row first, so two never deadlock."""

    def __init__(self, url: str) -> None:
        self.is_sqlite = url.startswith("sqlite")
        self.engine = _open_sqlite(url) if self.is_sqlite else _open_postgresql(url)
        # SQLite makes a second writer sleep and poll. Threads can hand over quicker than that.
        self._writing = threading.Lock()

    def read(self) -> Connection:
        """Return a connection on which each statement stands alone."""
        return self.engine.connect()

    @contextmanager
    def write(self) -> Iterator[Connection]:
        with self.sole_writer() as connection:
            # IMMEDIATE takes SQLite's write lock now; taking it midway can fail or lose updates.
            connection.exec_driver_sql("BEGIN IMMEDIATE" if self.is_sqlite else "BEGIN")
            yield connection
            connection.exec_driver_sql("COMMIT")  # as a statement, so that a failure rolls back

    @contextmanager
    def sole_writer(self) -> Iterator[Connection]:
        """Give a connection with no transaction. On SQLite, all writes and checkpoints need one."""
        with (
            # The turn comes first, so that waiting writers leave the connections to readers.
            self._turn() if self.is_sqlite else nullcontext(),
            self.engine.connect() as connection,
            wal.excluding_checkpoints(connection, _PATIENCE_SECONDS),
        ):
            yield connection

    @contextmanager
    def _turn(self) -> Iterator[None]:
        if not self._writing.acquire(timeout=_PATIENCE_SECONDS):
            raise exc.TimeoutError("the writers ahead are stuck")
        try:
            yield
        finally:
            self._writing.release()


def log_outage(error: Exception) -> None:
    log.warning("the database is unavailable", error=str(getattr(error, "orig", error))[:200])


def insert(dialect: str, table: Table) -> Insert:
    """Return an insert that can take an ON CONFLICT clause."""
    return (sqlite if dialect == "sqlite" else postgresql).insert(table)  # type: ignore[no-any-return]


def _open(url: Any, **options: Any) -> Engine:
    return create_engine(
        url,
        isolation_level="AUTOCOMMIT",
        hide_parameters=True,  # a spec's secrets must not reach a log through an error
        pool_size=8,
        max_overflow=8,
        pool_timeout=_PATIENCE_SECONDS,
        **options,
    )


def _open_sqlite(url: str) -> Engine:
    path = make_url(url).database
    if not path or path == ":memory:":
        raise ValueError("SQLite needs a file, since the workers are separate processes")
    if not Path(path).exists():
        Path(path).touch(0o600)  # it will hold users' data
    engine = _open(url, connect_args={"timeout": _PATIENCE_SECONDS})
    log_file = f"{Path(path).resolve()}-wal"

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, record: Any) -> None:
        record.info["log"] = log_file
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute(f"PRAGMA journal_size_limit = {_LOG_BYTES}")
        # Some builds overwrite freed pages, so that deleting needs as much space as it frees.
        connection.execute("PRAGMA secure_delete = FAST")
        connection.execute("PRAGMA synchronous = FULL")  # NORMAL can lose commits in a power cut

    return engine


def _open_postgresql(url: str) -> Engine:
    engine = _open(libpq.connection_url(url))

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        libpq.check_encoding(connection.info.parameter_status("server_encoding"))
        # A frozen process must not keep a job's row locked.
        connection.execute(f"SET idle_in_transaction_session_timeout = '{_PATIENCE_SECONDS}s'")
        # A plan made while a table was small is kept as it grows. Every hot query has an index.
        connection.execute("SET enable_seqscan = off; SET jit = off")
        # The default method takes longer to compress a checkpoint than all the rest of a commit.
        connection.execute(
            "SELECT set_config(name, 'lz4', false) FROM pg_settings "
            "WHERE name = 'default_toast_compression' AND 'lz4' = ANY(enumvals)"
        )
        connection.commit()

    @event.listens_for(engine, "handle_error")
    def single_out_permanent(context: ExceptionContext) -> None:
        error = context.original_exception
        if (getattr(error, "sqlstate", None) or "").startswith(_PERMANENT_STATES):
            raise PermanentDatabaseError(f"The database refused: {str(error).splitlines()[0]}")

    @event.listens_for(engine, "checkout")
    def check(connection: Any, *_: object) -> None:
        # An idle connection has something to read only once it is broken. A ping is a round trip.
        news = select.poll()
        news.register(connection, select.POLLIN)
        if news.poll(0):
            raise exc.InvalidatePoolError

    return engine
