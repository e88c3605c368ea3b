"""Commits a slice of work: history, checkpoint, new candidates and status, all or nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import orjson
from sqlalchemy import Connection, Row, bindparam, select

from genepool.engine.arrays import Floats
from genepool.spec.solutions import Solution, best_of, standing, violation
from genepool.store import history, leases, ledger, migrants
from genepool.store.leases import Lease
from genepool.store.status import JobRow, change_status, is_live, update_job
from genepool.store.tables import checkpoints, runs

RunRow: TypeAlias = Row[*tuple[Any, ...]]

_RUNS = select(runs).where(runs.c.job == bindparam("job")).order_by(runs.c.position)
_RUN_IDS = _RUNS.with_only_columns(runs.c.id)
_OF_RUN = checkpoints.c.run == bindparam("of_run")
_STATE = select(checkpoints.c.state).where(_OF_RUN)
_OVERWRITE = checkpoints.update().where(_OF_RUN)
_BESTS = (
    select(runs.c.position, checkpoints.c.best)
    .join_from(runs, checkpoints)
    .where(runs.c.job == bindparam("job"))
    .order_by(runs.c.position)
)


@dataclass(frozen=True)
class Tally:
    generation: int
    evaluations: int
    cache_hits: int
    failures: int
    seconds: float
    progress: float
    migrations: int
    stop_reason: str | None


@dataclass(frozen=True)
class Slice:
    tally: Tally
    state: bytes
    best: list[Solution]
    columns: list[str]
    blocks: list[Floats]
    issued: dict[int, bytes] = field(default_factory=dict)
    emigrants: bytes | None = None


def commit(connection: Connection, job: JobRow, lease: Lease, work: Slice) -> None:
    """Write a slice for a job that `leases.hold` has returned."""
    history.append(connection, lease.run, work.columns, work.blocks)
    ledger.issue(connection, lease.run, work.issued)
    checkpoint = {"state": work.state, "best": orjson.dumps(work.best).decode()}
    if not connection.execute(_OVERWRITE, checkpoint | {"of_run": lease.run}).rowcount:
        connection.execute(checkpoints.insert(), checkpoint | {"run": lease.run})
    columns = vars(work.tally) | _best_columns(job, work.best)
    if job.queue == "compute" or work.tally.evaluations > lease.evaluations:
        columns["crashes"] = 0  # a black box's run also commits when it has only been reloaded
    if not lease.is_live:
        del columns["stop_reason"]  # the job has been stopped, or its limits have changed
    leases.update_run(connection, lease, **columns)
    if work.emigrants is not None:
        migrants.post(connection, lease, work.tally.migrations + 1, work.emigrants)
    elif work.tally.stop_reason and job.run_count > 1:
        migrants.wake_waiting(connection, job.number)
    _summarize(connection, job)


def list_runs(connection: Connection, job: int) -> Sequence[RunRow]:
    return connection.execute(_RUNS, {"job": job}).all()


def run_ids(connection: Connection, job: int) -> Sequence[int]:
    return connection.execute(_RUN_IDS, {"job": job}).scalars().all()


def load_checkpoint(connection: Connection, run: int) -> bytes | None:
    return connection.execute(_STATE, {"of_run": run}).scalar()


def load_bests(connection: Connection, job: int) -> dict[int, list[Solution]]:
    """Return each run's best candidates, by the run's position."""
    return {
        row.position: orjson.loads(row.best) for row in connection.execute(_BESTS, {"job": job})
    }


def _best_columns(job: JobRow, best: list[Solution]) -> dict[str, Any]:
    several = job.goal.startswith("[")
    return {
        "best_fitness": best[0]["fitness"] if best and not several else None,
        "violation": violation(best[0]) if best else None,
        "front_size": len(best) if several else None,
    }


def _summarize(connection: Connection, job: JobRow) -> None:
    all_runs, goal = list_runs(connection, job.number), orjson.loads(job.goal)
    scored = [run for run in all_runs if run.violation is not None]
    leader = min(
        scored, key=lambda run: standing(goal, run.best_fitness, run.violation), default=None
    )
    columns = {
        **{
            name: sum(getattr(run, name) for run in all_runs)
            for name in ("evaluations", "cache_hits", "failures")
        },
        "generation": min(run.generation for run in all_runs),
        "progress": sum(run.progress for run in all_runs) / len(all_runs),
        "best_fitness": leader and leader.best_fitness,
        "feasible": leader and leader.violation == 0,
        "front_size": leader and leader.front_size,
    }
    if isinstance(goal, list) and len(scored) > 1:
        fronts = load_bests(connection, job.number).values()
        columns["front_size"] = len(best_of(goal, [each for front in fronts for each in front]))
    if not is_live(job):
        update_job(connection, job, **columns)
    elif not all(run.stop_reason for run in all_runs):
        update_job(connection, job, **columns, eta_seconds=_eta(all_runs))
    elif leader is None or (
        leader.best_fitness is None and 0 < columns["failures"] == columns["evaluations"]
    ):
        cause = ledger.commonest_error(connection, job.number) or "The fitness is not finite"
        error = f"No candidate ever had a score. The commonest cause: {cause}"
        change_status(connection, job, "failed", **columns, error=error)
    else:
        change_status(connection, job, "succeeded", **columns, stop_reason=leader.stop_reason)


def _eta(all_runs: Sequence[RunRow]) -> float | None:
    """Extrapolate from the time spent so far, shared among the runs now at work."""
    done = sum(run.progress for run in all_runs)
    if not done:
        return None
    seconds_left = sum(run.seconds for run in all_runs) * (len(all_runs) - done) / done
    return float(round(seconds_left / max(sum(run.leased for run in all_runs), 1), 3))
