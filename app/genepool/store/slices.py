"""Commits a slice of work: history, checkpoint, new candidates and status, all or nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import orjson
from sqlalchemy import Connection, Row, bindparam, select, text

from genepool.engine.arrays import Floats
from genepool.engine.surrogates.importance.total_effects import Effects
from genepool.spec.summary import Tally, ending, eta, summarize
from genepool.store import fronts, history, leases, ledger, migrants
from genepool.store.leases import Lease
from genepool.store.status import JobRow, change_status, is_live, update_job, with_warnings
from genepool.store.tables import checkpoints, runs

RunRow: TypeAlias = Row[*tuple[Any, ...]]

_RUNS = select(runs).where(runs.c.job == bindparam("job")).order_by(runs.c.position)
_RUN_IDS = _RUNS.with_only_columns(runs.c.id)
_OF_RUN = checkpoints.c.run == bindparam("of_run")
_STATE = select(checkpoints.c.state).where(_OF_RUN)
PIECE_BYTES = 200_000_000
"""PostgreSQL sends bytes as twice as much text, and no row of over 1 GB."""
_PIECES = text(
    "SELECT substr(state, start, :size)"
    " FROM checkpoints, generate_series(1, octet_length(state), CAST(:size AS integer)) AS start"
    " WHERE run = :of_run"
)
_OVERWRITE = checkpoints.update().where(_OF_RUN)


@dataclass(frozen=True)
class Slice:
    tally: Tally
    state: bytes
    best: str
    """The run's best candidates as JSON."""
    columns: list[str]
    blocks: list[Floats]
    issued: dict[int, bytes] = field(default_factory=dict)
    emigrants: bytes | None = None
    warnings: Sequence[str] = ()
    revision: int = 0
    importance: list[Effects] | None = None
    """None keeps what is stored."""
    front: fronts.Merged | None = None


def commit(connection: Connection, job: JobRow, lease: Lease, work: Slice) -> None:
    """Write a slice for a job that `leases.hold` has returned."""
    history.append(connection, lease.run, work.columns, work.blocks)
    ledger.issue(connection, lease.run, work.issued)
    checkpoint = {"state": work.state, "best": work.best}
    if work.importance is not None:
        checkpoint["importance"] = orjson.dumps(work.importance).decode()
    if not connection.execute(_OVERWRITE, checkpoint | {"of_run": lease.run}).rowcount:
        connection.execute(checkpoints.insert(), checkpoint | {"run": lease.run})
    columns = vars(work.tally) | {"revision": work.revision}
    if job.queue == "compute" or work.tally.evaluations > lease.evaluations:
        columns["crashes"] = 0  # a black box's run also commits when it has only been reloaded
    if not lease.is_live or work.revision < job.revision:
        del columns["stop_reason"]  # the job has been stopped, or its limits or results changed
    leases.update_run(connection, lease, **columns)
    if work.emigrants is not None:
        migrants.post(connection, lease, work.tally.migrations + 1, work.emigrants)
    elif work.tally.stop_reason and job.run_count > 1:
        migrants.wake_waiting(connection, job.number)
    _update_status(connection, job, lease, work)


def list_runs(connection: Connection, job: int) -> Sequence[RunRow]:
    return connection.execute(_RUNS, {"job": job}).all()


def run_ids(connection: Connection, job: int) -> Sequence[int]:
    return connection.execute(_RUN_IDS, {"job": job}).scalars().all()


def load_checkpoint(connection: Connection, run: int) -> bytes | None:
    if connection.dialect.name == "postgresql":
        pieces = connection.execute(_PIECES, {"of_run": run, "size": PIECE_BYTES}).scalars()
        return b"".join(pieces) or None
    return connection.execute(_STATE, {"of_run": run}).scalar()


def _update_status(connection: Connection, job: JobRow, lease: Lease, work: Slice) -> None:
    rows, goal = list_runs(connection, job.number), orjson.loads(job.goal)
    tallies = [Tally.read(row) for row in rows]
    columns = summarize(goal, tallies)
    if work.warnings:
        columns["warnings"] = with_warnings(job.warnings, work.warnings)
    if sum(bool(tally.front_size) for tally in tallies) > 1:
        is_current = work.front is not None and work.front.basis == fronts.basis(rows, lease.run)
        if is_live(job) and all(tally.stop_reason for tally in tallies) and not is_current:
            raise fronts.UnmergedFrontError
        if work.front:
            fronts.save(connection, job.number, work.front)
        columns["front_size"] = work.front.size if work.front else job.front_size
    if not is_live(job):
        update_job(connection, job, **columns)
    elif end := ending(goal, tallies, lambda: ledger.commonest_error(connection, job.number)):
        change_status(
            connection, job, "failed" if end.error else "succeeded", **columns, **vars(end)
        )
    else:
        at_work = sum(row.leased for row in rows)
        update_job(connection, job, **columns, eta_seconds=eta(tallies, at_work))
