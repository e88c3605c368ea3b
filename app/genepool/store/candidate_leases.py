"""Leases open candidates to the callers of `ask`, for a time."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from sqlalchemy import Connection, Double, Row, bindparam, case, func, or_, select
from sqlalchemy.sql.dml import ReturningInsert

from genepool.black_box.replies import Reply, no_score
from genepool.store import ledger
from genepool.store.ledger import IS_OPEN, OF_RUN, Mark
from genepool.store.status import JobRow
from genepool.store.tables import evaluations, runs

MAX_EXPIRIES = 3

_NEVER_TOLD = f"Handed out {MAX_EXPIRIES} times, and never told"
_LEFT_THE_SPACE = "Its lease ended, and it no longer lies in the search space"
_UNTIL = evaluations.c.leased_until
_AVAILABLE = (
    select(
        evaluations.c.number,
        bindparam("until", type_=Double),
        evaluations.c.expiries + case((_UNTIL.is_(None), 0), else_=1),
    )
    .where(OF_RUN, IS_OPEN, or_(_UNTIL.is_(None), bindparam("now") >= _UNTIL))
    .where(evaluations.c.source_run.is_(None), ~evaluations.c.deferred)
    .order_by(evaluations.c.number)
    .limit(bindparam("most"))
)
_REOPEN = (
    evaluations.update()
    .where(OF_RUN, evaluations.c.number == bindparam("late"))
    .where(evaluations.c.error.in_((_NEVER_TOLD, _LEFT_THE_SPACE)))
    .values(finished_at=None)
)
_LEASED = select(func.count()).where(
    evaluations.c.run == runs.c.id, IS_OPEN, bindparam("now") < _UNTIL
)
_UNFINISHED_RUNS = (
    select(runs.c.id, runs.c.position, runs.c.demand, _LEASED.scalar_subquery().label("out"))
    .where(runs.c.revision >= bindparam("space_revision"))
    .where(runs.c.job == bindparam("job"), runs.c.stop_reason.is_(None))
    .order_by(runs.c.evaluations, runs.c.position)
)


@dataclass(frozen=True)
class Grant:
    candidates: dict[int, str]
    """As JSON text, by number."""
    gave_up: bool
    """Whether a candidate that had expired too often was recorded as a failure."""


def unfinished_runs(connection: Connection, job: JobRow) -> Sequence[Row[*tuple[Any, ...]]]:
    """Return the runs that go on, the least advanced first, with how many each has `out`.

    One that has yet to take in a new space has nothing to hand out.
    """
    wanted = {"job": job.number, "space_revision": job.space_revision, "now": time.time()}
    return connection.execute(_UNFINISHED_RUNS, wanted).all()


def grant(connection: Connection, run: int, count: int, seconds: float) -> Grant:
    now = time.time()
    wanted = {"of_run": run, "most": count, "now": now, "until": now + seconds}
    granted, lost = {}, {}
    leased = connection.execute(_leasing(connection.dialect.name), wanted).all()
    for number, x, expiries, mark in leased:
        if mark == Mark.OUTDATED:
            lost[number] = no_score(_LEFT_THE_SPACE)
        elif expiries < MAX_EXPIRIES:
            granted[number] = x
        else:
            lost[number] = no_score(_NEVER_TOLD)
    ledger.record(connection, run, lost)
    return Grant(dict(sorted(granted.items())), bool(lost))


def extend(connection: Connection, run: int, seconds_by_number: Mapping[int, float]) -> set[int]:
    """Set new ends to leases, and return the numbers of those that were open."""
    terms = [(number, time.time() + seconds) for number, seconds in seconds_by_number.items()]
    return ledger.update_open(connection, run, ("leased_until",), terms)


def record_late(connection: Connection, run: int, replies: Mapping[int, Reply]) -> set[int]:
    """Store results in place of the failures of candidates that were given up, and return which."""
    late = {
        number: reply
        for number, reply in replies.items()
        if connection.execute(_REOPEN, {"of_run": run, "late": number}).rowcount
    }
    return ledger.record(connection, run, late)


@cache
def _leasing(dialect: str) -> ReturningInsert[*tuple[Any, ...]]:
    update = ledger.update_from(dialect, ("leased_until", "expiries"), _AVAILABLE)
    return update.returning(evaluations.c.x, evaluations.c.expiries, evaluations.c.mark)
