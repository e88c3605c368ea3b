"""A bad score, an unscorable candidate, a broken endpoint and a wrong set-up are kept apart."""

import asyncio
import math
from collections import Counter

import pytest

from tests.support.endpoint import reply
from tests.support.jobs import http_job, sphere


def undisturbed(api, serve, **settings):
    return api.run(http_job(serve(lambda call: sphere(call.x)), **settings)).timeless_history()


def test_unscorable_candidates_spend_budget_and_never_win(api, serve):
    refusals = [{"error": "diverged"}, {"fitness": None}, math.nan, -math.inf, 422, 400]

    def handler(call):
        number = int(call.body["id"].removeprefix("0-"))
        if number % 3 != 1:
            return sphere(call.x)
        refusal = refusals[number // 3 % len(refusals)]
        return reply(refusal, "no") if refusal in (400, 422) else refusal

    endpoint = serve(handler)
    job = api.run(http_job(endpoint))
    assert (job.last["evaluations"], job.last["failures"], len(endpoint.calls)) == (40, 13, 40)
    failed = [item for item in job.items("evaluations") if item["fitness"] is None]
    assert [bool(item["error"]) for item in failed] == [True] * 13
    assert job.result()["best"]["x"] not in [item["x"] for item in failed]


def test_huge_scores_stay_valid_json(api, serve):
    job = api.run(http_job(serve(lambda call: math.copysign(1e308, call.x[0]))))
    assert all(None not in row.values() for row in job.items("history"))


@pytest.mark.parametrize("fault", [503, 429, "cut"])
def test_one_passing_fault_per_candidate_changes_nothing(api, serve, fault):
    attempts = Counter()

    def flaky(call):
        attempts[key := (call.body["id"], call.request.headers["Idempotency-Key"])] += 1
        if attempts[key] > 1 or (fault == "cut" and len(attempts) < 5):
            return sphere(call.x)
        if fault == "cut":
            call.request.transport.abort()
        return reply(503 if fault == "cut" else fault, Retry_After=0.01)

    job = api.run(http_job(serve(flaky), concurrency=4 if fault == "cut" else 10))
    assert (job.last["failures"], len(attempts)) == (0, 40)
    assert job.timeless_history() == undisturbed(api, serve)


def test_retry_after_is_honoured(api, serve):
    endpoint = serve(lambda call: 1 if len(endpoint.calls) > 1 else reply(429, Retry_After=1))
    api.run(http_job(endpoint, {"evaluations": 1}))
    assert endpoint.calls[1].at - endpoint.calls[0].at > 0.95


@pytest.mark.parametrize("asynchronous", [False, True])
def test_candidates_that_keep_failing_while_others_succeed_have_no_score(api, serve, asynchronous):
    poisoned = ["0-2", "0-9", "0-39"]  # amid others, the last of a batch, and the last of all
    endpoint = serve(lambda call: reply(500, "boom") if call.body["id"] in poisoned else 1)
    job = api.run(http_job(endpoint, concurrency=1, retries=1, asynchronous=asynchronous))
    assert job.last["status"] == "succeeded"
    evaluations = job.items("evaluations")
    errors = {item["id"]: item["error"] for item in evaluations if item["error"]}
    assert errors == dict.fromkeys(poisoned, "The endpoint answered 500: boom")
    assert {call.body["id"] for call in endpoint.calls} == {item["id"] for item in evaluations}
    paid = [call.x for call in endpoint.calls if call.body["id"] not in poisoned]
    assert sorted(paid) == sorted(item["x"] for item in evaluations if not item["error"])


def test_an_outage_at_the_end_of_the_budget_blames_no_candidate(api, serve):
    is_down = True
    endpoint = serve(lambda call: reply(500) if is_down and len(endpoint.calls) > 9 else 1)
    job = api.run(http_job(endpoint, {"evaluations": 10}, retries=0))
    assert (job.last["status"], job.last["evaluations"]) == ("paused", 9)
    is_down = False
    job.until(lambda status: status["status"] == "succeeded")
    assert (job.last["evaluations"], job.last["failures"]) == (10, 0)


def test_an_outage_that_looks_like_a_crash_loses_no_result_and_blames_no_one(api, serve):
    paid = []

    def down_until_something_new_comes(call):
        if call.body["id"] == "0-9" and "0-10" not in paid:
            return reply(500)
        paid.append(call.body["id"])
        return -1 if call.body["id"] == "0-9" else sphere(call.x)

    job = api.run(http_job(serve(down_until_something_new_comes), retries=0))
    assert (job.last["evaluations"], job.last["failures"], job.last["best_fitness"]) == (40, 0, -1)
    assert sorted(paid) == sorted(item["id"] for item in job.items("evaluations"))


def test_a_call_that_fails_late_in_an_outage_is_tried_again(api, serve):
    async def handler(call):
        attempt = [each.body["id"] for each in endpoint.calls].count(call.body["id"])
        if call.body["id"] == "0-0" and attempt <= 2:
            while attempt == 2 and len(endpoint.calls) < 6:  # the others go on meanwhile
                await asyncio.sleep(0.01)
            return reply(503)
        while call.body["id"] == "0-1" and len(endpoint.calls) < 3:
            await asyncio.sleep(0.01)
        return 1

    endpoint = serve(handler)
    assert api.run(http_job(endpoint, concurrency=2, retries=1)).last["failures"] == 0


@pytest.mark.parametrize("status", [422, 500])
def test_one_bad_candidate_does_not_cost_its_batch(api, serve, status):
    def handler(call):
        if any(each["id"] == "0-12" for each in call.body["candidates"]):
            return reply(status)
        return {"results": [sphere(each["x"]) for each in call.body["candidates"]]}

    job = api.run(http_job(serve(handler), batch_size=5, retries=0))
    assert [item["id"] for item in job.items("evaluations") if item["error"]] == ["0-12"]


@pytest.mark.parametrize("outage", ["errors", "down"])
def test_an_outage_pauses_the_job_until_it_ends(api, serve, outage):
    is_broken = True

    def outage_from_17(call):
        if is_broken and len(endpoint.calls) > 17:
            return reply(500, "maintenance")
        return sphere(call.x)

    endpoint = serve(outage_from_17)
    if outage == "down":
        endpoint.stop()
    job = api.run(http_job(endpoint, retries=1))
    assert job.last["status"] == "paused"
    assert ("maintenance" if outage == "errors" else "No connection") in job.last["error"]
    is_broken = False
    if outage == "down":
        endpoint.start()
    job.until(lambda status: status["status"] == "succeeded")
    assert (job.last["failures"], job.last["error"]) == (0, None)
    assert job.timeless_history() == undisturbed(api, serve)


def test_expired_credentials_pause_the_job_until_it_gets_new_ones(api, serve):
    def handler(call):
        valid = "Bearer first-token" if len(endpoint.calls) < 15 else "Bearer second-token"
        given = call.request.headers["Authorization"]
        return sphere(call.x) if given == valid else reply(401, f"{given} has expired")

    endpoint = serve(handler)
    job = api.run(http_job(endpoint, headers={"Authorization": "Bearer first-token"}))
    assert job.last["status"] == "paused"
    assert job.last["error"] == "The endpoint answered 401: ******** has expired"
    job.post("resume", {"headers": {"authorization": "Bearer second-token"}})
    assert job.wait()["failures"] == 0
    assert job.timeless_history() == undisturbed(api, serve)


@pytest.mark.parametrize(
    ("status", "body", "headers", "shown"),
    [
        (401, "who are you", {}, "401: who are you"),
        (404, "not here", {}, "404: not here"),
        (307, "", {"Location": "/elsewhere"}, "redirects are not followed"),
        (200, "<html>", {}, "it is not JSON: <html>"),
        (200, "1" + " " * 9_000_000, {}, "larger than the limit"),
        (202, "", {"Location": "//localhost/other-origin"}, "same origin"),
    ],
    ids=["401", "404", "redirect", "html", "huge", "foreign poll"],
)
def test_a_wrong_endpoint_fails_the_job_at_once(api, serve, status, body, headers, shown):
    endpoint = serve(lambda call: reply(status, body, **headers))
    job = api.run(http_job(endpoint))
    assert (job.last["status"], job.last["evaluations"]) == ("failed", 0)
    assert shown in job.last["error"]
    assert len(endpoint.calls) <= 4


def test_a_mistyped_path_pauses_after_a_handful_of_calls_and_can_be_mended(api, serve):
    endpoint = serve(lambda call: {"score": sphere(call.x)})
    job = api.run(http_job(endpoint, fitness_path="socre"))
    assert (job.last["status"], job.last["evaluations"]) == ("paused", 0)
    assert "no fitness at socre" in job.last["error"]
    assert '{"score":' in job.last["error"]
    assert len(endpoint.calls) <= 8
    job.post("resume", {"fitness": {"fitness_path": "score"}})
    job.wait()
    assert job.timeless_history() == undisturbed(api, serve)


def test_calls_that_keep_timing_out_pause_the_job(api, serve):
    async def too_slow(call):
        await asyncio.sleep(0.3)
        return sphere(call.x)

    endpoint = serve(too_slow)
    job = api.run(http_job(endpoint, {"evaluations": 4}, timeout_seconds=0.1))
    assert (job.last["status"], job.last["error"]) == ("paused", "The call timed out after 0.1 s")
    assert len(endpoint.calls) <= 8
    job.post("resume", {"timeout_seconds": 30})
    assert (job.wait()["status"], job.last["failures"]) == ("succeeded", 0)


def test_a_job_in_which_nothing_scores_fails_with_the_commonest_cause(api, serve):
    endpoint = serve(lambda call: {"error": "mesh" if call.body["id"] == "0-0" else "licence"})
    job = api.run(http_job(endpoint))
    assert job.last["status"] == "failed"
    assert job.last["error"].endswith("commonest cause: licence")
    assert job.result()["best"] is None
