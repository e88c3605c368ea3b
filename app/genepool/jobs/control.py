"""Cancels, pauses, resumes, extends and deletes jobs. Workers notice at their next heartbeat."""

from collections.abc import Sequence

from pydantic import Field, JsonValue
from sqlalchemy import Connection

from genepool.answers import ACTIVE, ENDED, JobState
from genepool.black_box.secrets import SecretHeaders
from genepool.black_box.settings import Http, JmesPath, Timeout
from genepool.engine.core.parts import FieldError, Settings
from genepool.engine.core.stop import Stop
from genepool.jobs.service import ConflictError, Service, spec_of
from genepool.jobs.submission import check_quota
from genepool.spec.definition import Job
from genepool.spec.resolution import check_settings
from genepool.spec.stored import require_plugins
from genepool.store import budgets, jobs, leases, ledger, slices
from genepool.store.slices import RunRow
from genepool.store.status import JobRow, change_status, update_job


class EndpointChanges(Settings):
    headers: SecretHeaders = Field(default_factory=dict)
    """Replace the headers of the same names."""
    timeout_seconds: Timeout = 600
    fitness_path: JmesPath | None = None
    body: JsonValue = None


class Resumption(EndpointChanges):
    """Changes to the spec. What is left out stays as it is."""

    stop: Stop = Stop()
    """New limits, as totals. Null lifts a limit."""
    fitness: EndpointChanges = EndpointChanges()
    """The endpoint's settings can also be given here, where the spec has them."""


def cancel(service: Service, project: str, identifier: str) -> JobRow:
    return _stop(service, project, identifier, "cancelled")


def pause(service: Service, project: str, identifier: str) -> JobRow:
    job = _stop(service, project, identifier, "paused")
    if job.status in ENDED:
        raise ConflictError(f"The job has already ended as {job.status}")
    return job


def resume(service: Service, project: str, identifier: str, changes: Resumption) -> JobRow:
    with service.changing(project, identifier) as (connection, job):
        before = spec_of(connection, job)
        require_plugins(before)
        spec, runs = _merge(before, changes), slices.list_runs(connection, job.number)
        _check_totals(job, before.stop, spec.stop, _totals(connection, job, runs))
        if job.status == "succeeded":
            _check_extension(before.stop, spec, runs)
        if job.status in ENDED:
            check_quota(service, connection, project)
        jobs.replace_spec(connection, job.number, spec)
        budgets.set_limit(connection, job.number, spec.stop.evaluations)
        idle = leases.wake_up(connection, job.number, ended_too=True, stop_reason=None, crashes=0)
        job = update_job(connection, job, spec_version=job.spec_version + 1)
        if job.status not in ACTIVE:
            job = change_status(connection, job, "queued")
    service.notifier.notify(job.queue, idle)
    return job


def delete(service: Service, project: str, identifier: str) -> None:
    with service.changing(project, identifier) as (connection, job):
        jobs.delete_job(connection, job.number)


def _stop(service: Service, project: str, identifier: str, status: JobState) -> JobRow:
    with service.changing(project, identifier) as (connection, job):
        if job.status in ENDED or (job.status == status and not job.probing):
            return job
        # A sleeping run of a black box still has to stop its clock and close its history.
        idle = leases.wake_up(connection, job.number) if job.queue == "io" else 0
        job = change_status(connection, job, status)
    service.notifier.notify(job.queue, idle)
    return job


def _totals(connection: Connection, job: JobRow, runs: Sequence[RunRow]) -> dict[str, float]:
    """Return what is done, by the limit that it counts against."""
    # A result that has just been told is spent, though no worker has taken it in.
    stored = sum(ledger.count_finished(connection, run.id) for run in runs)
    return {
        "generations": max(run.generation for run in runs),
        "evaluations": max(job.evaluations, stored),
        "seconds": round(max(run.seconds for run in runs), 6),
    }


def _check_totals(job: JobRow, before: Stop, after: Stop, done: dict[str, float]) -> None:
    """Refuse a new limit below what is done. An open job may be cut short by time or generation."""
    for rule in done if job.status in ENDED else ["evaluations"]:
        limit = getattr(after, rule)
        if limit not in (None, getattr(before, rule)) and limit < done[rule]:
            totals = ", ".join(f"{name} {total}" for name, total in done.items())
            raise FieldError(f"This is a total, and so far the job has: {totals}", "stop", rule)


def _is_raised(rule: str, before: Stop, spec: Job) -> bool:
    old, new = getattr(before, rule, None), getattr(spec.stop, rule, None)
    if old is None or new is None:
        return old != new
    return bool(new < old if rule == "target" and spec.goal == "minimize" else new > old)


def _check_extension(before: Stop, spec: Job, runs: Sequence[RunRow]) -> None:
    """Refuse an extension that would end at once, since what ended each run still holds."""
    rules = {{"stall": "stall_generations"}.get(run.stop_reason, run.stop_reason) for run in runs}
    if "exhausted" in rules and before != spec.stop:
        return
    if not any(_is_raised(rule, before, spec) for rule in rules):
        ended = ", ".join(sorted(rules))
        raise ConflictError(
            f"The job ended by: {ended}. Raise that in `stop`, or lift it with null"
        )


def _merge(spec: Job, changes: Resumption) -> Job:
    stop = spec.stop.replace(**changes.stop.model_dump(exclude_unset=True))
    if not stop.is_bounded:
        raise FieldError("Keep at least one of generations, evaluations and seconds", "stop")
    fitness = spec.fitness
    for given in (changes, changes.fitness):
        for name in given.model_fields_set & EndpointChanges.model_fields.keys():
            if not isinstance(fitness, Http):
                raise FieldError("Only a job with http fitness has this setting", name)
            value = getattr(given, name)
            if name == "headers":
                replaced = {header.lower() for header in value}
                value = {
                    k: v for k, v in fitness.headers.items() if k.lower() not in replaced
                } | value
            fitness = fitness.replace(**{name: value})
    merged = spec.replace(stop=stop, fitness=fitness)
    check_settings(merged)
    return merged
