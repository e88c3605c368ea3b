"""Clients that the common generators make from the OpenAPI document, with their defaults."""

import importlib
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.servers import require_program

HERE = Path(__file__).parent


@pytest.fixture
def run(embedded, tmp_path):
    """Runs a program in a folder that has the document."""
    (tmp_path / "openapi.json").write_text(json.dumps(embedded.api.get("/openapi.json")))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    def output_of(*command):
        options = {"cwd": tmp_path, "env": os.environ | {"PATH": path}}
        done = subprocess.run(command, capture_output=True, text=True, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr

    return output_of


def test_operations_have_short_distinct_names(embedded):
    paths = embedded.api.get("/openapi.json")["paths"].values()
    names = [operation["operationId"] for path in paths for operation in path.values()]
    assert len(set(names)) == len(names) and "submit_job" in names
    assert not [name for name in names if re.search("v1|__", name)]


def test_python(embedded, run, tmp_path, monkeypatch):
    said = run("openapi-python-client", "generate", "--path", "openapi.json")
    assert "warning" not in said.lower(), said
    monkeypatch.syspath_prepend(tmp_path / "genepool-client")
    models = importlib.import_module("genepool_client.models")
    client = importlib.import_module("genepool_client").Client(embedded.api.url, timeout=90)

    def call(operation, *path, **options):
        module = importlib.import_module(f"genepool_client.api.{operation}")
        return module.sync(*path, client=client, **options)

    definition = models.Job(
        fitness=models.External(type_="external"),
        encoding=models.Real(type_="real", length=2, low=0, high=1),
        algorithm=models.SteadyState(type_="steady_state"),
        goal=models.JobGoalType0.MINIMIZE,
        stop=models.Stop(evaluations=8),
    )
    job = call("jobs.submit_job", body=definition).id
    while candidates := call("ask_and_tell.ask", job, body=models.Ask(4, 60)).candidates:
        results = [models.Report(id=each.id, fitness=each.x[0]) for each in candidates]
        assert not call("ask_and_tell.tell", job, body=models.Tell(results)).rejected
    result, page = call("records.get_result", job), call("records.get_evaluations", job)
    assert result.best.fitness == min(each.fitness for each in page.items)
    assert result.report.importance["0"] > 0.5 and result.report.importance_trust.results > 5
    assert call("jobs.get_spec", job).algorithm.population_size > 1

    shop = {"fitness": {"type": "flow_shop", "times": [[1, 2]]}, "stop": {"generations": 1}}
    job = call("jobs.submit_job", body=models.Job.from_dict(shop), wait=60)
    assert [row.end for row in call("records.get_result", job.id).report.timetable] == [1, 3]
    event = {"type": "job.succeeded", "timestamp": "2027-01-01T00:00:00Z", "data": job.to_dict()}
    assert models.WebhookEvent.from_dict(event).data.best_fitness == 3


def test_typescript(embedded, run, tmp_path):
    node, tools = require_program("node"), HERE / "node_modules/.bin"
    generator, compiler = (require_program(name, tools) for name in ("openapi-typescript", "tsc"))
    (tmp_path / "node_modules").symlink_to(tools.parent)
    for name in ("package.json", "use.ts"):
        shutil.copy(HERE / name, tmp_path)
    run(generator, "openapi.json", "--output", "schema.ts")
    run(compiler, "--strict", "--skipLibCheck", "--module", "nodenext", "use.ts")
    found = json.loads(run(node, "--no-warnings", "use.js", embedded.api.url))
    assert len(found["scores"]) == 8 and found["best"] == min(found["scores"])
    assert found["importance"]["0"] > 0.5
