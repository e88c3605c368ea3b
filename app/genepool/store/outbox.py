"""Webhook messages that await delivery."""

import time
from collections.abc import Sequence
from typing import Any, TypeAlias

from sqlalchemy import Connection, Row, bindparam, func, select

from genepool.store.database import Database
from genepool.store.tables import outbox

Message: TypeAlias = Row[*tuple[Any, ...]]

_IS_DUE = outbox.c.due_at <= bindparam("now")
_DUE = select(outbox.c.id).where(_IS_DUE).order_by(outbox.c.due_at).limit(bindparam("most"))


def take_due(database: Database, most: int, seconds: float) -> Sequence[Message]:
    """Reserve messages for `seconds`. Any that is not settled by then falls due again."""
    now = time.time()
    with database.read() as connection:
        due = connection.execute(_DUE, {"now": now, "most": most}).scalars().all()
    if not due:
        return []
    reserve = outbox.update().where(outbox.c.id.in_(due), _IS_DUE).returning(outbox)
    with database.write() as connection:
        return connection.execute(
            reserve.values(due_at=now + seconds, attempts=outbox.c.attempts + 1), {"now": now}
        ).all()


def postpone(connection: Connection, message: str, seconds: float) -> None:
    connection.execute(
        outbox.update().where(outbox.c.id == message).values(due_at=time.time() + seconds)
    )


def discard(connection: Connection, message: str) -> None:
    connection.execute(outbox.delete().where(outbox.c.id == message))


def count_waiting(connection: Connection) -> int:
    return connection.execute(select(func.count()).select_from(outbox)).scalar_one()
