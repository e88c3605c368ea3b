"""Very large jobs through the service, with the memory that they take."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.bench import Bench, Section, Table
from benchmarks.parts.instances import TABLES, Definition, instance
from tests.support.deployment import Deployment

METHOD = """
One worker on SQLite, by the wall clock from the request to the result, with kernels already
compiled. Jobs have default settings, apart from what the case names and a population of 20 for the
million generations. Memory is each process's peak resident size during that case, which includes
some 150 MB of libraries and whatever the cases above it have left.
"""

SIZE = 100_000


def measure(bench: Bench) -> Section:
    service = bench.deploy(workers=1)
    rows = [
        _job(service, "OneMax of 100,000 bits", instance("onemax", SIZE)),
        _job(service, "A million generations of OneMax", _ga("onemax", 100, 20, 10**6)),
    ]
    for name, (fitness, table) in TABLES.items():
        columns = table(SIZE)
        content = _csv(columns)
        with _measured(service, f"Upload 100,000 rows of {len(columns)} columns") as row:
            dataset = service.api.upload(content, "table")
        job = {"fitness": fitness | {"dataset": dataset}}
        rows += [row, _job(service, f"`{name}` on those", job, instance(name, 100))]
    crowd = _ga("rastrigin", 30, SIZE, 100)
    rows.append(_job(service, "A population of 100,000 on Rastrigin, 100 generations", crowd))
    columns = ["Case", "Evaluations", "Best", "Seconds", "Worker, MB", "API, MB"]
    return Section("Large jobs", METHOD, [Table(columns, rows)])


def _ga(problem: str, length: int, population: int, generations: int) -> Definition:
    algorithm = {"type": "generational", "population_size": population}
    job: Any = instance(problem, length)
    return job | {"algorithm": algorithm, "stop": {"generations": generations}}


def _csv(columns: dict[str, np.ndarray]) -> bytes:
    rows = np.column_stack(list(columns.values())).round(3).tolist()
    return "\n".join(",".join(map(str, row)) for row in [list(columns), *rows]).encode()


def _job(service: Deployment, name: str, definition: Any, warming: Any = None) -> list:
    service.api.run((warming or definition) | {"stop": {"seconds": 0.5}})
    with _measured(service, name) as row:
        job = service.api.run(definition | {"seed": 1})
        assert job.last["status"] == "succeeded", job.last
        row[1:3] = f"{job.last['evaluations']:,}", job.result()["best"]["fitness"]
    return row


@contextmanager
def _measured(service: Deployment, name: str) -> Iterator[list]:
    """Give a row, and complete it with the time and the peaks of memory that Linux has noted."""
    folders = [Path(f"/proc/{each.pid}") for each in (service.server, *service.worker_processes())]
    for folder in folders:
        (folder / "clear_refs").write_text("5")  # resets the peak
    row: list[Any] = [name, "", ""]
    started = time.perf_counter()
    yield row
    seconds = time.perf_counter() - started
    api, *workers = map(_peak_megabytes, folders)
    row += [f"{seconds:.1f}", max(workers), api]


def _peak_megabytes(folder: Path) -> int:
    _, _, after = (folder / "status").read_text().partition("VmHWM:")
    return round(int(after.split()[0]) * 1024 / 10**6)
