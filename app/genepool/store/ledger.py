"""Every black-box evaluation: at once the cache, the log and the queue of open candidates.

A row is written in the transaction of the checkpoint that awaits it, so after a crash the two
agree and nothing has to be replayed.

Results that a job was given are rows of its first run, numbered downwards from -1.

PostgreSQL takes a new run for a small one. Given a join or a list of numbers, it would read all
the run's rows. So the statements here leave it no choice but to find each row by its whole key.
"""

import time
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from functools import cache
from typing import Any, TypeAlias

import orjson
from sqlalchemy import (
    BigInteger,
    Connection,
    Row,
    Select,
    bindparam,
    case,
    func,
    literal,
    select,
    text,
    true,
)
from sqlalchemy.sql.dml import ReturningInsert

from genepool.black_box.replies import Reply
from genepool.engine.core.task import Outcome
from genepool.store.bulk import among, listed, parts
from genepool.store.database import Insert, insert
from genepool.store.tables import IS_CACHED, IS_DROPPED, evaluations, runs

Entry: TypeAlias = Row[*tuple[Any, ...]]

ID_PATTERN = "^([0-9]{1,3}|given)-([0-9]{1,15})$"
"""What `candidate_id` gives: the run's position and the candidate's number."""


class Mark(StrEnum):
    WITHDRAWN = "withdrawn"
    OUTDATED = "outdated"
    """It was out when it left the space. It can be told, but is not handed out again."""
    DROPPED = "dropped"
    """It left the space before anyone had taken it, and counts for nothing."""


_RUN = bindparam("of_run", type_=BigInteger)
OF_RUN = evaluations.c.run == _RUN
IS_OPEN = evaluations.c.finished_at.is_(None)
IS_FINISHED = evaluations.c.finished_at.is_not(None) & evaluations.c.mark.is_distinct_from(
    Mark.DROPPED.value
)
STANDS = IS_FINISHED & evaluations.c.mark.is_distinct_from(Mark.WITHDRAWN.value)
IS_ISSUED = evaluations.c.number >= 0
_IS_MOVED = evaluations.c.proposed.is_not(None) | (evaluations.c.mark == Mark.OUTDATED.value)
OUTCOME = (
    "["
    + func.coalesce(evaluations.c.fitness, evaluations.c.estimate, "null")
    + ","
    + func.coalesce(evaluations.c["constraints"], "null")
    + ","
    + func.coalesce(evaluations.c.equalities, "null")
    + case((evaluations.c.estimate.is_(None), ",false,"), else_=",true,")
    + case((_IS_MOVED, evaluations.c.x), else_="null")
    + "]"
)
"""The fields of an `Outcome`, as a JSON list."""
REPLY = ("fitness", "constraints", "equalities", "info", "error", "estimate")
RESULT = (*REPLY, "poll_url", "finished_at")
[_NUMBER] = listed(evaluations, "number")
_ITS_OUTCOME = select(OUTCOME).where(OF_RUN, evaluations.c.number == _NUMBER, IS_FINISHED)
_FINISHED = select(_NUMBER, _ITS_OUTCOME.scalar_subquery())
_RECALL = select(evaluations.c.run, evaluations.c.x, OUTCOME).where(
    among(evaluations.c.digest, "digests"), text(IS_CACHED)
)
_KEY = (OF_RUN, evaluations.c.number == bindparam("of_number"))
_FIND = select(evaluations).where(*_KEY)
_OPEN = select(evaluations).where(OF_RUN, IS_OPEN).order_by(evaluations.c.number)
_COUNT_OPEN = select(func.count()).where(OF_RUN, IS_OPEN).scalar_subquery()
_LAST_NUMBER = (
    select(evaluations.c.number)
    .where(OF_RUN, IS_ISSUED)
    .order_by(evaluations.c.number.desc())
    .limit(1)
    .scalar_subquery()
)
_COUNT_ISSUED = select(_LAST_NUMBER + 1)
_COUNT_DROPPED = select(func.count()).where(OF_RUN, text(IS_DROPPED))
_COUNT_FINISHED = select(_LAST_NUMBER + 1 - _COUNT_OPEN - _COUNT_DROPPED.scalar_subquery())


def candidate_id(position: int, number: int) -> str:
    return f"{position}-{number}" if number >= 0 else f"given-{-1 - number}"


def split_id(identifier: str) -> tuple[int, int]:
    """Return the position and the number in an id that matches `ID_PATTERN`."""
    position, number = identifier.split("-")
    return (0, -1 - int(number)) if position == "given" else (int(position), int(number))


def issue(connection: Connection, run: int, candidates: Mapping[int, bytes]) -> None:
    rows = ((number, _digest(run, x), x.decode()) for number, x in candidates.items())
    for part in parts(rows):
        connection.execute(_issuing(connection.dialect.name), {"of_run": run, "rows": part})


def record(connection: Connection, run: int, replies: Mapping[int, Reply]) -> set[int]:
    """Store results, and return their numbers. The first one for a candidate stays."""
    now = time.time()
    rows = [(number, *stored(reply), None, now) for number, reply in replies.items()]
    return update_open(connection, run, RESULT, rows)


def stored(reply: Reply) -> tuple[str | None, ...]:
    """Return the values of the columns in `REPLY`."""
    outcome = reply.outcome
    fitness, estimate = (None, outcome.fitness) if outcome.is_estimate else (outcome.fitness, None)
    values = map(_dump, (fitness, outcome.constraints, outcome.equalities))
    return *values, reply.info, reply.error, _dump(estimate)


def find(connection: Connection, run: int, number: int) -> Entry | None:
    return connection.execute(_FIND, {"of_run": run, "of_number": number}).first()


def update(connection: Connection, entry: Entry, **columns: Any) -> None:
    key = {"of_run": entry.run, "of_number": entry.number}
    connection.execute(evaluations.update().where(*_KEY).values(columns), key)


def moved(entry: Entry, x: str) -> dict[str, Any]:
    """Return the columns that say that `x` was tried in an entry's place."""
    if entry.number < 0:
        return {"x": x}
    proposed = entry.proposed or entry.x
    digest = _digest(entry.run, x.encode())
    return {"x": x, "digest": digest, "proposed": None if x == proposed else proposed}


def update_open(
    connection: Connection, run: int, columns: tuple[str, ...], rows: Sequence[tuple[Any, ...]]
) -> set[int]:
    """Set columns where there is no result yet, and return those numbers. A row begins with one."""
    update = _updating(connection.dialect.name, columns)
    return {number for (number,) in _execute(connection, update, run, rows)}


def update_from(
    dialect: str, columns: tuple[str, ...], rows: Select[*tuple[Any, ...]]
) -> ReturningInsert[*tuple[Any, ...]]:
    """Return an update of open entries, from a query of issued numbers and these columns.

    It is an insert in which every row conflicts, which is how to update many by their keys.
    """
    whole = rows.add_columns(_RUN, literal(0), literal(""))
    new = insert(dialect, evaluations).from_select(
        ["number", *columns, "run", "digest", "x"], whole
    )
    changes = {name: new.excluded[name] for name in columns}
    update = new.on_conflict_do_update(
        index_elements=("run", "number"), set_=changes, where=IS_OPEN
    )
    return update.returning(evaluations.c.number)


def recall(connection: Connection, run: int, texts: list[bytes]) -> dict[bytes, Outcome]:
    rows = connection.execute(_RECALL, {"digests": [_digest(run, x) for x in texts]}).all()
    return {x.encode(): Outcome(*orjson.loads(outcome)) for of, x, outcome in rows if of == run}


def finished(connection: Connection, run: int, numbers: Collection[int]) -> dict[int, Outcome]:
    rows = _execute(connection, _FINISHED, run, zip(numbers))
    return {number: Outcome(*orjson.loads(outcome)) for number, outcome in rows if outcome}


def results(
    connection: Connection, run: int, after: int, limit: int
) -> list[tuple[int, bytes, Outcome]]:
    later = select(evaluations.c.number, evaluations.c.x, OUTCOME).where(
        evaluations.c.run == run, evaluations.c.number > after, STANDS
    )
    rows = connection.execute(later.order_by(evaluations.c.number).limit(limit))
    return [(number, x.encode(), Outcome(*orjson.loads(outcome))) for number, x, outcome in rows]


def digests(run_ids: Collection[int], texts: Iterable[bytes]) -> list[int]:
    """Return the digests that these candidates would have in each of these runs."""
    return [_digest(run, x) for x in texts for run in run_ids]


def open_entries(connection: Connection, run: int) -> Sequence[Entry]:
    return connection.execute(_OPEN, {"of_run": run}).all()


def count_issued(connection: Connection, run: int) -> int:
    return connection.execute(_COUNT_ISSUED, {"of_run": run}).scalar() or 0


def count_dropped(connection: Connection, run: int) -> int:
    return connection.execute(_COUNT_DROPPED, {"of_run": run}).scalar_one()


def count_finished(connection: Connection, run: int) -> int:
    """Count from the last number and the open rows, which is quick in a long ledger."""
    return connection.execute(_COUNT_FINISHED, {"of_run": run}).scalar() or 0


def has_score(connection: Connection, job: int) -> bool:
    scored = select(evaluations.c.number).join(runs).where(evaluations.c.fitness.is_not(None))
    return (
        connection.execute(scored.where(runs.c.job == job, IS_ISSUED).limit(1)).first() is not None
    )


def commonest_error(connection: Connection, job: int) -> str | None:
    error = evaluations.c.error
    errors = select(error).join_from(evaluations, runs).where(runs.c.job == job, error.is_not(None))
    return connection.execute(
        errors.where(IS_ISSUED).group_by(error).order_by(func.count().desc()).limit(1)
    ).scalar()


@cache
def _issuing(dialect: str) -> Insert:
    # Without a WHERE, SQLite takes the ON of ON CONFLICT for a join's.
    rows = select(*listed(evaluations, "number", "digest", "x"), _RUN).where(true())
    new = insert(dialect, evaluations).from_select(["number", "digest", "x", "run"], rows)
    # A commit that seemed to fail, and is repeated, may have gone through.
    return new.on_conflict_do_nothing()


@cache
def _updating(dialect: str, columns: tuple[str, ...]) -> ReturningInsert[*tuple[Any, ...]]:
    number, *values = listed(evaluations, "number", *columns)
    return update_from(dialect, columns, select(number, *values).where(number <= _LAST_NUMBER))


def _execute(
    connection: Connection, statement: Any, run: int, rows: Iterable[tuple[Any, ...]]
) -> Iterator[Entry]:
    for part in parts(rows):
        yield from connection.execute(statement, {"of_run": run, "rows": part}).all()


def _digest(run: int, x: bytes) -> int:
    """Return a key that others may share. A run's keys lie together, in few pages of the index."""
    return (run % 2**31) << 32 | zlib.crc32(x)


def _dump(value: Any) -> str | None:
    return None if value is None else orjson.dumps(value).decode()
