"""Brings forward what was scheduled before the clock was set back, and would now wait as long."""

import time
from typing import Any

from sqlalchemy import select

from genepool.store.database import Database
from genepool.store.jobs import Queue
from genepool.store.tables import outbox, runs

_SKEW_SECONDS = 1.0
"""Machines' clocks may differ by this much."""


def reschedule(database: Database, queue: Queue, lease_seconds: float) -> None:
    now = time.time()
    future = now + _SKEW_SECONDS
    later = (runs.c.queue == queue) & (runs.c.due_at > future)
    ahead = runs.c.ticking_since - now
    changes: list[tuple[Any, Any, dict[str, Any]]] = [
        (runs, later & ~runs.c.leased & runs.c.ticking_since.is_(None), {"due_at": now}),
        (
            runs,
            later & runs.c.leased & (runs.c.due_at > future + 2 * lease_seconds),
            {"due_at": now + lease_seconds},
        ),
        (
            runs,
            later & (runs.c.ticking_since > future),
            {"due_at": runs.c.due_at - ahead, "ticking_since": now},
        ),
        (runs, later & (runs.c.slot_wanted_at > future), {"slot_wanted_at": now}),
        (outbox, (outbox.c.due_at > future) & (outbox.c.attempts == 0), {"due_at": now}),
    ]
    for table, is_early, values in changes:
        with database.read() as connection:
            found = connection.execute(select(table.c.id).where(is_early)).scalars().all()
        for identifier in found:  # one row at a time, since this has no job's lock
            with database.write() as connection:
                this = table.c.id == identifier
                connection.execute(table.update().where(this, is_early).values(values))
