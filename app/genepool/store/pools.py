"""Slots at an endpoint that several runs share, across all workers, first come first served."""

import time

from sqlalchemy import Connection, func, or_, select

from genepool.answers import ACTIVE
from genepool.store import leases
from genepool.store.leases import Lease
from genepool.store.tables import jobs, runs


def take_slot(connection: Connection, lease: Lease) -> bool:
    """Take a slot if one is free and no run has waited longer, or else join the line."""
    job, now = lease.job, time.time()
    if connection.dialect.name == "postgresql":
        connection.execute(
            select(func.pg_advisory_xact_lock(func.hashtext(job.project + job.pool)))
        )
    leases.hold(connection, lease)
    in_pool = (jobs.c.project == job.project, jobs.c.pool == job.pool)
    is_active = or_(jobs.c.status.in_(ACTIVE), jobs.c.probing)
    size = connection.execute(
        select(func.min(jobs.c.concurrency)).where(*in_pool, is_active)
    ).scalar()
    is_alive = or_(runs.c.due_at > now, runs.c.id == lease.run)
    holders = connection.execute(
        select(runs.c.id, runs.c.slots, runs.c.slot_wanted_at)
        .join_from(runs, jobs)
        .where(*in_pool, runs.c.leased, is_alive)
    ).all()
    own = next(run for run in holders if run.id == lease.run)
    since = own.slot_wanted_at or now
    ahead = sum((run.slot_wanted_at or now) < since for run in holders)
    granted = sum(run.slots for run in holders) + ahead < (size or 0)
    if granted or own.slot_wanted_at is None:
        wanted_at = None if granted else since
        leases.update_run(connection, lease, slots=own.slots + granted, slot_wanted_at=wanted_at)
    return bool(granted)


def keep_slots(connection: Connection, lease: Lease, count: int, *, in_line: bool) -> None:
    """Give back all but `count` slots."""
    leaving = {} if in_line else {"slot_wanted_at": None}
    leases.update_run(connection, lease, slots=count, **leaving)
