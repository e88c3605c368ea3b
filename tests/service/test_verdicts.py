"""The status and the result say the same, and say what happened."""

import itertools

import pytest

from genepool.client import Client
from tests.support.jobs import external_job, sphere


@pytest.mark.parametrize("scatter", [(-3, 1), (3, -1)])
def test_a_constraint_that_scatters_is_judged_by_its_mean(api, scatter):
    readings = itertools.cycle(scatter)
    job = Client(api.url).submit(external_job({"evaluations": 80}, noisy=True))
    result = job.drive(lambda x: {"fitness": sphere(x), "constraints": [next(readings)]})
    assert result.best.constraints == [sum(scatter) / 2]
    assert result.job.feasible is result.best.feasible is (sum(scatter) < 0)


def test_a_job_that_nobody_asks_says_that_time_ran_out(api):
    job = api.run(external_job({"seconds": 0.2}))
    assert job.last["status"] == "failed"
    assert job.last["error"].startswith("Time ran out")
