"""Databases as people really have them."""

import pytest
from sqlalchemy import event, exc

from genepool.spec.definition import Job
from genepool.spec.resolution import resolve
from genepool.store import database as databases
from genepool.store import jobs, wal
from genepool.store.database import Database
from genepool.store.libpq import connection_url
from genepool.store.schema import migrate
from tests.support.jobs import external_job

NAME = "Größe ≤ 3"


def encoded_as(postgres, encoding):
    return postgres.new_database(options=f"ENCODING {encoding} LOCALE 'C' TEMPLATE template0")


def test_a_database_with_no_encoding_holds_any_text(postgres):
    migrate(database := Database(encoded_as(postgres, "SQL_ASCII")))
    resolution = resolve(Job.model_validate(external_job() | {"name": NAME}), {}.get)
    with database.write() as connection:
        jobs.insert_job(connection, "default", resolution, None, None)
        [job] = jobs.list_jobs(connection, "default", jobs.JobFilter(text="GRÖ"), None, 9)
        assert job.name == jobs.load_spec(connection, job.number).name == NAME
    database.engine.dispose()


def test_an_encoding_that_cannot_hold_all_text_is_refused_at_the_start(postgres):
    with pytest.raises(ValueError, match="Its encoding is LATIN1"):
        migrate(Database(encoded_as(postgres, "LATIN1")))


def test_of_several_hosts_one_that_answers_is_used(postgres, tmp_path):
    no_socket = str(tmp_path).replace("/", "%2F")
    database = Database(postgres.url().replace("@", f"@{no_socket}:1,"))
    with database.read() as connection:
        assert connection.exec_driver_sql("SHOW port").scalar() == str(postgres.port)
    database.engine.dispose()


def test_a_url_is_read_as_libpq_reads_it():
    url = connection_url("postgres://u:a,b%40@[::1]:1,two/db?connect_timeout=20")
    assert (url.username, url.password, url.database) == ("u", "a,b@", "db")
    wanted = {"host": "::1,two", "port": "1,5432", "target_session_attrs": "read-write"}
    assert dict(url.query).items() >= (wanted | {"connect_timeout": "20"}).items()


def test_no_sqlite_writer_begins_until_a_commit_and_its_checkpoint_are_over(tmp_path, monkeypatch):
    monkeypatch.setattr(wal, "HAS_RESET_BUG", True)
    url, refusals = f"sqlite:///{tmp_path / 'genepool.db'}", []
    migrate(Database(url))
    first, second = Database(url), Database(url)
    monkeypatch.setattr(databases, "_PATIENCE_SECONDS", 0.05)

    @event.listens_for(first.engine, "after_cursor_execute")
    def write_as_commit_returns(connection, cursor, statement, *_):
        if statement == "COMMIT":
            with pytest.raises(exc.TimeoutError) as refusal, second.write():
                pass
            refusals.append(refusal)

    with first.write():
        pass
    with second.write():
        assert len(refusals) == 1
