"""Every black-box evaluation: at once the cache, the log and the queue of open candidates.

A row is written in the transaction of the checkpoint that awaits it, so after a crash the two
agree and nothing has to be replayed.
"""

import hashlib
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import orjson
from sqlalchemy import Connection, Row, and_, bindparam, func, select

from genepool.engine.task import Outcome
from genepool.problems.replies import Reply
from genepool.store.database import insert
from genepool.store.tables import evaluations, runs

Entry: TypeAlias = Row[*tuple[Any, ...]]

OF_RUN = evaluations.c.run == bindparam("of_run")
IS_OPEN = evaluations.c.finished_at.is_(None)
UPDATE_OPEN = evaluations.update().where(
    OF_RUN, evaluations.c.number == bindparam("entry"), IS_OPEN
)

_OUTCOME = (evaluations.c.fitness, evaluations.c["constraints"])
_IS_FINISHED = evaluations.c.finished_at.is_not(None)
# PostgreSQL takes a new run for a small one, and would read all its rows for any condition on the
# run alone. So numbers come with their range, and a digest covers the run.
NUMBERED = and_(
    evaluations.c.number.in_(bindparam("keys")),
    evaluations.c.number.between(bindparam("lowest"), bindparam("highest")),
)
_RECALL = select(evaluations.c.run, evaluations.c.x, *_OUTCOME).where(
    evaluations.c.digest.in_(bindparam("keys")), _IS_FINISHED
)
_FINISHED = select(evaluations.c.number, *_OUTCOME).where(OF_RUN, NUMBERED, _IS_FINISHED)
_OPEN_NUMBERS = select(evaluations.c.number, IS_OPEN).where(OF_RUN, NUMBERED)
_OPEN = select(evaluations).where(OF_RUN, IS_OPEN).order_by(evaluations.c.number)


def candidate_id(position: int, number: int) -> str:
    return f"{position}-{number}"


def among(ordered: list[int]) -> dict[str, Any]:
    """Return the parameters of `NUMBERED`."""
    return {"keys": ordered, "lowest": ordered[0], "highest": ordered[-1]}


def issue(connection: Connection, run: int, candidates: Mapping[int, bytes]) -> None:
    rows = [
        {"run": run, "number": number, "digest": _digest(run, text), "x": text.decode()}
        for number, text in candidates.items()
    ]
    if rows:
        # A commit that seemed to fail, and is repeated, may have gone through.
        connection.execute(insert(connection, evaluations).on_conflict_do_nothing(), rows)


def record(connection: Connection, run: int, replies: Mapping[int, Reply]) -> None:
    """Store results. The first one for a candidate stays."""
    shared = {"of_run": run, "finished_at": time.time(), "poll_url": None}
    rows = [
        shared
        | {
            "entry": number,
            "fitness": _dump(reply.outcome.fitness),
            "constraints": _dump(reply.outcome.constraints),
            "info": reply.info,
            "error": reply.error,
        }
        for number, reply in replies.items()
    ]
    if rows:
        connection.execute(UPDATE_OPEN, rows)


def note_poll_url(connection: Connection, run: int, numbers: list[int], url: str | None) -> None:
    connection.execute(
        UPDATE_OPEN, [{"of_run": run, "entry": each, "poll_url": url} for each in numbers]
    )


def recall(connection: Connection, run: int, texts: list[bytes]) -> dict[bytes, Outcome]:
    rows = _lookup(connection, _RECALL, run, {_digest(run, text) for text in texts})
    return {
        x.encode(): _outcome(fitness, constraints)
        for of, x, fitness, constraints in rows
        if of == run
    }


def finished(connection: Connection, run: int, numbers: Collection[int]) -> dict[int, Outcome]:
    rows = _lookup(connection, _FINISHED, run, numbers)
    return {number: _outcome(fitness, constraints) for number, fitness, constraints in rows}


def openness(connection: Connection, run: int, numbers: Collection[int]) -> dict[int, bool]:
    """Say of each of these candidates that exists whether it still lacks a result."""
    return {
        number: bool(is_open)
        for number, is_open in _lookup(connection, _OPEN_NUMBERS, run, numbers)
    }


def open_entries(connection: Connection, run: int) -> Sequence[Entry]:
    return connection.execute(_OPEN, {"of_run": run}).all()


def count_finished(connection: Connection, run: int) -> int:
    """Count from the last number and the open rows, which is quick in a long ledger."""
    issued = select(func.coalesce(func.max(evaluations.c.number) + 1, 0)).where(OF_RUN)
    still_open = select(func.count()).where(OF_RUN, IS_OPEN)
    count = select(issued.scalar_subquery() - still_open.scalar_subquery())
    return int(connection.execute(count, {"of_run": run}).scalar_one())


def has_score(connection: Connection, job: int) -> bool:
    scored = select(evaluations.c.number).join(runs).where(evaluations.c.fitness.is_not(None))
    return connection.execute(scored.where(runs.c.job == job).limit(1)).first() is not None


def list_finished(connection: Connection, run: int, after: int, limit: int) -> Sequence[Entry]:
    later = select(evaluations).where(evaluations.c.run == run, evaluations.c.number > after)
    return connection.execute(
        later.where(_IS_FINISHED).order_by(evaluations.c.number).limit(limit)
    ).all()


def commonest_error(connection: Connection, job: int) -> str | None:
    error = evaluations.c.error
    errors = select(error).join_from(evaluations, runs).where(runs.c.job == job, error.is_not(None))
    return connection.execute(
        errors.group_by(error).order_by(func.count().desc()).limit(1)
    ).scalar()


def _lookup(connection: Connection, query: Any, run: int, keys: Collection[int]) -> Iterator[Entry]:
    ordered = sorted(keys)
    for start in range(0, len(ordered), 1000):  # databases limit a statement's parameters
        parameters = {"of_run": run} | among(ordered[start : start + 1000])
        yield from connection.execute(query, parameters).all()


def _digest(run: int, text: bytes) -> int:
    digest = hashlib.blake2b(text, digest_size=8, salt=run.to_bytes(8)).digest()
    return int.from_bytes(digest, signed=True)


def _dump(value: Any) -> str | None:
    return None if value is None else orjson.dumps(value).decode()


def _outcome(fitness: str | None, constraints: str | None) -> Outcome:
    return Outcome(orjson.loads(fitness or "null"), orjson.loads(constraints or "null"))
