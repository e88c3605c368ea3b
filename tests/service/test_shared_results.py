"""A job's runs pay once for a candidate, and each goes on as if it had paid itself."""

import asyncio
import json
from collections import Counter

import pytest

import genepool
from tests.service.test_ask_and_tell import ask, tell
from tests.support.endpoint import reply
from tests.support.jobs import external_job, http_job

BITS = {"encoding": {"type": "binary", "length": 5}, "runs": 3, "stop": {"evaluations": 60}}
SAME_START = {"runs": 2, "initial": [[1, 1]]}


def number(x):
    return int("".join(map(str, x)), 2)


def assert_paid_once(job, paid):
    items = job.items("evaluations")
    originals = {item["id"]: item for item in items if not item["copy_of"]}
    assert job.last["evaluations"] == len(items) == 60
    assert sorted(paid) == sorted(item["x"] for item in originals.values())
    assert len(paid) == len(set(map(number, paid))) == len({number(item["x"]) for item in items})
    assert all(item["fitness"] == number(item["x"]) for item in items)
    assert all(originals[item["copy_of"] or item["id"]]["x"] == item["x"] for item in items)


def histories_in_process(spec):
    calls = []
    result = genepool.optimize(spec, lambda x: calls.append(number(x)) or number(x))
    assert len(calls) == len(set(calls))
    return [
        [row.model_dump() | {"seconds": None} for row in result.history_of(run)] for run in range(3)
    ]


@pytest.mark.parametrize("slow_run", "02")
def test_an_endpoint_sees_a_candidate_once_whichever_run_is_first(api, serve, slow_run):
    async def handler(call):
        await asyncio.sleep(0.02 * call.body["id"].startswith(slow_run))
        return number(call.x)

    endpoint = serve(handler)
    job = api.run(http_job(endpoint, concurrency=3) | BITS)
    assert_paid_once(job, [call.x for call in endpoint.calls])
    alike = external_job(concurrency=3, asynchronous=False) | BITS
    assert [job.timeless_history(run) for run in range(3)] == histories_in_process(alike)


@pytest.mark.parametrize("asynchronous", [False, True])
def test_a_candidate_is_handed_out_once(api, asynchronous):
    job, paid = api.submit(external_job(asynchronous=asynchronous) | BITS), []
    while candidates := ask(job, count=7):
        paid += [each["x"] for each in candidates]
        tell(job, *({"id": each["id"], "fitness": number(each["x"])} for each in candidates))
    job.wait()
    assert_paid_once(job, paid)


def test_noisy_runs_measure_afresh(api, serve):
    endpoint = serve(lambda call: number(call.x))
    job = api.run(http_job(endpoint, noisy=True) | BITS)
    assert len(endpoint.calls) == job.last["evaluations"] == 60


def test_a_candidate_that_its_run_leaves_behind_goes_to_the_next(api):
    job = api.submit(external_job({"evaluations": 4, "target": 0}) | SAME_START)
    held = []
    while len(held) < 3:
        held += ask(job, count=3)
    [shared] = [each["id"] for each in held if each["x"] == [1, 1]]
    others = [each["id"] for each in held if each["id"] != shared]
    tell(job, *({"id": name, "fitness": int(name[0] != shared[0])} for name in others))
    tell(job, {"id": shared, "lease_seconds": 0.001})
    job.until(lambda status: any(run["stop_reason"] for run in job.result()["runs"]))
    [again] = ask(job)
    assert (again["x"], again["id"] != shared) == ([1, 1], True)
    tell(job, {"id": again["id"], "fitness": 2})
    assert job.wait()["status"] == "succeeded"


def test_a_candidate_that_crashes_the_endpoint_fails_once_for_all_runs(api, serve):
    endpoint = serve(lambda call: reply(500) if call.x == [1, 1] else 1)
    job = api.run(http_job(endpoint, concurrency=2, retries=0) | SAME_START)
    assert (job.last["evaluations"], job.last["failures"]) == (40, 2)
    ids = Counter(json.dumps(x) for _, x in {(c.body["id"], tuple(c.x)) for c in endpoint.calls})
    assert set(ids.values()) == {1}
