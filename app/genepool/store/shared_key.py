"""Sees to it that all processes on one database use one secret key.

The database names its key by a fingerprint. A process that starts with another marks that as
contested, and any process that holds the key clears the mark. So a mismatch, which is refused, can
be told from a lost key, which is replaced, with no clock and with no writes in between.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import structlog
from sqlalchemy import select

from genepool.store.database import OUTAGES, Database, insert
from genepool.store.tables import secret_key

CHECK_SECONDS = 0.5
PATIENCE_SECONDS = 5.0

log = structlog.get_logger()


class KeyMismatchError(Exception):
    pass


def adopt(database: Database, fingerprint: str) -> None:
    """Make this the database's key, unless a running process has another."""
    if (current := _current(database)) is None:
        first = insert(database.engine.dialect.name, secret_key).on_conflict_do_nothing()
        with database.write() as connection:
            connection.execute(first, {"id": 1, "fingerprint": fingerprint})
        return adopt(database, fingerprint)
    if current.fingerprint == fingerprint:
        return None
    contested = (secret_key.c.fingerprint == current.fingerprint, secret_key.c.contested)
    _update(database, contested[0], contested=True)
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline and _current(database).contested:
        time.sleep(CHECK_SECONDS / 5)
    if _update(database, *contested, fingerprint=fingerprint, contested=False):
        log.warning("the secret key has changed; jobs whose secrets need the former one will pause")
    if _current(database).fingerprint != fingerprint:
        raise KeyMismatchError
    return None


@contextmanager
def defending(database: Database, fingerprint: str, on_loss: Callable[[], None]) -> Iterator[None]:
    """Answer for the key while inside. A process that is cut off meanwhile can be replaced."""
    done = threading.Event()

    def watch() -> None:
        while not done.wait(CHECK_SECONDS):
            with suppress(*OUTAGES):
                current = _current(database)
                if current and current.fingerprint != fingerprint:
                    return on_loss()
                if current and current.contested:
                    _update(database, secret_key.c.fingerprint == fingerprint, contested=False)
        return None

    (thread := threading.Thread(target=watch, name="secret key", daemon=True)).start()
    try:
        yield
    finally:
        done.set()
        thread.join(CHECK_SECONDS)


def _current(database: Database) -> Any:
    with database.read() as connection:
        return connection.execute(select(secret_key)).first()


def _update(database: Database, *conditions: Any, **columns: Any) -> bool:
    with database.write() as connection:
        return connection.execute(secret_key.update().where(*conditions), columns).rowcount > 0
