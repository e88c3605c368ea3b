"""Accepts a job: resolve it, commit it, then wake a worker."""

import hashlib

from sqlalchemy import Connection
from sqlalchemy.exc import IntegrityError

from genepool.black_box.secrets import REVEAL
from genepool.engine.core.parts import FieldError
from genepool.jobs.service import QuotaError, Service
from genepool.spec.definition import Job
from genepool.spec.resolution import Resolution, resolve
from genepool.store import jobs
from genepool.store.datasets import datasets_of
from genepool.store.status import JobRow


def validate(service: Service, project: str, definition: Job) -> Resolution:
    return resolve(definition, datasets_of(service.database, project))


def submit(service: Service, project: str, definition: Job, key: str | None) -> JobRow:
    digest = _digest(definition) if key else None
    if earlier := _submitted_before(service, project, key, digest):
        return earlier
    resolution = validate(service, project, definition)
    try:
        with service.database.write() as connection:
            check_quota(service, connection, project)
            job = jobs.insert_job(connection, project, resolution, key or None, digest)
    except IntegrityError:
        if earlier := _submitted_before(service, project, key, digest):
            return earlier  # two requests with one key arrived together
        raise
    service.notifier.notify(job.queue, job.run_count)
    return job


def check_quota(service: Service, connection: Connection, project: str) -> None:
    if jobs.count_open(connection, project) >= (limit := service.settings.max_open_jobs):
        raise QuotaError(f"The project is at its limit of {limit} open jobs")


def _digest(definition: Job) -> str:
    """Defaults are left out, so that a later version's new settings leave it the same."""
    text = definition.model_dump_json(exclude_unset=True, context=REVEAL)
    return hashlib.sha256(text.encode()).hexdigest()


def _submitted_before(
    service: Service, project: str, key: str | None, digest: str | None
) -> JobRow | None:
    if not key:
        return None
    with service.database.read() as connection:
        job = jobs.find_submitted(connection, project, key)
    if job and job.request_digest not in (digest, None):
        raise FieldError("This key was used for a different job", "Idempotency-Key")
    return job
