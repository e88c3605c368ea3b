"""The service around the engine: polls, small jobs, starting, stopping and large stores."""

import asyncio
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import aiohttp
import uvloop
from sqlalchemy import select

from benchmarks.bench import Bench, Section, Table
from benchmarks.caller import seconds
from benchmarks.servers import started
from benchmarks.workloads import WORKLOADS
from genepool.store.tables import jobs
from tests.support.api import Api
from tests.support.deployment import Deployment

METHOD = """
The service has two processes for built-in fitness, and shares the machine's cores with its
database, its broker and this client. Latencies are medians unless they say otherwise. A tiny job is
ten generations of 20 bit strings. The bare handler is FastAPI with one SQLAlchemy Core query of the
same row, and both are polled over 16 connections. The 100,000 stored jobs are copies of one job's
row. The last four rows are for the embedded service; a fresh install has its packages and an
empty kernel cache.
"""

TINY = {
    "fitness": {"type": "onemax", "length": 20},
    "algorithm": {"type": "generational", "population_size": 20},
    "stop": {"generations": 10},
}
BUSY = WORKLOADS[0].definition() | {"seed": 1}


def measure(bench: Bench) -> Section:
    figures: dict[str, list[Any]] = {}
    for on_celery in (False, True):
        service = bench.deploy(on_celery=on_celery, max_requests_per_second=10**6)
        for warming in [TINY, *(w.definition() for w in WORKLOADS)]:
            service.api.run(warming | {"runs": 4, "stop": {"seconds": 0.3}})
        for part in (_polls, _tiny_jobs, _scaling, _large_store):
            for name, figure in part(service).items():
                figures.setdefault(name, []).append(figure)
        service.__exit__()
    rows = [[name, *both] for name, both in figures.items()]
    rows += [[name, figure, ""] for name, figure in (_after_compiling() | _starting()).items()]
    return Section(
        "The service", METHOD, [Table(["What", "SQLite", "PostgreSQL and Celery"], rows)]
    )


def _latency(action: Callable[[], Any], repeats: int = 9) -> str:
    return f"{1000 * seconds(action, repeats):.1f} ms"


async def _poll(url: str, count: int, per_second: float | None = None) -> list[float]:
    """Return each poll's latency: from when it was due if paced, or else over 16 connections."""
    latencies, started_at, numbers = [], time.perf_counter(), iter(range(count))

    async def poller(session: aiohttp.ClientSession) -> None:
        for number in numbers:
            due = started_at + number / per_second if per_second else time.perf_counter()
            await asyncio.sleep(due - time.perf_counter())
            async with session.get(url, raise_for_status=True) as response:
                await response.read()
            latencies.append(time.perf_counter() - due)

    async with aiohttp.ClientSession() as session:
        await asyncio.gather(*(poller(session) for _ in range(16)))
    return latencies


def _polls(service: Deployment) -> dict[str, str]:
    api = service.api
    path = api.run(TINY).path
    with started("status", str(service.database.engine.url)) as bare:
        rounds = [
            [
                4000 / seconds(lambda url=url: uvloop.run(_poll(url + path, 4000)))
                for url in (api.url, bare)
            ]
            for _ in range(3)
        ]
    own, plain = map(statistics.median, zip(*rounds, strict=True))
    busy = api.submit(BUSY | {"runs": 2, "stop": {"seconds": 60}})
    latencies = uvloop.run(_poll(api.url + busy.path, 2000, per_second=200))
    busy.post("cancel")
    p99 = 1000 * statistics.quantiles(latencies, n=100)[-1]
    return {
        "Status polls a second": f"{own:,.0f}",
        "The same, as a share of a bare handler's": f"{own / plain:.0%}",
        "p99 of 200 polls a second while both cores run jobs": f"{p99:.1f} ms",
    }


def _tiny_jobs(service: Deployment) -> dict[str, str]:
    api = service.api
    latency = _latency(lambda: api.run(TINY).result(), 51)
    with ThreadPoolExecutor(8) as pool:
        spent = seconds(lambda: list(pool.map(lambda _: api.run(TINY).result(), range(500))))
    return {
        "A tiny job, from submission to result": latency,
        "Tiny jobs a second, from 8 clients": f"{500 / spent:.0f}",
    }


def _scaling(service: Deployment) -> dict[str, str]:
    api, long = service.api, BUSY | {"stop": {"generations": 300_000}}
    one, two = (seconds(lambda runs=runs: api.run(long | {"runs": runs})) for runs in (1, 2))
    jobs = [api.submit(BUSY | {"stop": {"seconds": 60}}) for _ in range(2)]
    jobs[1].until(lambda status: status["generation"] > 50_000)
    for job in jobs:
        job.post("cancel")
    time.sleep(0.5)
    workers = service.worker_processes()
    before = sum(sum(each.cpu_times()[:2]) for each in workers)
    time.sleep(1)
    after_cancel = sum(sum(each.cpu_times()[:2]) for each in workers) - before
    return {
        "Two runs on two workers, as a multiple of one": f"{2 * one / two:.2f}",
        "Workers' CPU use from half a second after a cancel": f"{after_cancel:.0%}",
        "The largest worker's memory after the engine workloads": _memory(service),
    }


def _memory(service: Deployment) -> str:
    return f"{max(each.memory_info().rss for each in service.worker_processes()) / 1e6:.0f} MB"


def _after_compiling() -> dict[str, str]:
    with tempfile.TemporaryDirectory() as folder, _fresh_install(folder, workers=1) as service:
        for workload in WORKLOADS:
            service.api.run(workload.definition() | {"stop": {"seconds": 1}})
        return {"A worker's memory if it has had to compile all five workloads": _memory(service)}


def _fresh_install(folder: str, workers: int = 2) -> Deployment:
    service = Deployment(folder, workers=workers)
    service.environment["NUMBA_CACHE_DIR"] = os.path.join(folder, "kernels")
    return service


def _large_store(service: Deployment) -> dict[str, str]:
    api = service.api
    long = api.run(TINY | {"stop": {"generations": 1_000_000}})
    with service.database.write() as connection:
        row = dict(connection.execute(select(jobs).where(jobs.c.id == long.id)).one()._mapping)
        del row["number"]
        connection.execute(jobs.insert(), [row | {"id": f"copy{n}"} for n in range(100_000)])
    return {
        "100,000 jobs: the first page of the list": _latency(lambda: api.get("/v1/jobs")),
        "100,000 jobs: the running ones": _latency(lambda: api.get("/v1/jobs?status=running")),
        "100,000 jobs: those changed lately": _latency(
            lambda: api.get("/v1/jobs?changed_after=2100-01-01T00:00:00Z")
        ),
        "A million generations: the status": _latency(long.status),
        "A million generations: the history in 1,000 points": _latency(
            lambda: long.get("history?points=1000")
        ),
    }


def _starting() -> dict[str, str]:
    def first_result(api: Api) -> None:
        api.run(
            {"fitness": {"type": "rastrigin", "dimensions": 10}, "stop": {"evaluations": 20_000}}
        ).result()

    with tempfile.TemporaryDirectory() as folder:
        service = _fresh_install(folder)
        started_at = time.perf_counter()
        with service:
            first_result(service.api)
            fresh = time.perf_counter() - started_at
        started_at = time.perf_counter()
        with service:
            service.api.get("/readyz")
            ready = time.perf_counter() - started_at
            first_result(service.api)
            later = time.perf_counter() - started_at
    return {
        "A fresh install's first result, with `auto`, from the command's start": f"{fresh:.1f} s",
        "A later start, until ready": f"{ready:.1f} s",
        "A later start, until its first result": f"{later:.1f} s",
    }
