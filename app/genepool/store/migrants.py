"""Where islands meet. Nobody leaves a migration until every island has come to it or ended."""

from sqlalchemy import Connection, and_, func, select

from genepool.engine.runs.islands import Exchange, complete_exchange
from genepool.store import leases
from genepool.store.database import insert
from genepool.store.leases import Lease
from genepool.store.tables import migrants, runs


def post(connection: Connection, lease: Lease, epoch: int, members: bytes) -> None:
    job = lease.job.number
    row = {"job": job, "epoch": epoch, "position": lease.position, "members": members}
    once = insert(connection.dialect.name, migrants).on_conflict_do_nothing()
    if connection.execute(once.returning(migrants.c.job), row).first():
        # An island that has ended may be extended, and will then need the epochs that it missed.
        passed = select(func.min(runs.c.migrations)).where(runs.c.job == job).scalar_subquery()
        connection.execute(
            migrants.delete().where(migrants.c.job == job, migrants.c.epoch <= passed)
        )
        if exchange(connection, job, epoch):
            leases.wake_up(connection, job)


def wake_waiting(connection: Connection, job: int) -> None:
    """Wake the islands that may have been waiting for one that has just ended."""
    if connection.execute(select(migrants.c.epoch).where(migrants.c.job == job).limit(1)).first():
        leases.wake_up(connection, job)


def exchange(connection: Connection, job: int, epoch: int) -> Exchange | None:
    theirs = and_(
        migrants.c.job == job, migrants.c.epoch == epoch, migrants.c.position == runs.c.position
    )
    islands = connection.execute(
        select(runs.c.position, runs.c.stop_reason, migrants.c.members)
        .select_from(runs.outerjoin(migrants, theirs))
        .where(runs.c.job == job)
    ).all()
    emigrants = {each.position: each.members for each in islands if each.members is not None}
    return complete_exchange(emigrants, {each.position: each.stop_reason for each in islands})
