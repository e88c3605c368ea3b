import csv
import io
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.offline import optimize

GA = {"type": "generational", "population_size": 30}
SMALL = {"seed": 5, "fitness": {"type": "rastrigin", "dimensions": 4}, "algorithm": GA}
ENDLESS = SMALL | {"stop": {"seconds": 200}}


def for_generations(count, **changes):
    return SMALL | {"stop": {"generations": count}} | changes


def test_a_job_gives_a_result_and_every_generation(api):
    answer = api.request("POST", "/v1/jobs", for_generations(20))
    assert answer.status == 202
    assert answer.headers["Location"] == f"/v1/jobs/{answer.json()['id']}"
    job = api.run(for_generations(20))
    status, history, best = job.last, job.items("history"), job.result()["best"]
    assert (status["status"], status["stop_reason"]) == ("succeeded", "generations")
    assert (status["generation"], status["evaluations"], status["progress"]) == (20, 610, 1)
    assert [row["generation"] for row in history] == list(range(21))
    assert best["fitness"] == status["best_fitness"] == history[-1]["best_so_far"]
    members = job.items("population")
    assert len(members) == 30
    assert min(member["fitness"] for member in members) == best["fitness"]


def test_the_history_does_not_depend_on_slices_or_on_the_way_to_run(api):
    definition = for_generations(12_000)
    rows = api.run(definition).items("history")
    alone = optimize(definition)
    for name in ("evaluations", "best", "mean", "std", "diversity"):
        assert [row[name] for row in rows] == alone.column(name).tolist()


def test_a_spec_shows_every_choice_and_repeats_the_run(api):
    first = api.run({"fitness": {"type": "sphere", "dimensions": 3}, "stop": {"generations": 8}})
    spec = first.get("spec")
    assert spec["algorithm"]["type"] != "auto"
    assert 0 <= spec["seed"] < 2**53
    assert api.post("/v1/jobs/validate", spec) == spec
    assert api.run(spec).timeless_history() == first.timeless_history()


def test_two_jobs_with_one_seed_at_once_are_the_same(api):
    first, second = api.submit(for_generations(3000)), api.submit(for_generations(3000))
    assert first.wait()["status"] == second.wait()["status"] == "succeeded"
    assert first.timeless_history() == second.timeless_history()


def test_an_idempotency_key_gives_one_job(api):
    def submit(definition):
        return api.request("POST", "/v1/jobs", definition, {"Idempotency-Key": "once"})

    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(submit, [for_generations(1, seed=None)] * 6))
    assert len({answer.json()["id"] for answer in answers}) == 1
    assert submit(for_generations(2)).json()["errors"][0]["loc"] == ["Idempotency-Key"]


def test_an_empty_idempotency_key_is_no_key(api):
    answers = [
        api.request("POST", "/v1/jobs", for_generations(0), {"Idempotency-Key": ""}) for _ in "ab"
    ]
    assert len({answer.json()["id"] for answer in answers}) == 2


def test_the_list_filters_and_pages(api):
    jobs = [api.run(for_generations(0, tags=["listed", f"n{n % 2}"])) for n in range(5)]
    ids = [job.id for job in reversed(jobs)]

    def listed(query):
        return [item["id"] for item in api.get(f"/v1/jobs?{query}")["items"]]

    page = api.get("/v1/jobs?tag=listed&limit=3")
    assert [item["id"] for item in page["items"]] == ids[:3]
    assert listed(f"tag=listed&after={page['next']}") == ids[3:]
    assert listed("tag=listed&tag=n1") == [ids[1], ids[3]]
    assert listed("tag=listed&status=failed") == []
    assert listed("tag=listed&status=failed,succeeded") == ids
    assert listed(f"id={ids[0]},{ids[2]}&id={ids[4]}") == ids[::2]
    assert listed(f"tag=listed&changed_after={jobs[2].last['updated_at']}") == ids[:2]


def test_an_unchanged_status_is_not_sent_again(api):
    job = api.run(for_generations(1))
    etag = api.request("GET", job.path).headers["ETag"]
    assert api.request("GET", job.path, headers={"If-None-Match": etag}).status == 304
    job.post("resume", {"stop": {"generations": 2}})
    assert api.request("GET", job.path, headers={"If-None-Match": etag}).status == 200


def test_history_pages_thins_and_exports(api):
    job = api.run(for_generations(9000, fitness={"type": "onemax", "length": 60}))
    rows = job.items("history")
    assert job.get("history?after=4090&limit=10") == {"items": rows[4091:4101], "next": 4100}
    assert job.get("history?after=8995&limit=5")["next"] is None
    assert job.get("history?after=9000")["items"] == []
    for points in (30, 300):
        thinned = job.get(f"history?points={points}")["items"]
        assert points // 2 < len(thinned) <= points
        assert (thinned[0], thinned[-1]) == (rows[0], rows[-1])
        assert {row["best_so_far"] for row in thinned} == {row["best_so_far"] for row in rows}
    assert job.get("history?points=2")["items"] == [rows[0], rows[-1]]
    table = api.request("GET", f"{job.path}/history?format=csv").data.decode()
    assert [float(row["mean"]) for row in csv.DictReader(io.StringIO(table))] == [
        row["mean"] for row in rows
    ]


def test_a_cancel_keeps_the_best_so_far_and_frees_the_worker(api):
    jobs = [api.submit(ENDLESS) for _ in range(3)]
    for job in jobs:  # more than there are workers, so they take turns
        job.until(lambda status: status["generation"] > 0)
    cancelled = [job.post("cancel") for job in jobs]
    assert api.run(for_generations(1)).last["status"] == "succeeded"
    for job, status in zip(jobs, cancelled, strict=True):
        assert job.status() == status
        assert status["status"] == "cancelled"
        assert job.result()["best"]["fitness"] == status["best_fitness"]


def test_a_paused_job_resumes_as_if_nothing_had_happened(api):
    job = api.submit(for_generations(10**7))
    job.until(lambda status: status["generation"] > 0)
    last = job.post("pause")["generation"] + 500
    assert job.status("?wait=5")["status"] == "paused"
    job.post("resume", {"stop": {"generations": last}})
    assert job.wait()["generation"] == last
    assert job.result()["best"] == api.run(for_generations(last)).result()["best"]


@pytest.mark.parametrize(
    ("limit", "short", "long"), [("generations", 20, 30), ("evaluations", 100, 333)]
)
def test_an_extended_job_equals_one_that_was_longer_from_the_start(api, limit, short, long):
    job = api.run(SMALL | {"stop": {limit: short}})
    for futile in ({}, {"stop": {"seconds": 100}}):
        assert limit in api.request("POST", f"{job.path}/resume", futile).json()["detail"]
    job.post("resume", {"stop": {limit: long}})
    assert job.wait()["stop_reason"] == limit
    assert job.timeless_history() == api.run(SMALL | {"stop": {limit: long}}).timeless_history()


def test_a_time_limit_ends_a_job(api):
    job = api.run(SMALL | {"stop": {"seconds": 0.2}})
    assert job.last["stop_reason"] == "seconds"
    assert job.last["generation"] > 0


def test_a_deleted_job_is_gone_even_while_it_runs(api):
    job = api.submit(ENDLESS)
    job.until(lambda status: status["generation"] > 0)
    assert api.request("DELETE", job.path).status == 204
    for part in ("", "/result", "/history", "/spec"):
        assert api.request("GET", job.path + part).status == 404


def test_runs_share_the_budget_and_report_their_agreement(api):
    definition = {"fitness": {"type": "onemax", "length": 12}, "algorithm": GA, "runs": 3}
    job = api.run(definition | {"seed": 1, "stop": {"evaluations": 2000}})
    result = job.result()
    assert [run["evaluations"] for run in result["runs"]] == [667, 667, 666]
    assert result["agreement"]["runs_at_best"] == 3
    assert job.timeless_history(0) != job.timeless_history(1)
    assert api.request("GET", f"{job.path}/history?run=3").status == 422


@pytest.mark.parametrize("topology", ["ring", "complete"])
def test_islands_give_one_result_on_any_number_of_workers(celery, deploy, topology):
    apart = for_generations(25, runs=3)
    islands = apart | {"migration": {"interval": 4, "topology": topology}}
    jobs = [celery.api.run(islands), deploy(workers=1).api.run(islands), celery.api.run(apart)]
    spread, single, separate = ([job.timeless_history(run) for run in range(3)] for job in jobs)
    assert spread == single
    assert spread[0][:5] == separate[0][:5]
    for run in range(3):
        assert spread[run][5]["best"] <= spread[run - 1][4]["best"]


def test_islands_stop_together_once_one_meets_the_target(api):
    stop = {"generations": 5000, "target": 40}
    job = api.run(
        SMALL
        | {"fitness": {"type": "onemax", "length": 40}, "stop": stop}
        | {"runs": 4, "migration": {"interval": 3}}
    )
    runs = job.result()["runs"]
    assert {run["stop_reason"] for run in runs} == {"target"}
    assert len({-(-run["generation"] // 3) for run in runs}) == 1
