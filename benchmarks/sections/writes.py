"""What each kind of job writes to PostgreSQL."""

from collections.abc import Callable
from functools import partial

from benchmarks.bench import Bench, Section, Table
from benchmarks.caller import ask_and_tell, black_box_job
from benchmarks.servers import started
from genepool.store.database import Database
from tests.support.api import Api

_COUNTERS = """SELECT pg_snapshot_xmax(pg_current_snapshot())::text::bigint,
    pg_current_wal_insert_lsn() - '0/0', pg_database_size(current_database())"""
_GA = {"seed": 1, "algorithm": {"type": "generational", "population_size": 100}}

METHOD = """Each workload runs alone on Celery and PostgreSQL with default settings, as a
generational algorithm with 100 members. The figures are the growth of the server's count of
writing transactions, of its write-ahead log, and of the database on disk, which includes
dead rows that autovacuum has not yet reached."""


def measure(bench: Bench) -> Section:
    service = bench.deploy(on_celery=True, workers=1)
    api, url = service.api, bench.stack.enter_context(started("endpoint"))
    http = partial(_called, api, f"{url}/instant")
    asked = partial(ask_and_tell, api, _GA["algorithm"])
    workloads: list[tuple[str, str, Callable[[int], object], int]] = [
        ("Tiny built-in jobs", "job", partial(_tiny, api), 200),
        ("Rastrigin, 30 variables", "second", partial(_timed, api, 30), 10),
        ("Rastrigin, 1,000 variables", "second", partial(_timed, api, 1000), 10),
        ("HTTP, 10 variables, one call at a time", "evaluation", partial(http, 1, 1), 1000),
        ("HTTP, 32 calls at a time", "evaluation", partial(http, 32, 1), 3000),
        ("HTTP, batches of 100", "evaluation", partial(http, 1, 100), 10_000),
        ("Ask and tell, one at a time", "evaluation", partial(asked, 1), 500),
        ("Ask and tell, 100 at a time", "evaluation", partial(asked, 100), 5000),
    ]
    rows: list[list[str | int | float]] = []
    for name, unit, work, count in workloads:
        work(max(count // 10, 1))  # compiles, and makes the tables' first pages
        before = _counters(service.database)
        work(count)
        spent = [(b - a) / count for a, b in zip(before, _counters(service.database), strict=True)]
        rows.append([name, unit, spent[0], spent[1] / 1000, spent[2] / 1000])
    columns = ["Workload", "Per", "Transactions", "kB logged", "kB stored"]
    return Section("Database writes", METHOD, [Table(columns, rows)])


def _counters(database: Database) -> list[float]:
    with database.read() as connection:
        return [float(value) for value in connection.exec_driver_sql(_COUNTERS).one()]


def _tiny(api: Api, jobs: int) -> None:
    for _ in range(jobs):
        api.run(_GA | {"fitness": {"type": "sphere", "dimensions": 5}, "stop": {"generations": 10}})


def _timed(api: Api, dimensions: int, seconds: int) -> None:
    fitness = {"type": "rastrigin", "dimensions": dimensions}
    api.run(_GA | {"fitness": fitness, "stop": {"seconds": seconds}})


def _called(api: Api, url: str, concurrency: int, batch_size: int, evaluations: int) -> None:
    fitness = {"type": "http", "url": url, "concurrency": concurrency, "batch_size": batch_size}
    api.run(black_box_job(fitness, _GA["algorithm"], evaluations))
