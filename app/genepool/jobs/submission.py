"""Accepts a job: resolve it, commit it, then wake a worker."""

from functools import partial

from sqlalchemy import Connection
from sqlalchemy.exc import IntegrityError

from genepool.black_box.replies import Reply
from genepool.black_box.secrets import REVEAL
from genepool.engine.core.parts import FieldError
from genepool.jobs.service import QuotaError, Service
from genepool.jobs.storage import require_space
from genepool.problems.fitness import BlackBox
from genepool.spec.definition import MAX_EVALUATED, Job
from genepool.spec.known import Known, as_text
from genepool.spec.resolution import Resolution, resolve
from genepool.spec.sources import find_results
from genepool.spec.tasks import build_task
from genepool.store import given, jobs, secrets, slices
from genepool.store.datasets import datasets_of
from genepool.store.status import JobRow


def validate(service: Service, project: str, definition: Job) -> Resolution:
    return _resolve(service, project, definition)[0]


def submit(service: Service, project: str, definition: Job, key: str | None) -> JobRow:
    digest = _digest(service, definition) if key else None
    if earlier := _submitted_before(service, project, key, digest):
        return earlier
    require_space(service, project)
    resolution, results = _resolve(service, project, definition)
    try:
        with service.database.write() as connection:
            check_quota(service, connection, project)
            job = jobs.insert_job(connection, project, resolution, key or None, digest)
            secrets.store(connection, job.number, resolution.spec, service.cipher)
            if results:
                given.add(connection, slices.run_ids(connection, job.number)[0], results)
    except IntegrityError:
        if earlier := _submitted_before(service, project, key, digest):
            return earlier  # two requests with one key arrived together
        raise
    service.notifier.notify(job.queue, job.run_count)
    return job


def check_quota(service: Service, connection: Connection, project: str) -> None:
    if jobs.count_open(connection, project) >= (limit := service.settings.max_open_jobs):
        raise QuotaError(f"The project is at its limit of {limit} open jobs")


def _resolve(
    service: Service, project: str, definition: Job
) -> tuple[Resolution, list[tuple[bytes, Reply]]]:
    """Return also the results that the job's ledger begins with."""
    datasets = datasets_of(service.database, project)
    found = find_results(definition, datasets, partial(_results_of, service, project))
    resolution = resolve(definition, datasets, found)
    if not (found.results and isinstance(definition.fitness, BlackBox)):
        return resolution, []
    task = build_task(resolution.spec, datasets, known=())
    return resolution, [(as_text(task, x), reply) for x, reply in found.results]


def _results_of(service: Service, project: str, identifier: str) -> list[Known]:
    with service.database.read() as connection:
        job = jobs.find_job(connection, project, identifier)
        if job and job.queue != "io":
            raise FieldError("Only a black box's job keeps its results")
        results = given.all_results(connection, job.number, MAX_EVALUATED + 1) if job else []
        if not jobs.find_job(connection, project, identifier):  # it may have gone meanwhile
            raise FieldError("No such job")
    return results


def _digest(service: Service, definition: Job) -> str:
    """Defaults are left out, so that a later version's new settings leave it the same."""
    text = definition.model_dump_json(exclude_unset=True, context=REVEAL)
    return service.cipher.digest(text)


def _submitted_before(
    service: Service, project: str, key: str | None, digest: str | None
) -> JobRow | None:
    if not key:
        return None
    with service.database.read() as connection:
        job = jobs.find_submitted(connection, project, key)
    is_comparable = job and (job.request_digest or "").startswith(service.cipher.fingerprint)
    if job and is_comparable and job.request_digest != digest:
        raise FieldError("This key was used for a different job", "Idempotency-Key")
    return job
