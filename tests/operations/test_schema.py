import subprocess

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import inspect

from genepool.store.database import Database
from genepool.store.schema import migrate
from genepool.store.tables import metadata
from tests.support.deployment import GENEPOOL, clean_environment


@pytest.fixture(params=["sqlite", "postgresql"])
def new_database(request, tmp_path):
    def create(name):
        if request.param == "sqlite":
            return Database(f"sqlite:///{tmp_path / name}")
        return Database(request.getfixturevalue("postgres").new_database())

    return create


def reflect(database):
    """Describe what Alembic's comparison leaves out too: keys, and the conditions of indexes."""
    inspector = inspect(database.engine)
    indexes = {
        index["name"]: {key: str(value) for key, value in index.get("dialect_options", {}).items()}
        for table in metadata.tables
        for index in inspector.get_indexes(table)
    }
    keys = {
        table: (inspector.get_pk_constraint(table), inspector.get_foreign_keys(table))
        for table in metadata.tables
    }
    if not database.is_sqlite:
        return indexes, keys
    with database.read() as connection:
        counted = "SELECT name FROM sqlite_master WHERE sql LIKE '%AUTOINCREMENT%'"
        return indexes, keys, set(connection.exec_driver_sql(counted))


def test_the_migrations_give_the_schema_that_the_code_declares(new_database):
    migrated, declared = new_database("migrated"), new_database("declared")
    migrate(migrated)
    migrate(migrated)
    metadata.create_all(declared.engine)
    with migrated.read() as connection:
        # Alembic does not know that an index can be for one dialect. `reflect` compares it.
        options = {"include_object": lambda _, name, *rest: name != "jobs_by_change"}
        options["compare_server_default"] = True
        context = MigrationContext.configure(connection, opts=options)
        assert compare_metadata(context, metadata) == []
    assert reflect(migrated) == reflect(declared)


def test_a_database_from_a_newer_version_is_refused_plainly(tmp_path):
    url = f"sqlite:///{tmp_path / 'newer.db'}"
    migrate(database := Database(url))
    with database.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = 'future'")
    environment = clean_environment(database_url=url)
    ended = subprocess.run([GENEPOOL, "migrate"], env=environment, capture_output=True, text=True)
    assert ended.returncode == 1
    assert ended.stderr.startswith("Error: Cannot open the database: It was written by a newer")
