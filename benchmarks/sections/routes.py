"""Every route, the client and the command line, at one size and at ten times that size."""

import json
import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from benchmarks.bench import Bench, Section, Table
from benchmarks.caller import BOX, ask_and_tell, seconds
from genepool.client import Client
from tests.support.api import JobHandle
from tests.support.deployment import GENEPOOL, Deployment

METHOD = """
Milliseconds for each action on 1,000 and on 10,000 rows: cities, generations, members, evaluations,
bits or lines, as the action has them. Each is the median of three, and includes the caller's own
work.
"""

Action = Callable[[], Any]


def measure(bench: Bench) -> Section:
    figures: dict[str, list[float]] = {}
    for on_celery in (False, True):
        service = bench.deploy(on_celery=on_celery)
        for rows in (1000, 10_000):
            for name, action in _actions(service, rows):
                figures.setdefault(name, []).append(round(1000 * seconds(action, 3), 1))
        service.__exit__()
    columns = [
        f"{store}, {rows}" for store in ("SQLite", "PostgreSQL") for rows in ("1,000", "10,000")
    ]
    ranked = sorted(figures.items(), key=lambda item: -max(item[1]))
    table = Table(["Action", *columns], [[name, *times] for name, times in ranked])
    return Section("Routes, client and command line", METHOD, [table])


def _sphere(population: int, generations: int) -> dict:
    algorithm = {"type": "generational", "population_size": population}
    fitness = {"type": "sphere", "dimensions": 10}
    return {"fitness": fitness, "algorithm": algorithm, "stop": {"generations": generations}}


def _actions(service: Deployment, rows: int) -> Iterator[tuple[str, Action]]:
    api, client = service.api, Client(service.api.url)
    points = np.random.default_rng(rows).random((rows, 2)).round(6).tolist()
    tour = {"fitness": {"type": "tsp", "coordinates": points}, "stop": {"generations": 0}}
    tour["algorithm"] = {"type": "generational"}
    table = "\n".join(["a,b", *(f"{a},{b}" for a, b in points)]).encode()
    cities = "\n".join(f"{n} {a} {b}" for n, (a, b) in enumerate(points, 1))
    tsplib = f"DIMENSION: {rows}\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n{cities}".encode()
    routed, long, wide = (api.run(job) for job in (tour, _sphere(10, rows - 1), _sphere(rows, 1)))
    asked_and_told = partial(ask_and_tell, api, {"type": "generational"}, 1000, rows)
    paid = asked_and_told()
    uploaded = api.upload(table, "table")
    binary = {"type": "binary", "length": rows}
    idle = api.submit({"goal": "maximize", "encoding": binary, "fitness": {"type": "external"}})
    job_file = service.folder / "job.json"
    job_file.write_text(json.dumps(_sphere(10, rows - 1)))

    def get(job: JobHandle, part: str) -> Action:
        return lambda: api.request("GET", f"{job.path}/{part}")

    def command(*arguments: str) -> Action:
        environment = service.environment | {"GENEPOOL_URL": api.url}
        return lambda: subprocess.run(
            [GENEPOOL, *arguments], env=environment, capture_output=True, check=True
        )

    def pause_and_resume() -> None:
        idle.post("pause")
        idle.post("resume")

    def minimize() -> None:
        client.minimize(sum, BOX, evaluations=rows // 10, algorithm={"type": "steady_state"})

    yield "Validate a tour", lambda: api.post("/v1/jobs/validate", tour)
    yield "Submit a tour, and wait for generation 0", lambda: api.run(tour)
    yield "Submit a tour, and cancel it", lambda: api.submit(tour).post("cancel")
    yield "Submit a tour, and delete it", lambda: api.request("DELETE", api.submit(tour).path)
    yield "Upload a table", lambda: api.upload(table, "table")
    yield "Upload a TSPLIB file", lambda: api.upload(tsplib, "tsplib")
    yield "A table's summary", lambda: api.get(f"/v1/datasets/{uploaded}")
    yield "Pause and resume", pause_and_resume
    yield "Status", routed.status
    yield "Spec", get(routed, "spec")
    yield "Result, with a route", get(routed, "result")
    yield "History", get(long, "history?limit=10000")
    yield "History as CSV", get(long, "history?format=csv")
    yield "History in 500 points", get(long, "history?points=500")
    yield "Events", get(long, "events")
    yield "Population", get(wide, "population?limit=10000")
    yield "Evaluations", get(paid, "evaluations?limit=10000")
    yield "Evaluations as CSV", get(paid, "evaluations?format=csv")
    yield "A whole job by ask and tell, 1,000 at a time", asked_and_told
    yield "Catalogue", lambda: api.get("/v1/catalog")
    yield "Metrics", lambda: api.request("GET", "/metrics")
    for path in "/healthz", "/readyz", "/openapi.json", "/docs", "/":
        yield f"`{path}`", partial(api.request, "GET", path)
    yield "Client: history", lambda: list(client.job(long.id).history())
    yield "Client: evaluations", lambda: list(client.job(paid.id).evaluations())
    yield "Client: `minimize`, for a tenth as many evaluations", minimize
    yield "`genepool run`", command("run", str(job_file))
    yield "`genepool jobs export`", command("jobs", "export", long.id)
    yield "`genepool jobs list`", command("jobs", "list")
