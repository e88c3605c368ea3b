"""Which worker processes are alive."""

import time

from sqlalchemy import Connection, func, or_, select

from genepool.store.tables import workers

_LONGEST_PRESENCE = 60


def announce(connection: Connection, worker: str, queue: str, seconds: float) -> None:
    withdraw(connection, worker)
    row = {"id": worker, "queue": queue, "alive_until": time.time() + seconds}
    connection.execute(workers.insert(), row)


def withdraw(connection: Connection, worker: str) -> None:
    long_dead = workers.c.alive_until < time.time() - 3600
    connection.execute(workers.delete().where(or_(workers.c.id == worker, long_dead)))


def count_alive(connection: Connection) -> dict[str, int]:
    """Return the number of processes by queue."""
    # A promise that reaches too far was made before the clock was set back.
    is_alive = workers.c.alive_until.between(now := time.time(), now + _LONGEST_PRESENCE)
    alive = select(workers.c.queue, func.count()).where(is_alive)
    return dict(connection.execute(alive.group_by(workers.c.queue)).all())
