"""Lends open candidates to the callers of `ask`, for a time."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, bindparam, case, func, or_, select

from genepool.problems.replies import no_score
from genepool.store import ledger
from genepool.store.ledger import IS_OPEN, NUMBERED, OF_RUN, UPDATE_OPEN, Entry
from genepool.store.tables import evaluations

MAX_EXPIRIES = 3

_UNTIL = evaluations.c.leased_until
_AVAILABLE = (
    select(evaluations.c.number, evaluations.c.x, evaluations.c.expiries, _UNTIL)
    .where(OF_RUN, IS_OPEN, or_(_UNTIL.is_(None), bindparam("now") >= _UNTIL))
    .order_by(evaluations.c.number)
    .limit(bindparam("most"))
)
_LEND = (
    evaluations.update()
    .where(OF_RUN, NUMBERED)
    .values(expiries=evaluations.c.expiries + case((_UNTIL.is_(None), 0), else_=1))
)
_LENT = select(func.count()).where(OF_RUN, IS_OPEN, bindparam("now") < _UNTIL)


@dataclass(frozen=True)
class Loan:
    entries: Sequence[Entry]
    gave_up: bool
    """Whether a candidate that had expired too often was recorded as a failure."""


def lend(connection: Connection, run: int, count: int, seconds: float) -> Loan:
    now = time.time()
    entries = connection.execute(_AVAILABLE, {"of_run": run, "now": now, "most": count}).all()
    expiries = {each.number: each.expiries + (each.leased_until is not None) for each in entries}
    lent = [each for each in entries if expiries[each.number] < MAX_EXPIRIES]
    lost = no_score(f"Handed out {MAX_EXPIRIES} times, and never told")
    ledger.record(
        connection, run, {n: lost for n, times in expiries.items() if times >= MAX_EXPIRIES}
    )
    if lent:
        loan = {"of_run": run, "leased_until": now + seconds}
        connection.execute(_LEND, loan | ledger.among([each.number for each in lent]))
    return Loan(lent, len(lent) < len(entries))


def count_lent(connection: Connection, run: int) -> int:
    return connection.execute(_LENT, {"of_run": run, "now": time.time()}).scalar_one()


def extend(connection: Connection, run: int, seconds_by_number: Mapping[int, float]) -> None:
    rows = [
        {"of_run": run, "entry": number, "leased_until": time.time() + seconds}
        for number, seconds in seconds_by_number.items()
    ]
    if rows:
        connection.execute(UPDATE_OPEN, rows)
