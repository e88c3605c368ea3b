"""Brings a database up to the current schema."""

from collections.abc import Callable

import structlog
from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import func, select

from genepool.store.cipher import Cipher
from genepool.store.database import OUTAGES, Database

_MIGRATION_LOCK = 0x67656E65

log = structlog.get_logger()


class NewerSchemaError(Exception):
    pass


def migrate(database: Database, load_cipher: Callable[[], Cipher] | None = None) -> None:
    """Only a database that holds secrets as plain text needs the cipher."""
    if database.is_sqlite:
        with database.read() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
    with database.write() as connection:
        if not database.is_sqlite:
            # Converting a large checkpoint can take longer than a worker may stay silent.
            connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
            # Several API processes may start at once.
            connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
        config = Config(attributes={"connection": connection, "load_cipher": load_cipher})
        config.set_main_option("script_location", "genepool_migrations:")
        try:
            command.upgrade(config, "head")
        except CommandError as error:
            raise NewerSchemaError(f"It was written by a newer version ({error})") from error
    if database.is_sqlite:
        _make_shrinkable(database)


def _make_shrinkable(database: Database) -> None:
    """Rewrite a file that cannot give space back. Without room for that, the next start tries.

    Such a file is from before secrets were encrypted, and this also wipes them from its free space.
    """
    try:
        with database.sole_writer() as connection:
            if not connection.exec_driver_sql("PRAGMA auto_vacuum").scalar():
                connection.exec_driver_sql("PRAGMA auto_vacuum = INCREMENTAL")
                try:
                    connection.exec_driver_sql("VACUUM")
                finally:
                    connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
    except OUTAGES as error:
        reason = str(getattr(error, "orig", error))
        log.warning(
            "until it is rewritten, the database cannot shrink and may hold old secrets",
            error=reason,
        )
