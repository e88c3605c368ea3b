import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.jobs import external_job, sphere


def ask(job, **wanted):
    return job.post("ask", {"wait": 60} | wanted)["candidates"]


def tell(job, *results):
    return job.post("tell", {"results": list(results)})


def scored(candidate):
    return {"id": candidate["id"], "fitness": sphere(candidate["x"])}


def work(job, count=1):
    """Score candidates until the job ends, and return their ids."""
    done = []
    while candidates := ask(job, count=count):
        assert tell(job, *map(scored, candidates))["rejected"] == []
        done += [candidate["id"] for candidate in candidates]
    return done


@pytest.mark.parametrize("algorithm", ["auto", "generational", "steady_state", "simple"])
def test_many_callers_share_the_budget_exactly(api, algorithm):
    space = {"encoding": {"type": "binary", "length": 30}} if algorithm == "simple" else {}
    job = api.submit(
        external_job({"evaluations": 120}) | space | {"algorithm": {"type": algorithm}}
    )
    with ThreadPoolExecutor(6) as pool:
        ids = [each for done in pool.map(work, [job] * 6, [1, 1, 2, 3, 5, 20]) for each in done]
    assert len(ids) == len(set(ids)) == job.wait()["evaluations"] == 120
    assert job.post("ask") == {"status": "succeeded", "candidates": []}
    assert job.last["best_fitness"] == min(item["fitness"] for item in job.items("evaluations"))


def test_concurrency_is_a_hint_and_not_a_cap(api):
    job, held = api.submit(external_job({"evaluations": 500}, concurrency=2)), []
    while len(held) < 100:
        held += ask(job, count=100 - len(held))
    assert len({candidate["id"] for candidate in held}) == 100
    job.post("cancel")


def test_a_lost_candidate_holds_up_no_one_and_is_handed_out_again(api):
    job = api.submit(external_job())
    [lost] = ask(job)
    for _ in range(39):
        tell(job, scored(*ask(job)))
    assert ask(job, wait=0) == []
    tell(job, {"id": lost["id"], "lease_seconds": 0.1})
    assert ask(job) == [lost]
    tell(job, scored(lost))
    assert (job.wait()["status"], job.last["failures"]) == ("succeeded", 0)


def test_three_expiries_make_a_failure(api):
    job = api.submit(external_job({"evaluations": 2}))
    tell(job, scored(*ask(job)))
    assert len({ask(job, lease_seconds=0.05)[0]["id"] for _ in range(3)}) == 1
    assert ask(job) == []
    assert (job.wait()["status"], job.last["failures"]) == ("succeeded", 1)


@pytest.mark.parametrize("budget", [2, 12], ids=["ended", "running"])
def test_a_result_that_outlasts_three_leases_is_not_lost(api, budget):
    job = api.submit(external_job({"evaluations": budget}))
    tell(job, scored(*ask(job)))
    [slow] = ask(job)
    for _ in range(3):
        tell(job, {"id": slow["id"], "lease_seconds": 1e-6})
        job.post("ask", {"wait": 0})
    job.until(lambda status: status["failures"] == 1)
    assert tell(job, {"id": slow["id"], "fitness": -1})["rejected"] == []
    assert tell(job, {"id": slow["id"], "fitness": -2})["rejected"][0]["code"] == "already_told"
    job.until(lambda status: (status["best_fitness"], status["failures"]) == (-1, 0))
    assert len(work(job)) == budget - 2
    assert (job.wait()["status"], job.last["evaluations"]) == ("succeeded", budget)
    assert job.result()["best"]["x"] == slow["x"]


def test_the_first_score_wins_and_a_late_one_counts(api):
    job = api.submit(external_job({"evaluations": 2}))
    [late] = ask(job, lease_seconds=0.01)
    time.sleep(0.05)
    assert tell(job, {"id": late["id"], "fitness": -1})["rejected"] == []
    [repeated] = tell(job, {"id": late["id"], "fitness": -2})["rejected"]
    assert repeated["code"] == "already_told"
    work(job)
    assert (job.wait()["evaluations"], job.last["best_fitness"]) == (2, -1)


def test_valid_results_count_whatever_the_others_are(api):
    job, held = api.submit(external_job({"evaluations": 4})), []
    while len(held) < 4:
        held += [candidate["id"] for candidate in ask(job, count=4)]
    answer = tell(
        job,
        {"id": held[0], "fitness": 2, "constraints": [-1], "info": {"note": "fine"}},
        {"id": held[1], "fitness": float("nan")},
        {"id": held[2], "error": "crashed"},
        {"id": held[3], "fitness": "3"},
        {"id": held[3], "fitness": [1, 2]},
        {"id": held[3]},
        {"id": "0-99", "fitness": 0},
        {"id": "nonsense", "fitness": 0},
    )
    codes = sorted(each["code"] for each in answer["rejected"])
    assert codes == ["unknown_candidate"] * 2 + ["unreadable"] * 3
    job.until(lambda status: (status["evaluations"], status["failures"]) == (3, 2))
    assert job.items("evaluations")[0]["info"] == {"note": "fine"}
    assert job.result()["best"]["constraints"] == [-1]


def test_a_sleeping_job_wakes_for_a_tell_and_for_its_time_limit(api):
    job = api.submit(external_job({"seconds": 5}))
    [candidate] = ask(job)
    time.sleep(1.5)  # long enough for the worker to give the run up
    tell(job, scored(candidate))
    assert (job.wait()["stop_reason"], job.last["evaluations"]) == ("seconds", 1)


def test_a_result_told_after_the_end_is_kept(api):
    job = api.submit(external_job({"evaluations": 40, "target": 0}))
    [early], [late] = ask(job), ask(job)
    tell(job, {"id": early["id"], "fitness": 0})
    assert job.wait()["stop_reason"] == "target"
    tell(job, {"id": late["id"], "fitness": -1})
    assert job.until(lambda status: status["best_fitness"] == -1)["status"] == "succeeded"


def test_a_paused_job_hands_out_nothing_but_takes_results(api):
    job = api.submit(external_job())
    [candidate] = ask(job)
    job.post("pause")
    assert job.post("ask") == {"status": "paused", "candidates": []}
    tell(job, scored(candidate))
    job.post("resume")
    assert len(work(job, 4)) == 39


def test_several_runs_are_asked_as_one_job(api):
    job = api.submit(external_job() | {"runs": 3})
    assert {name.split("-")[0] for name in work(job, 2)} == {"0", "1", "2"}
    assert job.wait()["evaluations"] == len(job.items("evaluations")) == 40


def test_only_an_external_job_can_be_asked(api):
    job = api.run({"fitness": {"type": "onemax", "length": 4}, "stop": {"generations": 0}})
    assert api.request("POST", f"{job.path}/ask", {}).status == 409


def test_a_result_includes_what_has_just_been_told(api):
    job = api.submit(external_job())
    for fitness in (3, 2, 1):
        tell(job, {"id": ask(job)[0]["id"], "fitness": fitness})
        assert job.result()["best"]["fitness"] == fitness


def test_equalities_hold_within_the_tolerance(api):
    job = api.submit(external_job({"evaluations": 3}, tolerance=0.01))
    for fitness, gap in (1, -0.02), (2, -0.005), (3, 0):
        [candidate] = ask(job)
        tell(job, {"id": candidate["id"], "fitness": fitness, "equalities": gap})
    assert job.wait()["best_fitness"] == 2
    best, items = job.get("result")["best"], job.items("evaluations")
    assert (best["equalities"], best["constraints"], best["feasible"]) == ([-0.005], [-0.005], True)
    assert [item["equalities"] for item in items] == [[-0.02], [-0.005], [0]]
    again = api.submit(external_job({"evaluations": 1}) | {"evaluated": items})
    tell(again, {"id": ask(again)[0]["id"], "fitness": 9})
    assert again.wait()["best_fitness"] == 3
