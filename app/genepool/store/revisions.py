"""Changes what a job's runs have already taken in. All of it happens under the job's lock.

A change raises the job's `revision`. A run whose checkpoint has an earlier one rebuilds itself from
the ledger, so a crash at any point only delays the change.
"""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from typing import Any

import orjson
from sqlalchemy import Connection, func, select

from genepool.black_box.replies import Reply
from genepool.store import leases, ledger
from genepool.store.ledger import REPLY, Entry, Mark
from genepool.store.listing import describe_result
from genepool.store.status import JobRow, update_job
from genepool.store.tables import evaluations, jobs, runs

_UNFINDABLE = 0
"""The digest of an entry that no cache may find."""


def announce(connection: Connection, job: JobRow, **columns: Any) -> tuple[JobRow, int]:
    """Raise the revision, and return the job with how many of its runs need a worker."""
    idle = leases.wake_up(connection, job.number, ended_too=True)
    return update_job(connection, job, revision=job.revision + 1, **columns), idle


def current(connection: Connection, job: int) -> tuple[int, int]:
    """Return a job's revision, and the one that last changed its space."""
    query = select(jobs.c.revision, jobs.c.space_revision).where(jobs.c.number == job)
    found = connection.execute(query).first()
    return (0, 0) if found is None else (found.revision, found.space_revision)


def taken_in(connection: Connection, job: int) -> int:
    """Return the latest revision that all of a job's runs have."""
    oldest = select(func.min(runs.c.revision)).where(runs.c.job == job)
    return connection.execute(oldest).scalar() or 0


def with_copies(connection: Connection, entry: Entry, all_runs: Sequence[int]) -> list[Entry]:
    """Return every finished entry that holds the same measurement as this one."""
    if len(all_runs) == 1 or entry.number < 0:
        return [entry]
    run, number = (entry.run, entry.number)
    if entry.source_run is not None:
        run, number = entry.source_run, entry.source_number
    copies = select(evaluations).where(evaluations.c.run.in_(all_runs), _is_copy_of(run, number))
    found = (ledger.find(connection, run, number), *connection.execute(copies))
    return [each for each in found if each and each.finished_at]


def replace(connection: Connection, entry: Entry, reply: Reply, x: str) -> bool:
    """Give an entry another result, and return whether that changed it."""
    columns = dict(zip(REPLY, ledger.stored(reply), strict=True)) | ledger.moved(entry, x)
    is_same = all(getattr(entry, name) == value for name, value in columns.items())
    if is_same and entry.mark != Mark.WITHDRAWN:
        return False
    ledger.update(connection, entry, **columns, mark=None, replaced=_with_present(entry))
    return True


def withdraw(connection: Connection, entry: Entry) -> bool:
    if entry.mark == Mark.WITHDRAWN:
        return False
    gone = dict.fromkeys(("fitness", "estimate", "error"))
    ledger.update(
        connection,
        entry,
        **gone,
        digest=min(entry.digest, _UNFINDABLE),  # a given row's names its request
        mark=Mark.WITHDRAWN.value,
        replaced=_with_present(entry),
    )
    return True


def retire(
    connection: Connection,
    entries: Sequence[Entry],
    misfits: Collection[int],
    *,
    may_be_in_flight: bool,
) -> None:
    """Drop the open entries that have left the space, or mark them if they are out."""
    for entry in entries:
        is_out = may_be_in_flight or entry.leased_until is not None or entry.poll_url is not None
        if entry.number not in misfits:
            if entry.mark:
                ledger.update(connection, entry, mark=None)
        elif is_out:
            ledger.update(connection, entry, mark=Mark.OUTDATED.value)
        else:
            dropped = {"mark": Mark.DROPPED.value, "digest": _UNFINDABLE, "finished_at": 0}
            ledger.update(connection, entry, **dropped)
            _free_copies(connection, entry)


def _free_copies(connection: Connection, source: Entry) -> None:
    job = select(runs.c.job).where(runs.c.id == source.run).scalar_subquery()
    siblings = select(runs.c.id).where(runs.c.job == job)
    copies = evaluations.update().where(
        evaluations.c.run.in_(siblings), ledger.IS_OPEN, _is_copy_of(source.run, source.number)
    )
    connection.execute(copies.values(source_run=None, source_number=None))


def _is_copy_of(run: int, number: int) -> Any:
    return (evaluations.c.source_run == run) & (evaluations.c.source_number == number)


def _with_present(entry: Entry) -> str:
    present = describe_result(entry) | {"replaced_at": datetime.now(UTC)}
    earlier = orjson.loads(entry.replaced or "[]")
    return orjson.dumps([*earlier, present], option=orjson.OPT_UTC_Z).decode()
