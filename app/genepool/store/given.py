"""The ledger's results that no run proposed: those of `evaluated`, and unplanned ones."""

import hashlib
import time
from collections.abc import Sequence

import orjson
from sqlalchemy import BigInteger, ColumnElement, Connection, func, literal, select, text

from genepool.black_box.replies import Reply
from genepool.engine.core.task import Outcome
from genepool.spec.definition import Job
from genepool.spec.known import Known, listed_results
from genepool.store import ledger
from genepool.store.bulk import listed, parts
from genepool.store.jobs import load_spec
from genepool.store.ledger import IS_ISSUED, OUTCOME, REPLY, STANDS, Entry
from genepool.store.slices import run_ids
from genepool.store.tables import IS_CACHED, evaluations

_COLUMNS = ("number", "digest", "x", *REPLY, "finished_at")
_NO_KEY = -1
"""A given row's digest is negative, so that no cache finds it. It names the request instead."""


def add(
    connection: Connection, run: int, results: Sequence[tuple[bytes, Reply]], key: str | None = None
) -> list[int]:
    """Store results in a locked job's first run, and return their numbers."""
    first, now = -1 - count(connection, run), time.time()
    digest = _digest(run, key) if key else _NO_KEY
    rows = [
        (first - index, digest, x.decode(), *ledger.stored(reply), now)
        for index, (x, reply) in enumerate(results)
    ]
    values = select(*listed(evaluations, *_COLUMNS), literal(run, BigInteger))
    for part in parts(rows):
        connection.execute(
            evaluations.insert().from_select([*_COLUMNS, "run"], values), {"rows": part}
        )
    return list(range(first, first - len(rows), -1))


def count(connection: Connection, run: int) -> int:
    lowest = select(func.min(evaluations.c.number)).where(evaluations.c.run == run, ~IS_ISSUED)
    return -(connection.execute(lowest).scalar() or 0)


def added_with(connection: Connection, run: int, key: str) -> list[int]:
    """Return the numbers of the results that a request with this key has stored."""
    same = select(evaluations.c.run, evaluations.c.number).where(
        evaluations.c.digest == _digest(run, key), text(IS_CACHED)
    )
    return sorted((number for of, number in connection.execute(same) if of == run), reverse=True)


def standing(connection: Connection, run: int) -> Sequence[Entry]:
    query = select(evaluations).where(evaluations.c.run == run, ~IS_ISSUED, STANDS)
    return connection.execute(query.order_by(evaluations.c.number.desc())).all()


def load(connection: Connection, job: int, spec: Job) -> list[Known]:
    """Return a job's given results that stand."""
    for run in run_ids(connection, job)[:1]:
        if count(connection, run):
            mine = (evaluations.c.run == run) & ~IS_ISSUED
            return _known(connection, mine, evaluations.c.number.desc(), limit=None)
    return only_in_spec(spec)


def only_in_spec(spec: Job) -> list[Known]:
    """Return the results of a job whose ledger has none given. Version 0.1 stored none there."""
    return listed_results(spec.evaluated) if isinstance(spec.evaluated, list) else []


def all_results(connection: Connection, job: int, limit: int) -> list[Known]:
    """Return the given results, and then up to `limit` of the job's own, each once."""
    spec = load_spec(connection, job)
    of_job = evaluations.c.run.in_(run_ids(connection, job))
    own = of_job & IS_ISSUED & evaluations.c.source_run.is_(None)
    paid = _known(connection, own, evaluations.c.run, evaluations.c.number, limit=limit)
    return [*load(connection, job, spec), *paid] if spec else []


def _known(
    connection: Connection,
    wanted: ColumnElement[bool],
    *order: ColumnElement[int],
    limit: int | None,
) -> list[Known]:
    query = select(evaluations.c.x, OUTCOME, evaluations.c.info, evaluations.c.error)
    rows = connection.execute(query.where(wanted, STANDS).order_by(*order).limit(limit))
    return [
        Known(orjson.loads(x), Reply(Outcome(*orjson.loads(outcome)[:4]), info, error))
        for x, outcome, info, error in rows
    ]


def _digest(run: int, key: str) -> int:
    return _NO_KEY - 1 - int.from_bytes(hashlib.sha256(f"{run}:{key}".encode()).digest()[:7])
