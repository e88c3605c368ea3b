"""Leases candidates from the ledger to the callers of `ask`."""

import math
from dataclasses import dataclass
from typing import Annotated, Any

import orjson
from pydantic import Field

from genepool.answers import ACTIVE
from genepool.black_box.settings import External
from genepool.engine.core.algorithm import Algorithm
from genepool.jobs.service import ConflictError, Service
from genepool.store import candidate_leases, leases, ledger, sharing
from genepool.store.slices import run_ids
from genepool.store.status import JobRow

MAX_BATCH = 10_000

LeaseSeconds = Annotated[float, Field(gt=0, le=30 * 86_400, allow_inf_nan=False)]


@dataclass(frozen=True)
class Handout:
    job: JobRow
    candidates: list[dict[str, Any]]
    more_is_coming: bool
    """Whether workers have just been asked to keep more candidates ready."""


def ask(
    service: Service, project: str, identifier: str, count: int, lease_seconds: float
) -> Handout:
    candidates: list[dict[str, Any]] = []
    with service.changing(project, identifier) as (connection, job):
        require_external(job)
        runs = candidate_leases.unfinished_runs(connection, job) if job.status in ACTIVE else ()
        if not runs:
            return Handout(job, [], False)
        gave_up, idle = False, sharing.settle(connection, job)  # a source's lease may have ended
        for run in runs:
            if len(candidates) < count:
                grant = candidate_leases.grant(
                    connection, run.id, count - len(candidates), lease_seconds
                )
                gave_up |= grant.gave_up
                candidates += [
                    {"id": ledger.candidate_id(run.position, number), "x": orjson.Fragment(x)}
                    for number, x in grant.candidates.items()
                ]
        demand = math.ceil((count + sum(run.out for run in runs)) / len(runs))
        is_news = gave_up or demand != runs[0].demand
        idle = leases.wake_up(connection, job.number, demand=demand) if is_news else idle
    service.notifier.notify("io", idle)
    return Handout(job, candidates, demand > runs[0].demand)


def can_top_up(service: Service, job: JobRow) -> bool:
    """Whether more candidates can follow before those that are out have been told.

    A search that works in batches issues each one whole, and then waits for its results.
    """
    if job.run_count > 1:
        return True
    spec = service.spec(job)
    is_asynchronous = isinstance(spec.fitness, External) and spec.fitness.asynchronous
    return is_asynchronous and isinstance(spec.algorithm, Algorithm) and spec.algorithm.streams


def count_told(service: Service, job: JobRow) -> int:
    """Return how many results are stored, including those that no worker has taken in yet."""
    with service.database.read() as connection:
        runs = run_ids(connection, job.number)
        return sum(ledger.count_finished(connection, run) for run in runs)


def require_external(job: JobRow) -> None:
    if job.fitness_type != "external":
        raise ConflictError("Only a job with external fitness can be asked and told")
