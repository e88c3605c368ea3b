import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import genepool
from genepool.client import Client, GenepoolError
from tests.support.jobs import external_job, sphere

EXAMPLES = Path(__file__).parents[1] / "examples"
ISLANDS = {"seed": 5, "runs": 3, "migration": {"interval": 2}}


def timeless(rows):
    return [row.model_dump(exclude={"seconds"}) for row in rows]


def assert_same(local, job):
    remote = job.result()
    for part in "best", "front", "runs", "agreement", "report":
        assert getattr(local, part) == getattr(remote, part)
    assert (local.stop_reason, local.evaluations) == (
        remote.job.stop_reason,
        remote.job.evaluations,
    )
    for run in range(len(local.runs)):
        assert timeless(local.history_of(run)) == timeless(job.history(run=run))


@pytest.mark.parametrize(
    "job",
    [
        {"fitness": {"type": "zdt1", "dimensions": 4}, "stop": {"generations": 7}} | ISLANDS,
        {"fitness": {"type": "onemax", "length": 30}, "stop": {"target": 30}} | ISLANDS,
    ],
)
def test_a_built_in_job_has_the_services_history(api, job):
    remote = Client(api.url).submit(job)
    remote.wait()
    assert_same(genepool.optimize(job), remote)


@pytest.mark.parametrize("more", [{}, ISLANDS | {"stop": {"evaluations": 100}}])
def test_a_black_box_has_the_services_history(api, more):
    def function(x):
        return {"fitness": np.float64(sphere(x)), "constraints": np.array([1 - x[0]])}

    job = external_job(asynchronous=False) | more
    remote = Client(api.url).submit(job)
    remote.drive(function)
    assert_same(genepool.optimize(job, function), remote)


def test_a_dataset_is_a_file():
    fitness = {"type": "tsp", "dataset": f"@{EXAMPLES / 'places.csv'}"}
    result = genepool.optimize({"fitness": fitness, "stop": {"generations": 3}})
    assert result.report["length"] == pytest.approx(result.best.fitness)
    assert [row.generation for row in result.history] == [0, 1, 2, 3]


def test_a_history_that_ends_on_a_full_block_is_whole():
    job = {
        "fitness": {"type": "onemax", "length": 9},
        "algorithm": {"type": "steady_state", "population_size": 4},
        "stop": {"evaluations": 16_386},
    }
    assert [row.generation for row in genepool.optimize(job).history] == list(range(4097))


def test_errors_name_their_cause():
    with pytest.raises(ValueError, match="fitness: A function goes with external"):
        genepool.optimize(external_job())
    with pytest.raises(ValueError, match=r"constraints.0: .*Unknown"):
        genepool.optimize(external_job() | {"constraints": ["y < 1"]}, sphere)
    with pytest.raises(TypeError, match="cannot be read"):
        genepool.optimize(external_job(), lambda x: "good")
    with pytest.raises(GenepoolError, match="No candidate ever had a score"):
        genepool.optimize(external_job(), lambda x: math.nan)


def test_the_engine_is_loaded_only_for_optimize_and_the_database_never():
    program = """
import sys, genepool, genepool.client
assert "numpy" not in sys.modules
genepool.optimize
assert "numba" in sys.modules and not {"sqlalchemy", "fastapi"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", program], check=True)
