"""Results can be replaced, withdrawn and added, and everything that rests on them follows."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

from tests.service.test_ask_and_tell import ask, tell
from tests.support.jobs import external_job, http_job, sphere


def change(job, method, evaluation, body=None, status=200):
    answer = job.api.request(method, f"{job.path}/evaluations/{evaluation}", body)
    assert answer.status == status, answer.data
    return answer.json()


def drive(job, function=sphere):
    scored = []
    while candidates := ask(job, count=5):
        scored += candidates
        tell(job, *({"id": each["id"], "fitness": function(each["x"])} for each in candidates))
    assert job.wait()["status"] == "succeeded", job.last
    return scored


def test_a_job_that_a_typo_ended_goes_on_once_it_is_corrected(api):
    job = api.submit(external_job({"evaluations": 12, "target": -1}))
    [first] = ask(job, count=1)
    tell(job, {"id": first["id"], "fitness": -785, "constraints": [-1], "info": "plate A"})
    drive(job)
    assert job.last["stop_reason"] == "target"
    spent = len(job.items("evaluations"))
    for _ in range(2):
        row = change(job, "PUT", first["id"], {"fitness": 78.5})
    assert (row["fitness"], row["constraints"], row["info"]) == (78.5, [-1], "plate A")
    assert [each["fitness"] for each in row["replaced"]] == [-785]
    assert job.status()["status"] == "running" and job.last["best_fitness"] > 0
    assert len(drive(job)) == 12 - spent and job.last["stop_reason"] == "evaluations"
    assert all(member["fitness"] > 0 for member in job.items("population"))

    best, second = sorted(job.items("evaluations"), key=lambda row: row["fitness"])[:2]
    for _ in range(2):
        row = change(job, "DELETE", best["id"])
    assert (row["status"], row["fitness"], len(row["replaced"])) == ("withdrawn", None, 1)
    status = job.status()
    assert (status["status"], status["evaluations"], status["failures"]) == ("succeeded", 12, 0)
    assert status["best_fitness"] == second["fitness"]
    change(job, "PUT", best["id"], {"fitness": 0, "x": [0.5, 0]})
    assert job.result()["best"]["x"] == [0.5, 0]


def test_bad_corrections_are_refused_and_change_nothing(api):
    job = api.submit(external_job())
    told, out = (each["id"] for each in ask(job, count=2))
    tell(job, {"id": told, "fitness": 1})
    for body in {}, {"fitness": "1"}, {"fitnes": 2}, {"fitness": 2, "x": [1]}, {"fitness": [1, 2]}:
        change(job, "PUT", told, body, 422)
    change(job, "PUT", out, {"fitness": 1}, 409)
    for unknown in "0-999", "1-0", "given-0", "best":
        change(job, "DELETE", unknown, status=404)
    rows = [{"x": [1, 1], "fitness": 0}, {"x": [1, "a"], "fitness": 0}]
    answer = api.request("POST", f"{job.path}/evaluations", {"results": rows})
    assert answer.json()["errors"][0]["loc"] == ["results", 1, "x", 1]
    assert [(row["id"], row["replaced"]) for row in job.items("evaluations")] == [(told, [])]
    assert [row["id"] for row in job.items("evaluations", "&status=pending")] == [out]
    job.post("cancel")


def test_given_and_unplanned_results_of_a_paused_job_with_a_front(api):
    given = [{"x": [1, 1], "fitness": [1, 5]}, {"x": [2, 2], "fitness": [0, 0]}]
    several = {"goal": ["minimize"] * 2, "algorithm": {"type": "nsga2"}, "evaluated": given}
    job = api.submit(external_job() | several)
    job.post("pause")
    for _ in range(2):
        added = job.post("evaluations", {"results": [{"x": [3, 3], "fitness": [5, 1]}]})
    assert (added["ids"], added["front_size"], added["evaluations"]) == (["given-2"], 1, 0)
    change(job, "PUT", "given-1", {"fitness": [9, 9]})
    assert sorted(each["x"] for each in job.result()["front"]) == [[1, 1], [3, 3]]
    assert job.status()["status"] == "paused"
    page = job.get("evaluations?limit=2&after=given-0")["items"]
    assert [(row["id"], row["given"]) for row in page] == [("given-1", True), ("given-2", True)]
    job.post("cancel")


def test_what_was_really_tried_takes_the_place_of_the_proposal(api):
    rate = {"type": "real", "low": 1e-5, "high": 1, "log": True}
    job = api.submit(external_job() | {"encoding": {"type": "mixed", "variables": {"r": rate}}})
    one, two, three = ask(job, count=3)
    told = tell(
        job,
        {"id": one["id"], "fitness": 2, "x": {"r": 0.003}},
        {"id": two["id"], "fitness": 1, "x": {"r": 1.5}},
        {"id": three["id"], "fitness": 0, "x": {"rate": 0.1}},
    )
    assert [(each["id"], each["code"]) for each in told["rejected"]] == [
        (three["id"], "unreadable")
    ]
    assert "outside the search space" in told["warnings"][0]
    assert job.result()["best"]["x"] == {"r": 0.003}
    tell(job, {"id": three["id"], "fitness": 3})
    job.post("pause")
    job.post("resume")
    drive(job, lambda x: 3)
    assert job.result()["best"]["x"] == {"r": 0.003}
    assert job.items("evaluations")[0]["proposed"] == one["x"]


def test_a_correction_reaches_every_run_and_island(api):
    islands = {"runs": 3, "initial": [[1, 1]], "migration": {"interval": 1}}
    job = api.submit(external_job({"evaluations": 90}, asynchronous=False) | islands)
    drive(job, lambda x: -785 if x == [1, 1] else sphere(x))
    copy = next(row for row in job.items("evaluations") if row["copy_of"] and row["x"] == [1, 1])
    change(job, "PUT", copy["id"], {"fitness": 78.5})
    assert all(run["best"]["fitness"] > 0 for run in job.result()["runs"])
    job.post("resume", {"stop": {"evaluations": 150}})
    drive(job)
    for run in range(3):
        assert all(member["fitness"] > 0 for member in job.items("population", f"&run={run}"))


def test_a_noisy_winner_is_the_mean_of_its_corrected_measurements(api):
    job = api.submit(external_job({"evaluations": 30}, noisy=True))
    *_, before_last, last = drive(job)
    true = sphere(last["x"])
    change(job, "PUT", last["id"], {"fitness": true + 30})
    best = job.result()["best"]
    assert best["measurements"] == 3 and abs(best["fitness"] - true - 10) < 1e-9
    change(job, "DELETE", last["id"])
    best = job.result()["best"]
    assert (best["measurements"], best["x"], best["fitness"]) == (2, before_last["x"], true)
    assert job.status()["status"] == "succeeded"


def test_a_correction_does_not_wait_for_a_slow_call(api, serve):
    release = threading.Event()

    async def handler(call):
        while call.body["id"] == "0-1" and not release.is_set():
            await asyncio.sleep(0.01)
        return -785 if call.body["id"] == "0-0" else sphere(call.x)

    endpoint = serve(handler)
    job = api.submit(http_job(endpoint, {"evaluations": 20}))
    job.until(lambda status: status["evaluations"] == 9)
    change(job, "PUT", "0-0", {"fitness": 78.5})
    assert job.status()["best_fitness"] > 0
    release.set()
    assert job.wait()["evaluations"] == len(endpoint.calls) == 20


def test_corrections_that_race_with_tells_all_count(api):
    job = api.submit(external_job({"evaluations": 40}) | {"runs": 2})

    def work(_):
        while candidates := ask(job, count=2):
            tell(job, *({"id": each["id"], "fitness": -1000} for each in candidates))
            for each in candidates:
                change(job, "PUT", each["id"], {"fitness": sphere(each["x"])})

    with ThreadPoolExecutor(5) as pool:
        list(pool.map(work, range(5)))
    rows = job.items("evaluations")
    assert job.wait()["evaluations"] == len(rows) == 40
    assert job.last["best_fitness"] == min(sphere(row["x"]) for row in rows)
