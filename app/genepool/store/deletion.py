"""Deletes jobs, and gives their space back.

A job is first hidden, and its records then go a few at a time. One transaction for them all would
hold up every other writer, and need room on a disk that may be full.
"""

import time
from collections.abc import Callable
from typing import Any

from sqlalchemy import Column, Connection, func, select

from genepool.answers import ENDED
from genepool.store import clock
from genepool.store.database import Database
from genepool.store.status import lock_job
from genepool.store.tables import (
    checkpoints,
    evaluations,
    history,
    job_datasets,
    jobs,
    outbox,
    runs,
)

HIDDEN = "\x7fdeleted"
"""The project of a job whose records are on their way out."""

_ROWS_AT_ONCE = 1000
_PAGES_AT_ONCE = 500
# The key of each table of records within a run, and how many small rows one of its rows is worth.
_RECORDS: list[tuple[Column[Any], int]] = [
    (evaluations.c.number, 1),
    (history.c.last_generation, 10),
    (checkpoints.c.run, 100),
]
_LARGEST_AT_WORK = select(func.max(func.length(checkpoints.c.state))).where(
    checkpoints.c.run.in_(select(runs.c.id).where(runs.c.due_at.is_not(None)))
)
_NEXT_HIDDEN = select(jobs.c.number).where(jobs.c.project == HIDDEN).limit(1)


def delete_job(connection: Connection, job: int) -> bool:
    """Return whether all of a locked job is gone. If not, `reclaim` removes the rest."""
    clock.remember_latest(connection)
    if _remove_some(connection, job):
        return True
    hidden = {"project": HIDDEN, "status": "cancelled", "probing": False, "idempotency_key": None}
    connection.execute(
        jobs.update().where(jobs.c.number == job).values(**hidden, version=jobs.c.version + 1)
    )
    fenced = {"token": runs.c.token + 1, "leased": False, "due_at": None}
    connection.execute(runs.update().where(runs.c.job == job).values(fenced))
    for table in (outbox, job_datasets):
        connection.execute(table.delete().where(table.c.job == job))
    return False


def delete_ended_before(connection: Connection, moment: float, limit: int) -> int:
    old = (jobs.c.status.in_(ENDED), jobs.c.finished_at < moment, jobs.c.project != HIDDEN)
    some = select(jobs.c.number).where(*old).limit(limit).with_for_update(skip_locked=True)
    numbers = connection.execute(some).scalars().all()
    for count, number in enumerate(numbers, 1):
        if not delete_job(connection, number):
            return count  # that was enough for one transaction
    return len(numbers)


def reclaim(database: Database, seconds: float) -> None:
    """Remove hidden jobs' records and shrink the files, for up to about this long."""
    deadline = time.monotonic() + seconds
    steps: list[Callable[[Database], bool]] = [_purge, _shrink] if database.is_sqlite else [_purge]
    for step in steps:
        while (started := time.monotonic()) < deadline and step(database):
            time.sleep(time.monotonic() - started)  # or writers in other processes get no turn


def _purge(database: Database) -> bool:
    with database.read() as connection:
        job = connection.execute(_NEXT_HIDDEN).scalar()
    if job is None:
        return False
    with database.write() as connection:
        is_gone = lock_job(connection, job) is not None and _remove_some(connection, job)
    if is_gone and not database.is_sqlite:
        with database.read() as connection:
            connection.exec_driver_sql("VACUUM (SKIP_LOCKED) evaluations, history, checkpoints")
    return True


def _remove_some(connection: Connection, job: int) -> bool:
    """Return whether the job is gone."""
    left = _ROWS_AT_ONCE
    for run in connection.execute(select(runs.c.id).where(runs.c.job == job)).scalars().all():
        for key, worth in _RECORDS:
            of_run = key.table.c.run == run
            last = select(key).where(of_run).order_by(key).offset(left // worth).limit(1)
            some = [] if (bound := connection.execute(last).scalar()) is None else [key <= bound]
            left -= worth * connection.execute(key.table.delete().where(of_run, *some)).rowcount
            if left < 0:
                return False
    connection.execute(jobs.delete().where(jobs.c.number == job))
    return True


def _shrink(database: Database) -> bool:
    """Give some of SQLite's free pages back to the file system, if it has many."""
    with database.read() as connection:
        free = connection.exec_driver_sql("PRAGMA freelist_count").scalar_one()
        if free < _PAGES_AT_ONCE or not connection.exec_driver_sql("PRAGMA auto_vacuum").scalar():
            return False
        # Rewriting a checkpoint frees as much as the next one will need.
        page_bytes = connection.exec_driver_sql("PRAGMA page_size").scalar_one()
        if (free - _PAGES_AT_ONCE) * page_bytes < (connection.scalar(_LARGEST_AT_WORK) or 0):
            return False
    with database.write() as connection:
        for _ in range(_PAGES_AT_ONCE):  # the driver stops the statement after its first page
            connection.exec_driver_sql("PRAGMA incremental_vacuum(1)")
    with database.sole_writer() as connection:
        connection.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)")  # only then is the file cut
    return True
