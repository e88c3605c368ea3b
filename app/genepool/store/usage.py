"""How many bytes each project stores.

Workers measure jobs that have changed, and only where a quota is set, so writing costs no more.
"""

from collections import Counter
from typing import Any

from sqlalchemy import Connection, LargeBinary, Table, Text, func, literal, select, true

from genepool.store.database import Database, insert
from genepool.store.deletion import HIDDEN
from genepool.store.tables import (
    checkpoints,
    datasets,
    evaluations,
    history,
    job_sizes,
    jobs,
    migrants,
    runs,
    specs,
)

_BYTES_PER_ROW = 64
"""For its numbers, and its entries in indexes."""
_JOBS_AT_ONCE = 100


def measure_changed_jobs(database: Database) -> None:
    changed = (
        select(jobs.c.number, jobs.c.version)
        .outerjoin_from(jobs, job_sizes)
        .where(job_sizes.c.version.is_distinct_from(jobs.c.version), jobs.c.project != HIDDEN)
        .order_by(job_sizes.c.version.is_not(None), job_sizes.c.measurements)
        .limit(_JOBS_AT_ONCE)
    )
    with database.read() as connection:
        found = connection.execute(changed).all()
        sizes = [(job, version, _measure(connection, job)) for job, version in found]
    for job, version, size in sizes:
        with database.write() as connection:
            _note_size(connection, job, version, size)


def by_project(connection: Connection) -> Counter[str]:
    """A job that has yet to be measured counts as its spec."""
    of_job = func.coalesce(job_sizes.c.bytes, _row_bytes(connection, specs))
    of_jobs = select(jobs.c.project, func.sum(of_job)).select_from(
        jobs.join(specs).outerjoin(job_sizes, job_sizes.c.job == jobs.c.number)
    )
    of_datasets = select(datasets.c.project, func.sum(_row_bytes(connection, datasets)))
    used = Counter[str]()
    for query in (of_jobs.where(jobs.c.project != HIDDEN), of_datasets):
        for project, size in connection.execute(query.group_by(query.selected_columns[0])):
            used[project] += int(size)
    return used


def _measure(connection: Connection, job: int) -> int:
    of_job = select(runs.c.id).where(runs.c.job == job)
    parts = [(table, table.c.job == job) for table in (specs, runs, migrants)]
    parts += [(table, table.c.run.in_(of_job)) for table in (checkpoints, history, evaluations)]
    sums = (select(func.sum(_row_bytes(connection, table))).where(own) for table, own in parts)
    return sum(int(connection.execute(query).scalar() or 0) for query in sums)


def _note_size(connection: Connection, job: int, version: int, size: int) -> None:
    unless_deleted = (
        select(jobs.c.number, literal(version), literal(size))
        .where(jobs.c.number == job, true())
        .with_for_update(read=True, key_share=True)
    )
    new = insert(connection.dialect.name, job_sizes).from_select(
        ["job", "version", "bytes"], unless_deleted
    )
    changes = {"version": version, "bytes": size, "measurements": job_sizes.c.measurements + 1}
    connection.execute(new.on_conflict_do_update(index_elements=["job"], set_=changes))


def _row_bytes(connection: Connection, table: Table) -> Any:
    length = func.length if connection.dialect.name == "sqlite" else func.octet_length
    large = (column for column in table.c if isinstance(column.type, Text | LargeBinary))
    return sum((func.coalesce(length(column), 0) for column in large), literal(_BYTES_PER_ROW))
