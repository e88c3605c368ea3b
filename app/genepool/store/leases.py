"""Who works on which run.

A run can be claimed once its `due_at` has passed. A claim moves `due_at` to the end of the lease,
so a dead owner's run falls due by itself, and raises `token`, so the former owner cannot write.
"""

import math
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Boolean, Connection, Double, Row, bindparam, case, func, or_, select

from genepool.answers import JobState
from genepool.store.crashes import AT_CLAIM, MAX_CRASHES, SUSPECT_CRASHES
from genepool.store.database import Database
from genepool.store.jobs import Queue
from genepool.store.status import JobRow, change_status, is_live, lock_job
from genepool.store.tables import jobs, runs


class LeaseLostError(Exception):
    """The run has another owner now, or has been deleted."""


@dataclass(eq=False)
class Lease:
    job: JobRow
    """The job as it was at the claim."""
    run: int
    position: int
    token: int
    seconds: float
    """The run's running time before this lease."""
    evaluations: int
    """The run's stored evaluations before this lease."""
    budget: int | None
    """How many evaluations the run may have, where a resume has set that."""
    revision: int
    """The latest revision of the job that the owner has heard of."""
    wake_ups: int
    """The news that the owner has taken in."""
    valid_until: float
    probing: bool
    is_live: bool
    """Whether the owner should work: the job is to run, and its spec is the one it loaded."""
    is_suspect: bool
    """Whether its worker has died so often that the run may be the cause."""
    is_outdated: bool = False
    """Whether the job has been resumed since the claim, perhaps with another spec."""
    is_lost: bool = False
    seen_version: int = 0

    def observe(self, job: JobRow) -> None:
        if job.version < self.seen_version:
            return  # the heartbeat read this before the owner's own last change
        self.seen_version = job.version
        self.probing, self.revision = job.probing, job.revision
        self.is_outdated = job.spec_version != self.job.spec_version
        self.is_live = is_live(job) and not self.is_outdated

    def lose(self) -> None:
        self.is_lost, self.is_live = True, False


_THIS_RUN = runs.c.id == bindparam("run")
_OWNED = (_THIS_RUN, runs.c.token == bindparam("held"), runs.c.leased)
_NOW = bindparam("now", type_=Double)
_IS_DUE = runs.c.due_at <= _NOW
_OF_JOB = runs.c.job == bindparam("of_job")
_NEXT_DUE = (
    select(runs.c.id, runs.c.job)
    .where(runs.c.queue == bindparam("queue"), _IS_DUE, runs.c.id.not_in(bindparam("held")))
    .order_by(runs.c.due_at)
    .limit(1)
)
_CLAIM = (
    runs.update()
    .where(_THIS_RUN, _IS_DUE)
    .values(
        crashes=AT_CLAIM,
        token=runs.c.token + 1,
        leased=True,
        seconds=runs.c.seconds
        + case((runs.c.ticking_since < _NOW, _NOW - runs.c.ticking_since), else_=0),
        ticking_since=None,
        slots=0,
        slot_wanted_at=None,
    )
    .returning(runs)
)
_SEND_BACK = runs.update().where(_OF_JOB, ~runs.c.leased, _IS_DUE).values(due_at=_NOW)
_CHECK = select(runs.c.id).where(*_OWNED)
_UPDATE_OWNED = runs.update().where(*_OWNED)
_RELEASE = _UPDATE_OWNED.values(
    leased=False,
    crashes=0,
    due_at=case(
        (runs.c.wake_ups != bindparam("seen"), _NOW), else_=bindparam("alarm", type_=Double)
    ),
)
_WAKE_UP = (
    runs.update()
    .where(_OF_JOB, or_(runs.c.stop_reason.is_(None), bindparam("ended_too", type_=Boolean)))
    .values(
        wake_ups=runs.c.wake_ups + 1,
        due_at=case((or_(runs.c.leased, _IS_DUE), runs.c.due_at), else_=_NOW),
    )
    .returning(runs.c.leased)
)
_NEWS = select(runs.c.wake_ups, runs.c.demand).where(_THIS_RUN)
_STANDING = (
    select(
        runs.c.id,
        runs.c.token,
        jobs.c.status,
        jobs.c.probing,
        jobs.c.spec_version,
        jobs.c.revision,
        jobs.c.version,
    )
    .join_from(runs, jobs)
    .where(runs.c.id.in_(bindparam("ids")))
)


def next_due(
    connection: Connection,
    queue: Queue,
    held: Collection[int] = (),
    overdue: float = 0,
    suspect: int | None = None,
) -> Row[Any, Any] | None:
    """While a `suspect` job is observed, no other suspect's run is due."""
    query = _NEXT_DUE
    if suspect is not None:
        query = query.where(or_(AT_CLAIM < SUSPECT_CRASHES, runs.c.job == suspect))
    parameters = {"queue": queue, "now": time.time() - overdue, "held": list(held)}
    return connection.execute(query, parameters).first()


def count_due(connection: Connection) -> dict[str, int]:
    """Return how many runs wait for a worker, by queue."""
    due = select(runs.c.queue, func.count()).where(_IS_DUE).group_by(runs.c.queue)
    return dict(connection.execute(due, {"now": time.time()}).all())


def claim(
    database: Database, queue: Queue, seconds: float, held: Collection[int], suspect: int | None
) -> Lease | None:
    """Lease the run that has waited longest."""
    while True:
        with database.read() as connection:
            due = next_due(connection, queue, held, suspect=suspect)
        if due is None:
            return None
        with database.write() as connection:
            if lease := _take(connection, due.job, due.id, seconds):
                return lease


def _take(connection: Connection, number: int, run_id: int, seconds: float) -> Lease | None:
    job, now = lock_job(connection, number), time.time()
    run = connection.execute(_CLAIM, {"run": run_id, "now": now, "due_at": now + seconds}).first()
    if job is None or run is None:
        return None
    if job.run_count > 1:
        # Jobs take turns, however many runs each has.
        connection.execute(_SEND_BACK, {"of_job": number, "now": now})
    if job.status == "queued":
        job = change_status(connection, job, "running")
    lease = Lease(
        job,
        run=run.id,
        position=run.position,
        token=run.token,
        seconds=run.seconds,
        evaluations=run.evaluations,
        budget=run.budget,
        revision=job.revision,
        wake_ups=run.wake_ups,
        valid_until=run.due_at,
        probing=job.probing,
        is_live=is_live(job),
        is_suspect=run.crashes >= SUSPECT_CRASHES,
    )
    if run.crashes < MAX_CRASHES:
        return lease
    fail(connection, lease, f"Its worker died {run.crashes} times in a row without any progress")
    return None


def hold(connection: Connection, lease: Lease) -> JobRow:
    """Begin a fenced write: lock the job, and make sure that the lease is still the owner's."""
    job = lock_job(connection, lease.job.number)
    if job is None or not connection.execute(_CHECK, _owner(lease)).first():
        lease.lose()
        raise LeaseLostError
    lease.observe(job)
    return job


def update_run(connection: Connection, lease: Lease, **columns: Any) -> bool:
    return connection.execute(_UPDATE_OWNED, columns | _owner(lease)).rowcount > 0


def release(
    connection: Connection, lease: Lease, *, has_work: bool, seconds_left: float | None = None
) -> None:
    """Give the run up. Without work it sleeps until a wake_up, unless it has had one already.

    With `seconds_left` its running time goes on meanwhile, and it wakes when that is spent.
    """
    now = time.time()
    parameters = {
        "seen": -1 if has_work or lease.is_outdated else lease.wake_ups,
        "now": now,
        "ticking_since": None if seconds_left is None else now,
        "alarm": None if seconds_left in (None, math.inf) else now + (seconds_left or 0),
    }
    connection.execute(_RELEASE, _owner(lease) | parameters)


def interrupt(
    connection: Connection, lease: Lease, status: JobState, error: str, *, probing: bool = False
) -> None:
    """Fail or pause the job, unless its user has stopped or changed it in the meantime."""
    job = hold(connection, lease)
    if lease.is_live and not (probing and job.probing):
        lease.observe(change_status(connection, job, status, error=error, probing=probing))


def end_outage(connection: Connection, lease: Lease) -> None:
    job = hold(connection, lease)
    if job.probing:
        lease.observe(change_status(connection, job, "running"))


def fail(connection: Connection, lease: Lease, error: str) -> None:
    interrupt(connection, lease, "failed", error)
    release(connection, lease, has_work=False)


def wake_up(connection: Connection, job: int, *, ended_too: bool = False, **columns: Any) -> int:
    """Tell a locked job's runs that there is news, and return how many need a worker."""
    parameters = columns | {"of_job": job, "now": time.time(), "ended_too": ended_too}
    return list(connection.execute(_WAKE_UP, parameters).scalars()).count(False)


def news(connection: Connection, lease: Lease) -> tuple[int, int]:
    """Return the run's wake_ups and demand."""
    row = connection.execute(_NEWS, {"run": lease.run}).first()
    if row is None:
        raise LeaseLostError
    return row.wake_ups, row.demand


def refresh(connection: Connection, leases: Sequence[Lease]) -> None:
    """Bring the leases' view of their jobs up to date."""
    rows = {
        row.id: row for row in connection.execute(_STANDING, {"ids": [each.run for each in leases]})
    }
    for lease in leases:
        if lease.run in rows and rows[lease.run].token == lease.token:
            lease.observe(rows[lease.run])
        else:
            lease.lose()


def renew(database: Database, leases: Sequence[Lease], seconds: float) -> None:
    for lease in leases:
        # One row per transaction, since this alone writes without the job's lock.
        with database.write() as connection:
            until = time.time() + seconds
            renewed = update_run(connection, lease, due_at=until)
        if renewed:
            lease.valid_until = until


def _owner(lease: Lease) -> dict[str, Any]:
    return {"run": lease.run, "held": lease.token}
