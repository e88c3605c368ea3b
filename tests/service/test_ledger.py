"""The ledger's bulk statements, which each database spells in its own way."""

import pytest

from genepool.black_box.replies import Reply, no_score
from genepool.engine.core.task import Outcome
from genepool.spec.definition import Job
from genepool.spec.resolution import resolve
from genepool.store import bulk, jobs, ledger, slices
from genepool.store.database import Database
from genepool.store.schema import migrate
from tests.support.jobs import external_job

AWKWARD = "\"\\ \n\t\x01 é 🧬 %s :rows ' [null]"


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, tmp_path):
    url = f"sqlite:///{tmp_path / 'ledger.db'}"
    if request.param == "postgresql":
        url = request.getfixturevalue("postgres").new_database()
    migrate(database := Database(url))
    yield database
    database.engine.dispose()


def new_run(connection):
    job = jobs.insert_job(
        connection, "default", resolve(Job.model_validate(external_job()), {}.get), None, None
    )
    return slices.run_ids(connection, job.number)[0]


def test_rows_come_back_as_written_however_they_are_split(database, monkeypatch):
    monkeypatch.setattr(bulk, "_PART_BYTES", 20)
    texts = {number: b'["\\u0000 \\" \xc3\xa9",%d]' % number for number in range(30)}
    outcomes = {number: Outcome([number / 7, -1e-310], [1.7e308]) for number in range(1, 20)}
    replies = {number: Reply(outcome, '"null"') for number, outcome in outcomes.items()}
    with database.write() as connection:
        run = new_run(connection)
        ledger.issue(connection, run, texts)
        ledger.record(connection, run, {0: no_score(AWKWARD)} | replies)
        assert not ledger.record(connection, run, dict.fromkeys((1, 30), no_score("Not open")))
        assert ledger.finished(connection, run, range(40)) == {0: Outcome(None)} | outcomes
        assert ledger.count_issued(connection, run) == 30
        assert ledger.count_finished(connection, run) == 20
        stored = [ledger.find(connection, run, number) for number in (0, 1)]
    assert [(each.x.encode(), each.info, each.error) for each in stored] == [
        (texts[0], None, AWKWARD),
        (texts[1], '"null"', None),
    ]


def test_the_cache_tells_apart_candidates_and_runs_with_one_digest(database, monkeypatch):
    monkeypatch.setattr(ledger, "_digest", lambda run, x: 2**63 - 1)
    with database.write() as connection:
        first, second = new_run(connection), new_run(connection)
        for run, x in (first, b"[1]"), (second, b"[2]"):
            ledger.issue(connection, run, {0: x, 1: b"[3]"})
            ledger.record(connection, run, {0: Reply(Outcome(5.0))})
        known = ledger.recall(connection, first, [b"[1]", b"[2]", b"[3]"])
    assert known == {b"[1]": Outcome(5.0)}


@pytest.mark.parametrize("database", ["postgresql"], indirect=True)
def test_an_old_open_candidate_does_not_make_a_step_read_the_whole_run(database):
    rows_read = "SELECT idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relname = 'evaluations'"

    def step(number):
        before = connection.exec_driver_sql(rows_read).scalar()
        ledger.update_open(connection, run, ("expiries",), [(0, 1), (number, 1)])
        ledger.finished(connection, run, [0, number])
        return connection.exec_driver_sql(rows_read).scalar() - before

    with database.write() as connection:
        run = new_run(connection)
        ledger.issue(connection, run, dict.fromkeys(range(20), b"[]"))
        for number in range(1, 20):
            step(number)  # the server settles on its plans while the table is small
        ledger.issue(connection, run, dict.fromkeys(range(20, 2000), b"[]"))
        assert 0 < step(1999) < 20


@pytest.mark.parametrize("database", ["postgresql"], indirect=True)
def test_a_connection_that_broke_while_idle_is_replaced(database):
    with database.read() as broken, database.read() as other:
        server_process = broken.exec_driver_sql("SELECT pg_backend_pid()").scalar()
        broken.close()
        other.exec_driver_sql(f"SELECT pg_terminate_backend({server_process}, 10000)")
    with database.read() as first, database.read() as second:
        assert [each.exec_driver_sql("SELECT 1").scalar() for each in (first, second)] == [1, 1]
