"""Makes the database that `test_upgrade.py` opens, and notes what its release answered.

Give it the release's last migration and a checkout of the release:

    python -m tests.operations.released.make 0001 ../genepool-0.1.0
"""

import itertools
import json
import lzma
import os
import sqlite3
import sys
import tempfile
import zlib
from contextlib import closing
from pathlib import Path

from tests.support.api import JobHandle
from tests.support.catalogue import encodings
from tests.support.deployment import Deployment

HERE = Path(__file__).parent
EXAMPLES = HERE.parents[2] / "examples"
SQUARE = b"NAME: square\nTYPE: TSP\nDIMENSION: 6\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n"
SQUARE += b"1 0 0\n2 0 40\n3 30 40\n4 30 0\n5 15 60\n6 50 20\nEOF\n"
REALS = {"type": "real", "length": 3, "low": -5, "high": 5}
TWO_GOALS = ["minimize", "maximize"]


def score(x, objectives=1):
    """A black box for any encoding. It fails now and then, and has a constraint."""
    digest = zlib.crc32(json.dumps(x).encode())
    values = [(digest >> shift) % 1000 / 10 for shift in (0, 10)][:objectives]
    if digest % 13 == 0:
        return {"fitness": None}
    return {"fitness": values if objectives > 1 else values[0], "constraints": [digest % 7 - 5]}


def tell(job, candidates):
    objectives = len(goal) if isinstance(goal := job.last["goal"], list) else 1
    results = [{"id": each["id"]} | score(each["x"], objectives) for each in candidates]
    assert job.post("tell", {"results": results})["rejected"] == []


def drive(job, most=10**6):
    """Score candidates until the job ends or `most` are told, and return them."""
    told = []
    while len(told) < most:
        asked = job.post("ask", {"count": min(most - len(told), 50), "wait": 30})
        if asked["status"] not in ("queued", "running"):
            break
        if asked["candidates"]:
            tell(job, asked["candidates"])
        told += asked["candidates"]
    return told


def answers(job):
    """Return all that the service says about a job."""
    spec = job.get("spec")
    runs = range(spec["runs"])
    return {
        "status": job.status(),
        "spec": spec,
        "result": job.result(),
        "history": [job.items("history", f"&run={run}") for run in runs],
        "population": [job.items("population", f"&run={run}") for run in runs],
        "evaluations": job.items("evaluations"),
    }


def first_fitting(api, jobs, algorithm):
    for job in itertools.islice(jobs, 30):
        definition = job | {"algorithm": {"type": algorithm, "population_size": 6}}
        if api.request("POST", "/v1/jobs/validate", definition).status == 200:
            return [definition]
    return []


def definitions(api, datasets):
    examples = [json.loads(path.read_text()) for path in sorted(EXAMPLES.glob("*.json"))]
    for fitness in (example["fitness"] for example in examples):
        if "dataset" in fitness:
            name = fitness["dataset"].lstrip("@")
            datasets[name] = api.upload((EXAMPLES / name).read_bytes(), "table")
            fitness["dataset"] = datasets[name]
    datasets["square"] = api.upload(SQUARE, "tsplib")
    examples.append({"fitness": {"type": "tsp", "dataset": datasets["square"]}})
    built_in = [job for job in examples if job["fitness"]["type"] not in ("external", "http")]
    external = {"fitness": {"type": "external", "concurrency": 3}, "goal": "minimize"}
    boxes = [external | {"encoding": each} for each in encodings(6).values()]
    boxes.append(external | {"encoding": REALS, "goal": TWO_GOALS})
    small = [
        {"fitness": {"type": "onemax", "length": 20}},
        {"fitness": {"type": "rastrigin", "dimensions": 3}},
        {"fitness": {"type": "zdt1", "dimensions": 3}},
        *({"fitness": job["fitness"]} for job in built_in),
    ]
    every_box = itertools.cycle(boxes)
    for entry in api.get("/v1/catalog")["algorithms"][1:]:
        yield from first_fitting(api, small, entry["type"])
        yield from first_fitting(api, every_box, entry["type"])
    yield from built_in
    yield from boxes
    islands = {"runs": 2, "migration": {"interval": 2, "migrants": 1}}
    plain = {"type": "generational", "population_size": 4}
    yield small[1] | islands | {"algorithm": plain}
    yield small[0] | {"algorithm": plain | {"local_search": {}}}
    box = external | {"encoding": REALS}
    yield box | islands | {"algorithm": plain}
    yield box | {"fitness": external["fitness"] | {"noisy": True}}
    yield box | {"fitness": external["fitness"] | {"asynchronous": True}}
    yield box | {"constraints": ["x[0] + x[1] <= 1"], "initial": [[0, 0, 0]]}
    yield box | {"evaluated": [{"x": [1, 2, 3], "fitness": -1}]}


def fill(api, datasets):
    """Return the jobs with the candidates that are out, and the jobs to open again later."""
    out, to_open = {}, []
    for number, definition in enumerate(list(definitions(api, datasets))):
        definition |= {"seed": number, "stop": {"evaluations": 60}}
        if definition["fitness"]["type"] != "external":
            definition["stop"] = {"evaluations": 200, "generations": 5}
            ended, opened = api.run(definition), api.run(definition)
            out |= {ended.id: [], opened.id: []}
            to_open.append(opened)
            continue
        ended, opened = (
            api.submit(definition | {"stop": {"evaluations": 20}}),
            api.submit(definition),
        )
        drive(ended)
        told = drive(opened, 14 if number % 4 else 2)
        opened.until(lambda status, told=told: status["evaluations"] == len(told))
        asked = opened.post("ask", {"count": 2, "wait": 30, "lease_seconds": 30 * 86_400})
        out |= {ended.id: [], opened.id: asked["candidates"]}
        if number % 3:
            opened.post("pause" if number % 3 == 1 else "cancel")
    return out, to_open


def settle(service):
    service.server.terminate()
    service.server.wait()


def main(name, checkout):
    roots = [str(Path(checkout, root).resolve()) for root in ("app", "worker", "migrations")]
    os.environ["PYTHONPATH"] = os.pathsep.join(roots)
    folder, datasets = Path(tempfile.mkdtemp()), {}
    with Deployment(folder, workers=1) as service:
        out, to_open = fill(service.api, datasets)
        settle(service)
    with Deployment(folder, workers=0) as service:
        api = service.api
        for number, earlier in enumerate(to_open):
            job = JobHandle(api, earlier.last)
            job.post("resume", {"stop": {"evaluations": 400, "generations": 10}})
            if number % 2:
                job.post("pause")
        noted = {
            "jobs": {id: answers(JobHandle(api, {"id": id})) | {"out": out[id]} for id in out},
            "datasets": {id: api.get(f"/v1/datasets/{id}") for id in datasets.values()},
        }
        settle(service)
    with closing(sqlite3.connect(folder / "genepool.db")) as connection:
        connection.execute("VACUUM INTO ?", [str(folder / "packed.db")])
    (HERE / f"{name}.db.xz").write_bytes(lzma.compress((folder / "packed.db").read_bytes()))
    (HERE / f"{name}.json.xz").write_bytes(lzma.compress(json.dumps(noted).encode()))


if __name__ == "__main__":
    main(*sys.argv[1:])
