"""How often a run's worker has died in a row, with no progress in between."""

from sqlalchemy import Connection, case, select

from genepool.store.status import lock_job
from genepool.store.tables import runs

SUSPECT_CRASHES = 2
MAX_CRASHES = 5

AT_CLAIM = runs.c.crashes + case((runs.c.leased, 1), else_=0)
"""A run that is due and still leased has lost its owner."""


def is_suspect(connection: Connection, job: int) -> bool:
    suspects = select(runs.c.id).where(runs.c.job == job, runs.c.crashes >= SUSPECT_CRASHES)
    return connection.execute(suspects.limit(1)).first() is not None


def clear(connection: Connection, job: int) -> None:
    lock_job(connection, job)
    connection.execute(runs.update().where(runs.c.job == job).values(crashes=0))
