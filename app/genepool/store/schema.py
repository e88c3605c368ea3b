"""Brings a database up to the current schema."""

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import func, select

from genepool.store.database import Database

_MIGRATION_LOCK = 0x67656E65


class NewerSchemaError(Exception):
    pass


def migrate(database: Database) -> None:
    if database.is_sqlite:
        with database.read() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
    with database.write() as connection:
        if not database.is_sqlite:
            # Converting a large checkpoint can take longer than a worker may stay silent.
            connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
            # Several API processes may start at once.
            connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", "genepool_migrations:")
        try:
            command.upgrade(config, "head")
        except CommandError as error:
            raise NewerSchemaError(f"It was written by a newer version ({error})") from error
