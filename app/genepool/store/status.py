"""A job's status: how it reads, and the one place where it changes."""

import secrets
import textwrap
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any, TypeAlias

import orjson
import structlog
from sqlalchemy import Connection, Row, bindparam, select

from genepool.answers import ACTIVE, ENDED, JobState, Status
from genepool.store.clock import stamped, timestamp
from genepool.store.tables import jobs, outbox

JobRow: TypeAlias = Row[*tuple[Any, ...]]

log = structlog.get_logger()

_MOST_WARNINGS, _LONGEST_WARNING = 30, 500
_FIELDS = tuple(Status.model_fields)
_TIMES = tuple(name for name in _FIELDS if name.endswith("_at"))
_NUMBERED = jobs.c.number == bindparam("job")
_LOCK = select(jobs).where(_NUMBERED).with_for_update(key_share=True)
_UPDATE = stamped(jobs.update().where(_NUMBERED).returning(jobs))


def describe(job: JobRow) -> dict[str, Any]:
    """Return the fields of `Status`, ready for orjson."""
    columns = job._mapping
    status = {name: columns[name] for name in _FIELDS}
    for name in ("tags", "goal", "warnings"):
        status[name] = orjson.Fragment(status[name])
    for name in _TIMES:
        status[name] = status[name] and datetime.fromtimestamp(status[name], UTC)
    return status


def is_live(job: JobRow) -> bool:
    """Whether workers should work on the job."""
    return bool(job.status in ACTIVE or job.probing)


def lock_job(connection: Connection, number: int) -> JobRow | None:
    return connection.execute(_LOCK, {"job": number}).first()


def update_job(connection: Connection, job: JobRow, **columns: Any) -> JobRow:
    """Write to a locked job anything but `status`."""
    version = {"job": job.number, "version": job.version + 1}
    return connection.execute(_UPDATE[connection.dialect.name], columns | version).one()


def with_warnings(stored: str, new: Iterable[str]) -> str:
    """Return a `warnings` column with these added, each once, within the size of a status."""
    cut = (textwrap.shorten(warning, _LONGEST_WARNING) for warning in new)
    warnings = list(dict.fromkeys((*orjson.loads(stored), *cut)))
    if len(warnings) > _MOST_WARNINGS:
        warnings[_MOST_WARNINGS - 1 :] = ["There are more warnings than a status can hold."]
    return orjson.dumps(warnings).decode()


def change_status(connection: Connection, job: JobRow, status: JobState, **columns: Any) -> JobRow:
    """Move a locked job to a new status, and queue its webhook in the same transaction."""
    now = timestamp()
    implied = {
        "status": status,
        "error": None,
        "probing": False,
        "stop_reason": None,
        "eta_seconds": None,
        "started_at": job.started_at or (now if status == "running" else None),
        "finished_at": now if status in ENDED else None,
    }
    changed = update_job(connection, job, **(implied | columns))
    if job.has_webhook and status in (*ENDED, "paused"):
        described = describe(changed)
        event = {"type": f"job.{status}", "timestamp": described["updated_at"], "data": described}
        payload = orjson.dumps(event, option=orjson.OPT_UTC_Z).decode()
        message = {"id": f"msg_{secrets.token_hex(12)}", "job": job.number, "payload": payload}
        connection.execute(outbox.insert(), message | {"due_at": now})
    log.info(f"job {status}", job_id=job.id, reason=changed.error or changed.stop_reason)
    return changed
