"""Lends open candidates to the callers of `ask`, for a time."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, bindparam, func, or_, select

from genepool.problems.replies import no_score
from genepool.store import ledger
from genepool.store.ledger import IS_OPEN, OF_RUN
from genepool.store.tables import evaluations, runs

MAX_EXPIRIES = 3

_UNTIL = evaluations.c.leased_until
_AVAILABLE = (
    select(evaluations.c.number, evaluations.c.x, evaluations.c.expiries, _UNTIL)
    .where(OF_RUN, IS_OPEN, or_(_UNTIL.is_(None), bindparam("now") >= _UNTIL))
    .order_by(evaluations.c.number)
    .limit(bindparam("most"))
)
_LENT = select(func.count()).where(
    evaluations.c.run == runs.c.id, IS_OPEN, bindparam("now") < _UNTIL
)
_LENDERS = (
    select(runs.c.id, runs.c.position, runs.c.demand, _LENT.scalar_subquery().label("lent"))
    .where(runs.c.job == bindparam("job"), runs.c.stop_reason.is_(None))
    .order_by(runs.c.evaluations, runs.c.position)
)


@dataclass(frozen=True)
class Loan:
    candidates: dict[int, str]
    """As JSON text, by number."""
    gave_up: bool
    """Whether a candidate that had expired too often was recorded as a failure."""


def lenders(connection: Connection, job: int) -> Sequence[Row[*tuple[Any, ...]]]:
    """Return the runs that go on, the least advanced first, with how many each has `lent`."""
    return connection.execute(_LENDERS, {"job": job, "now": time.time()}).all()


def lend(connection: Connection, run: int, count: int, seconds: float) -> Loan:
    now = time.time()
    available = connection.execute(_AVAILABLE, {"of_run": run, "now": now, "most": count}).all()
    lent, terms, lost = {}, [], {}
    for number, x, expiries, leased_until in available:
        expiries += leased_until is not None
        if expiries < MAX_EXPIRIES:
            lent[number] = x
            terms.append((number, now + seconds, expiries))
        else:
            lost[number] = no_score(f"Handed out {MAX_EXPIRIES} times, and never told")
    ledger.update_open(connection, run, ("leased_until", "expiries"), terms)
    ledger.record(connection, run, lost)
    return Loan(lent, bool(lost))


def extend(connection: Connection, run: int, seconds_by_number: Mapping[int, float]) -> None:
    terms = [(number, time.time() + seconds) for number, seconds in seconds_by_number.items()]
    ledger.update_open(connection, run, ("leased_until",), terms)
