"""What a resume does with a limit that is lower than before."""

import pytest

SPHERE = {"seed": 1, "fitness": {"type": "sphere", "dimensions": 2}}
SMALL = SPHERE | {"algorithm": {"type": "generational", "population_size": 10}}


@pytest.mark.parametrize(
    "stop",
    [
        {"generations": 30},
        {"generations": None, "evaluations": 100},
        {"generations": None, "seconds": 1e-9},
    ],
    ids=["generations", "evaluations", "seconds"],
)
def test_a_limit_below_what_is_done_is_refused_with_the_totals(api, stop):
    job = api.run(SMALL | {"stop": {"generations": 60}})
    answer = api.request("POST", f"{job.path}/resume", {"stop": stop})
    [error] = answer.json()["errors"]
    assert (answer.status, error["loc"]) == (422, ["stop", list(stop)[-1]])
    assert f"generations 60, evaluations {job.last['evaluations']}, seconds" in error["msg"]
    assert job.last == api.get(job.path)


@pytest.mark.parametrize(
    ("rule", "first", "sooner", "later"), [("target", 0.1, 5, 0.01), ("stall_generations", 3, 2, 9)]
)
def test_the_rule_that_ended_a_job_must_be_raised_not_just_changed(api, rule, first, sooner, later):
    job = api.run(SMALL | {"stop": {"generations": 5000, rule: first}})
    assert api.request("POST", f"{job.path}/resume", {"stop": {rule: sooner}}).status == 409
    job.post("resume", {"stop": {rule: later}})
    assert job.wait()["status"] == "succeeded"
