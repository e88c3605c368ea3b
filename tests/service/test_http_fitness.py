"""An endpoint that works."""

import asyncio
import csv
import io
import random
import time
from collections import Counter

import pytest

from tests.support.api import eventually
from tests.support.endpoint import reply
from tests.support.jobs import GA, http_job, sphere


def scoring(call):
    return sphere(call.x)


def slowly(seconds):
    async def handler(call):
        await asyncio.sleep(seconds)
        return sphere(call.x)

    return handler


def test_the_default_search_minimizes_an_endpoint_and_logs_every_call(api, serve):
    endpoint = serve(lambda call: {"fitness": sphere(call.x), "info": {"of": call.body["id"]}})
    job = api.run(http_job(endpoint, {"evaluations": 200}) | {"algorithm": {"type": "auto"}})
    assert job.last["evaluations"] == len(endpoint.calls) == 200
    assert job.result()["best"]["fitness"] < 1e-4
    sent = {call.body["id"]: call.x for call in endpoint.calls}
    logged = job.items("evaluations")
    assert {item["info"]["of"]: item["x"] for item in logged} == sent
    assert {call.body["job_id"] for call in endpoint.calls} == {job.id}
    page = job.get("evaluations?limit=7")
    assert job.get(f"evaluations?limit=2&after={page['next']}")["items"] == logged[7:9]


def test_one_seed_gives_one_history_at_any_concurrency_and_in_batches(api, serve):
    async def with_ties(call):
        await asyncio.sleep(random.random() / 100)
        if "candidates" not in call.body:
            return sphere(call.x) // 10
        batch = reversed(call.body["candidates"])
        return {
            "results": [{"id": each["id"], "fitness": sphere(each["x"]) // 10} for each in batch]
        }

    endpoint = serve(with_ties)
    settings = [{"concurrency": 1}, {"concurrency": 8}, {"batch_size": 4}]
    jobs = [api.run(http_job(endpoint, {"generations": 6}, **each)) for each in settings]
    assert jobs[0].timeless_history() == jobs[1].timeless_history() == jobs[2].timeless_history()
    assert jobs[0].result()["best"] == jobs[1].result()["best"] == jobs[2].result()["best"]
    assert 1 < endpoint.most_in_flight <= 8


@pytest.mark.parametrize("asynchronous", [False, True])
def test_three_bits_take_at_most_eight_calls(api, serve, asynchronous):
    endpoint = serve(scoring)
    small = {"encoding": {"type": "binary", "length": 3}, "algorithm": GA | {"population_size": 50}}
    job = api.run(http_job(endpoint, {"evaluations": 500}, asynchronous=asynchronous) | small)
    assert (job.last["stop_reason"], len(endpoint.calls)) == ("exhausted", 8)
    assert job.result()["best"]["x"] == [0, 0, 0]


def test_duplicates_in_flight_are_not_sent(api, serve):
    endpoint = serve(slowly(0.01))
    small = {"encoding": {"type": "binary", "length": 5}, "algorithm": GA | {"population_size": 20}}
    job = api.run(http_job(endpoint, {"generations": 50}, concurrency=20) | small)
    assert job.last["cache_hits"] > 0
    assert len(endpoint.calls) == len({tuple(call.x) for call in endpoint.calls}) <= 32


def test_the_best_survives_without_elitism(api, serve):
    endpoint = serve(scoring)
    wild = GA | {"elitism": 0, "mutation": {"type": "reset", "rate": 1}}
    best = api.run(http_job(endpoint, {"generations": 8}) | {"algorithm": wild}).result()["best"]
    assert best["x"] == min((call.x for call in endpoint.calls), key=sphere)
    assert best["fitness"] == sphere(best["x"])


@pytest.mark.parametrize(
    ("budget", "algorithm"),
    [(1000, GA | {"population_size": 300}), (1, GA), (1, {"type": "auto"}), (37, {"type": "auto"})],
)
def test_the_budget_is_never_exceeded(api, serve, budget, algorithm):
    endpoint = serve(scoring)
    job = api.run(
        http_job(endpoint, {"evaluations": budget}, concurrency=16) | {"algorithm": algorithm}
    )
    assert job.last["evaluations"] == len(endpoint.calls) == budget
    assert job.items("history")[-1]["evaluations"] == budget


def test_an_optimum_on_a_bound_is_reached_from_inside(api, serve):
    endpoint = serve(lambda call: call.x[0] - call.x[1])
    job = api.run(http_job(endpoint, {"evaluations": 150}) | {"algorithm": {"type": "auto"}})
    assert job.result()["best"]["x"] == [-5, 5]
    assert all(abs(value) <= 5 for call in endpoint.calls for value in call.x)


def test_an_integer_reaches_its_top_and_equal_bounds_hold_a_variable_still(api, serve):
    endpoint = serve(lambda call: call.x[0])
    space = {"goal": "maximize", "encoding": {"type": "integer", "low": [1, 7], "high": [10, 7]}}
    job = api.run(http_job(endpoint) | space | {"algorithm": {"type": "auto"}})
    assert (job.last["stop_reason"], job.result()["best"]["x"]) == ("exhausted", [10, 7])


@pytest.mark.parametrize("items", [[17, 34, 50], ["a", "b", "c"]])
def test_labels_go_in_and_come_out(api, serve, items):
    endpoint = serve(lambda call: int(call.x != items[::-1]))
    job = api.run(http_job(endpoint) | {"encoding": {"type": "permutation", "items": items}})
    assert job.result()["best"]["x"] == items[::-1]


@pytest.mark.parametrize(
    ("encoding", "candidates"),
    [
        ({"type": "binary", "length": 1}, 2),
        ({"type": "permutation", "items": 1}, 1),
        ({"type": "subset", "items": 4, "size": 4}, 1),
        ({"type": "subset", "items": 4, "size": 2}, 6),
    ],
)
def test_the_smallest_spaces_end_promptly(api, serve, encoding, candidates):
    endpoint = serve(scoring)
    job = api.run(http_job(endpoint) | {"encoding": encoding, "algorithm": {"type": "auto"}})
    assert (job.last["stop_reason"], len(endpoint.calls)) == ("exhausted", candidates)


def test_a_constraint_that_cannot_hold_gives_the_least_violating_candidate(api, serve):
    endpoint = serve(lambda call: {"fitness": sphere(call.x), "constraints": [6 - call.x[0]]})
    job = api.run(http_job(endpoint, {"evaluations": 100, "target": 1000}))
    best = job.result()["best"]
    assert (job.last["stop_reason"], job.last["feasible"]) == ("evaluations", False)
    assert best["x"][0] == max(call.x[0] for call in endpoint.calls)
    assert (best["feasible"], best["constraints"]) == (False, [6 - best["x"][0]])


def test_a_candidate_that_breaks_a_formula_is_never_sent(api, serve):
    endpoint = serve(scoring)
    job = api.run(http_job(endpoint) | {"constraints": ["x[0] + x[1] >= 3"]})
    assert job.last["evaluations"] == 40
    assert all(sum(call.x) >= 3 for call in endpoint.calls)
    hopeless = api.run(http_job(endpoint) | {"constraints": ["x[0] >= 6"]})
    assert (hopeless.last["stop_reason"], hopeless.last["evaluations"]) == ("exhausted", 0)
    assert hopeless.result()["best"]["x"][0] == 5


def test_a_noisy_winner_is_reported_by_its_fresh_mean(api, serve):
    noise = random.Random(1)
    endpoint = serve(lambda call: sphere(call.x) + noise.gauss(0, 1))
    job = api.run(
        http_job(endpoint, {"evaluations": 300}, noisy=True) | {"algorithm": {"type": "auto"}}
    )
    best = job.result()["best"]
    fresh = job.items("evaluations")[-best["measurements"] :]
    assert len(endpoint.calls) == 300
    assert all(item["x"] == best["x"] for item in fresh)
    assert best["fitness"] == pytest.approx(sum(item["fitness"] for item in fresh) / len(fresh))
    assert 0.1 < best["standard_error"] < 0.6


def test_an_earlier_jobs_evaluations_are_never_paid_for_again(api, serve):
    endpoint = serve(scoring)
    space = {"encoding": {"type": "integer", "length": 2, "low": -3, "high": 3}}
    earlier = api.run(http_job(endpoint, {"evaluations": 30}) | space).items("evaluations")
    job = api.run(http_job(endpoint) | space | {"evaluated": earlier})
    assert (job.last["evaluations"], job.last["stop_reason"]) == (19, "exhausted")
    assert len({tuple(call.x) for call in endpoint.calls}) == len(endpoint.calls) == 49


def test_an_existing_endpoint_needs_no_adapter(api, serve):
    def train(call):
        settings = call.body["settings"]
        return {"metrics": [{"loss": abs(settings["rate"] - 0.01) + settings.get("degree", 0)}]}

    endpoint = serve(train)
    variables = {
        "rate": {"type": "real", "low": 1e-4, "high": 1, "log": True},
        "kernel": {"type": "categorical", "choices": ["=cmd()", "poly"]},
        "degree": {"type": "integer", "low": 2, "high": 4, "when": {"kernel": ["poly"]}},
    }
    body = {"note": "$x is text", "settings": {"rate": "$x.rate", "degree": "$x.degree"}}
    definition = http_job(endpoint, body=body, fitness_path="metrics[0].loss")
    job = api.run(definition | {"encoding": {"type": "mixed", "variables": variables}})
    assert job.result()["best"]["x"].keys() == {"rate", "kernel"}
    assert endpoint.calls[0].body["note"] == "$x is text"
    table = api.request("GET", f"{job.path}/evaluations?format=csv").data.decode()
    assert {row["x.kernel"] for row in csv.DictReader(io.StringIO(table))} == {"'=cmd()", "poly"}


def test_several_objectives_give_the_front_of_everything_scored(api, serve):
    endpoint = serve(
        lambda call: {"fitness": [call.x[0], sphere(call.x)], "constraints": [call.x[1]]}
    )
    several = {
        "goal": ["maximize", "minimize"],
        "algorithm": {"type": "nsga2", "population_size": 12},
    }
    job = api.run(http_job(endpoint, {"evaluations": 120}) | several)
    points = [(call.x[0], sphere(call.x)) for call in endpoint.calls if call.x[1] <= 0]
    front = {a for a in points if not any(b != a and b[0] >= a[0] and b[1] <= a[1] for b in points)}
    result = job.result()
    assert {tuple(each["fitness"]) for each in result["front"]} == front
    assert (result["best"], job.last["front_size"]) == (None, len(front))
    assert job.items("history")[-1]["hypervolume"] > 0


def test_a_long_evaluation_is_polled_and_keeps_its_slot(api, serve):
    accepted, polls = {}, Counter()

    def handler(call):
        if call.request.method == "POST":
            assert len(accepted) < 2
            accepted[call.body["id"]] = call.x
            return reply(202, Location=f"/pending/{call.body['id']}")
        name = call.request.path.removeprefix("/pending/")
        polls[name] += 1
        return reply(202) if polls[name] < 2 else sphere(accepted.pop(name))

    job = api.run(http_job(serve(handler), {"evaluations": 8}, concurrency=2))
    assert (job.last["evaluations"], job.last["failures"], set(polls.values())) == (8, 0, {2})


def test_an_evaluation_that_lasts_three_leases_is_not_repeated(deploy, mode, serve):
    endpoint = serve(slowly(4.5))
    job = deploy(mode, workers=1, lease_seconds=1.5).api.run(http_job(endpoint, {"evaluations": 2}))
    assert (job.last["status"], len(endpoint.calls)) == ("succeeded", 2)


def test_a_slow_candidate_holds_up_no_one_when_asynchronous(api, serve):
    async def first_waits_for_the_rest(call):
        while call.body["id"] == "0-0" and len(endpoint.calls) < 60:
            await asyncio.sleep(0.02)
        return sphere(call.x)

    endpoint = serve(first_waits_for_the_rest)
    steady = {"algorithm": {"type": "steady_state", "population_size": 10}}
    job = api.run(http_job(endpoint, {"evaluations": 60}, asynchronous=True) | steady)
    assert job.last["evaluations"] == 60
    assert endpoint.most_in_flight <= 4


def test_calls_keep_to_the_rate_limit(api, serve):
    endpoint = serve(scoring)
    api.run(http_job(endpoint, {"evaluations": 20}, rate_limit=20))
    assert endpoint.calls[-1].at - endpoint.calls[0].at > 0.8


def test_a_pool_and_a_jobs_runs_share_their_slots(api, serve):
    pooled, split = serve(slowly(0.03)), serve(slowly(0.03))
    stop = {"evaluations": 12}
    small = api.submit(http_job(pooled, {"evaluations": 10_000}, pool="lab", concurrency=2))
    jobs = [api.submit(http_job(pooled, stop, pool="lab", concurrency=8)) for _ in range(2)]
    jobs.append(api.submit(http_job(split, stop, concurrency=2) | {"runs": 4}))
    assert [job.wait()["evaluations"] for job in jobs] == [12] * 3
    small.post("cancel")
    assert max(pooled.most_in_flight, split.most_in_flight) == 2


@pytest.mark.parametrize("action", ["cancel", "pause"])
def test_stopping_in_mid_generation_keeps_the_calls_in_flight(api, serve, action):
    held = True

    async def holds_after_three(call):
        while held and int(call.body["id"].removeprefix("0-")) >= 3:
            await asyncio.sleep(0.01)
        return sphere(call.x)

    endpoint = serve(holds_after_three)
    job = api.submit(http_job(endpoint, concurrency=2))
    eventually(lambda: len(endpoint.calls) == 5)
    job.post(action)
    time.sleep(1)  # the worker hears of it at its next heartbeat
    held = False
    job.until(lambda status: status["evaluations"] == 5)
    assert len(endpoint.calls) == 5
    assert job.result()["best"]["x"] == min((call.x for call in endpoint.calls), key=sphere)
    job.post("resume")
    assert job.wait()["evaluations"] == len(endpoint.calls) == 40
    assert job.timeless_history() == api.run(http_job(endpoint)).timeless_history()


def test_an_extended_job_equals_a_longer_one(api, serve):
    endpoint = serve(scoring)
    job = api.run(http_job(endpoint, {"generations": 20}))
    job.post("resume", {"stop": {"generations": 30}})
    assert job.wait()["evaluations"] == len(endpoint.calls)
    longer = api.run(http_job(endpoint, {"generations": 30}))
    assert job.timeless_history() == longer.timeless_history()


def test_islands_migrate_on_a_black_box(api, serve):
    islands = http_job(serve(scoring), {"generations": 7}) | {
        "runs": 2,
        "migration": {"interval": 3},
    }
    first, second = api.run(islands), api.run(islands)
    histories = [first.timeless_history(run) for run in range(2)]
    assert histories == [second.timeless_history(run) for run in range(2)]
    assert all(histories[run][4]["best"] <= histories[run - 1][3]["best"] for run in range(2))
