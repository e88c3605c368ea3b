"""What a resume does with a limit that is lower than before."""

import asyncio

import pytest

from genepool.spec.budgets import divide
from tests.service.test_ask_and_tell import ask, scored, tell, work
from tests.support.api import eventually
from tests.support.jobs import external_job, http_job, sphere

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


@pytest.mark.parametrize(
    ("total", "spent", "out", "budgets"),
    [
        (13, [1, 2, 0], [0, 0, 0], [5, 4, 4]),
        (13, [10, 0, 0], [0, 0, 0], [10, 2, 1]),
        (13, [12, 0, 0], [0, 0, 0], [12, 1, 0]),
        (13, [4, 4, 4], [0, 0, 3], [4, 4, 5]),
        (13, [9, 5], [1, 1], [9, 5]),
    ],
)
def test_a_new_limit_is_divided_around_what_is_spent(total, spent, out, budgets):
    assert divide(total, spent, out) == budgets


@pytest.mark.parametrize(
    ("runs", "fitness"), [(1, {}), (1, {"asynchronous": False}), (1, {"noisy": True}), (3, {})]
)
def test_a_lowered_limit_holds_and_can_be_raised_again(api, runs, fitness):
    job = api.submit(external_job({"evaluations": 100}, **fitness) | {"runs": runs})
    held = []
    while len(held) < 12:  # in this way, one run gets ahead of the others
        held += (candidates := ask(job, count=min(4, 12 - len(held))))
        tell(job, *map(scored, candidates))
    job.post("resume", {"stop": {"evaluations": 13}})
    assert len(work(job, 5)) == 1
    assert (job.wait()["evaluations"], job.last["stop_reason"]) == (13, "evaluations")
    job.post("resume", {"stop": {"evaluations": 30}})
    assert len(work(job, 5)) == 17
    assert job.wait()["evaluations"] == len(job.items("evaluations")) == 30


def test_only_candidates_that_are_out_pass_a_lowered_limit(api):
    job = api.submit(external_job({"evaluations": 100}, asynchronous=False))
    first, *others = ask(job, count=3)
    tell(job, scored(first))
    job.post("resume", {"stop": {"evaluations": 2}})
    assert ask(job, wait=0) == []
    assert tell(job, *map(scored, others))["rejected"] == []
    job.until(lambda status: (status["status"], status["evaluations"]) == ("succeeded", 3))


@pytest.mark.parametrize("runs", [1, 2])
def test_an_endpoint_gets_no_call_beyond_a_lowered_limit(api, serve, runs):
    is_held = True

    async def handler(call):
        number = len(endpoint.calls)
        while is_held and number > 12:
            await asyncio.sleep(0.01)
        return sphere(call.x)

    endpoint = serve(handler)
    job = api.submit(http_job(endpoint, {"evaluations": 100}, concurrency=runs) | {"runs": runs})
    eventually(lambda: len(endpoint.calls) == 12 + runs)
    job.post("resume", {"stop": {"evaluations": 16}})
    is_held = False
    assert job.wait()["evaluations"] == len(endpoint.calls) == 16
