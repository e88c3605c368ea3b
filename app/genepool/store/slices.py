"""Commits a slice of work: history, checkpoint, new candidates and status, all or nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import orjson
from sqlalchemy import Connection, Row, bindparam, select

from genepool.engine.arrays import Floats
from genepool.engine.surrogates.importance.total_effects import Effects
from genepool.spec.solutions import RunBest, Solution, best_of
from genepool.spec.summary import Tally, ending, eta, summarize
from genepool.store import history, leases, ledger, migrants
from genepool.store.leases import Lease
from genepool.store.status import JobRow, change_status, is_live, update_job, with_warnings
from genepool.store.tables import checkpoints, runs

RunRow: TypeAlias = Row[*tuple[Any, ...]]

_RUNS = select(runs).where(runs.c.job == bindparam("job")).order_by(runs.c.position)
_RUN_IDS = _RUNS.with_only_columns(runs.c.id)
_OF_RUN = checkpoints.c.run == bindparam("of_run")
_STATE = select(checkpoints.c.state).where(_OF_RUN)
_OVERWRITE = checkpoints.update().where(_OF_RUN)
_BESTS = (
    select(runs.c.position, runs.c.violation, checkpoints.c.best, checkpoints.c.importance)
    .join_from(runs, checkpoints)
    .where(runs.c.job == bindparam("job"))
    .order_by(runs.c.position)
)


@dataclass(frozen=True)
class Slice:
    tally: Tally
    state: bytes
    best: list[Solution]
    columns: list[str]
    blocks: list[Floats]
    issued: dict[int, bytes] = field(default_factory=dict)
    emigrants: bytes | None = None
    warnings: Sequence[str] = ()
    revision: int = 0
    importance: list[Effects] | None = None
    """None keeps what is stored."""


def commit(connection: Connection, job: JobRow, lease: Lease, work: Slice) -> None:
    """Write a slice for a job that `leases.hold` has returned."""
    history.append(connection, lease.run, work.columns, work.blocks)
    ledger.issue(connection, lease.run, work.issued)
    checkpoint = {"state": work.state, "best": orjson.dumps(work.best).decode()}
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
    _update_status(connection, job, work.warnings)


def list_runs(connection: Connection, job: int) -> Sequence[RunRow]:
    return connection.execute(_RUNS, {"job": job}).all()


def run_ids(connection: Connection, job: int) -> Sequence[int]:
    return connection.execute(_RUN_IDS, {"job": job}).scalars().all()


def load_checkpoint(connection: Connection, run: int) -> bytes | None:
    return connection.execute(_STATE, {"of_run": run}).scalar()


def load_bests(connection: Connection, job: int) -> dict[int, RunBest]:
    """Return each run's best candidates, by the run's position."""
    rows = connection.execute(_BESTS, {"job": job})
    return {
        row.position: RunBest(
            orjson.loads(row.best),
            row.violation or 0.0,
            [Effects(**each) for each in orjson.loads(row.importance or "[]")],
        )
        for row in rows
    }


def _update_status(connection: Connection, job: JobRow, warnings: Sequence[str]) -> None:
    rows, goal = list_runs(connection, job.number), orjson.loads(job.goal)
    tallies = [Tally.read(row) for row in rows]
    columns = summarize(goal, tallies)
    if warnings:
        columns["warnings"] = with_warnings(job.warnings, warnings)
    if sum(bool(tally.front_size) for tally in tallies) > 1:
        columns["front_size"] = len(best_of(goal, load_bests(connection, job.number).values()))
    if not is_live(job):
        update_job(connection, job, **columns)
    elif end := ending(goal, tallies, lambda: ledger.commonest_error(connection, job.number)):
        change_status(
            connection, job, "failed" if end.error else "succeeded", **columns, **vars(end)
        )
    else:
        at_work = sum(row.leased for row in rows)
        update_job(connection, job, **columns, eta_seconds=eta(tallies, at_work))
