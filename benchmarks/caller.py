"""What several sections do as a caller of the service."""

import statistics
import time
from collections.abc import Callable

from tests.support.api import Api, JobHandle

BOX = {"type": "real", "length": 10, "low": -5, "high": 5}


def seconds(action: Callable[[], object], repeats: int = 1) -> float:
    """Return the median time that the action takes."""
    times = []
    for _ in range(repeats):
        started_at = time.perf_counter()
        action()
        times.append(time.perf_counter() - started_at)
    return statistics.median(times)


def black_box_job(fitness: dict, algorithm: dict, evaluations: int) -> dict:
    search = {"goal": "minimize", "encoding": BOX, "algorithm": algorithm}
    return search | {"fitness": fitness, "stop": {"evaluations": evaluations}}


def ask_and_tell(api: Api, algorithm: dict, count: int, evaluations: int) -> JobHandle:
    """Score a sphere, `count` candidates at a time, and return the job once it has ended."""
    job = api.submit(black_box_job({"type": "external"}, algorithm, evaluations))
    while (asked := job.post("ask", {"count": count}))["status"] == "running":
        results = [
            {"id": c["id"], "fitness": sum(v * v for v in c["x"])} for c in asked["candidates"]
        ]
        job.post("tell", {"results": results})
    job.wait()
    return job
