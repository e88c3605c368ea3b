"""Where islands meet. Nobody leaves a migration until every island has come to it or ended."""

from dataclasses import dataclass

from sqlalchemy import Connection, and_, func, select

from genepool.store import leases
from genepool.store.database import insert
from genepool.store.leases import Lease
from genepool.store.tables import migrants, runs


@dataclass(frozen=True)
class Gathering:
    members: dict[int, bytes]
    """Each island's emigrants, by its position."""
    target_met: bool
    """Whether an island stayed away because it had met the target."""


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
        if gathering(connection, job, epoch):
            leases.wake_up(connection, job)


def wake_waiting(connection: Connection, job: int) -> None:
    """Wake the islands that may have been waiting for one that has just ended."""
    if connection.execute(select(migrants.c.epoch).where(migrants.c.job == job).limit(1)).first():
        leases.wake_up(connection, job)


def gathering(connection: Connection, job: int, epoch: int) -> Gathering | None:
    theirs = and_(
        migrants.c.job == job, migrants.c.epoch == epoch, migrants.c.position == runs.c.position
    )
    islands = connection.execute(
        select(runs.c.position, runs.c.stop_reason, migrants.c.members)
        .select_from(runs.outerjoin(migrants, theirs))
        .where(runs.c.job == job)
    ).all()
    absences = [island.stop_reason for island in islands if island.members is None]
    if None in absences:
        return None
    members = {island.position: island.members for island in islands if island.members is not None}
    return Gathering(members, "target" in absences)
