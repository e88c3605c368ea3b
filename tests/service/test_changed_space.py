"""A black box's space can change, or a new job take over its results, and nothing is lost."""

from tests.service.test_ask_and_tell import ask, tell
from tests.service.test_corrections import change, drive
from tests.support.jobs import BOX, external_job, http_job, sphere

RATE = {"type": "real", "low": 0, "high": 1}
SOLVER = {"type": "categorical", "choices": ["sgd", "adam"]}


def mixed(**variables):
    return {"type": "mixed", "variables": variables}


def loss(x):
    return (x["rate"] - 1.5) ** 2 + (x["solver"] != "lion") + x.get("depth", 0) / 10


def test_a_range_a_choice_and_a_variable_are_added_with_candidates_out(api):
    definition = {"encoding": mixed(rate=RATE, solver=SOLVER), "algorithm": {"type": "auto"}}
    job = api.submit(external_job({"evaluations": 40}) | definition)
    for _ in range(3):
        tell(job, *({"id": each["id"], "fitness": loss(each["x"])} for each in ask(job, count=3)))
    [out] = ask(job)
    before = job.result()["best"]
    solver = SOLVER | {"choices": ["lion", "sgd", "adam"]}
    wider = mixed(solver=solver, rate=RATE | {"high": 2})
    assert job.post("resume", {"encoding": wider})["warnings"] == []
    assert job.result()["best"] == before
    assert before["x"] in [member["x"] for member in job.items("population")]

    wider["variables"]["depth"] = {"type": "integer", "low": 0, "high": 3}
    assert "cannot be the answer" in job.post("resume", {"encoding": wider})["warnings"][0]
    assert tell(job, {"id": out["id"], "fitness": -1})["rejected"] == []
    assert job.result()["best"] is None and job.items("population") == []
    assert all("depth" in each["x"] for each in drive(job, loss))
    assert job.last["evaluations"] == len(job.items("evaluations")) == 40
    best = job.result()["best"]
    assert best["x"]["solver"] == "lion" and 0 <= best["fitness"] < 0.2
    generations = [row["generation"] for row in job.items("history")]
    assert generations == list(range(len(generations)))


def test_an_endpoint_gets_nothing_outside_a_narrowed_space(api, serve):
    endpoint = serve(lambda call: sphere(call.x))
    islands = {"runs": 2, "migration": {"interval": 1}, "initial": [[0, 0]]}
    job = api.run(http_job(endpoint, {"evaluations": 50}) | islands)
    sent = len(endpoint.calls)
    narrow = {"encoding": BOX | {"low": 1}, "constraints": ["x[0] <= x[1]"]}
    job.post("resume", narrow | {"stop": {"evaluations": 100}})
    assert (job.wait()["status"], job.last["evaluations"]) == ("succeeded", 100)
    assert all(1 <= call.x[0] <= call.x[1] for call in endpoint.calls[sent:])
    allowed = [call.x for call in endpoint.calls if 1 <= call.x[0] <= call.x[1]]
    assert job.result()["best"]["x"] == min(allowed, key=sphere)
    assert job.post("resume", {"encoding": BOX, "constraints": []})["best_fitness"] == 0
    assert not any("answer" in warning for warning in job.wait()["warnings"])


def test_a_change_that_cannot_work_is_refused(api):
    job = api.submit(external_job() | {"constraints": ["x[1] <= 3"]})
    spec = job.get("spec")
    for bad, field in [
        ({"encoding": mixed(rate=RATE)}, "encoding"),
        ({"encoding": BOX | {"low": 9}}, "encoding"),
        ({"encoding": BOX | {"length": 1}}, "constraints"),
        ({"constraints": ["y < 1"]}, "constraints"),
    ]:
        assert api.request("POST", f"{job.path}/resume", bad).json()["errors"][0]["loc"][0] == field
    assert job.get("spec") == spec
    job.post("cancel")
    built_in = api.run({"fitness": {"type": "onemax", "length": 8}})
    assert api.request("POST", f"{built_in.path}/resume", {"constraints": []}).status == 422


def test_results_are_inherited_down_a_chain_and_outlive_their_source(api):
    first = api.submit(
        external_job({"evaluations": 4}) | {"evaluated": [{"x": [0, 0], "fitness": 0}]}
    )
    drive(first)
    change(first, "DELETE", "0-1")
    narrow = {"encoding": BOX | {"low": 4}, "evaluated": {"job": first.id}}
    second = api.submit(external_job({"evaluations": 3}) | narrow)
    api.request("DELETE", first.path)
    drive(second)
    assert "outside the search space" in second.last["warnings"][0]
    assert second.last["best_fitness"] >= 32
    third = api.submit(external_job({"evaluations": 1}) | {"evaluated": {"job": second.id}})
    drive(third)
    assert [row["given"] for row in third.items("evaluations")] == [True] * 7 + [False]
    assert third.result()["best"]["x"] == [0, 0] and third.last["warnings"] == []
    gone = api.request("POST", "/v1/jobs", external_job() | narrow).json()
    assert gone["detail"] == "evaluated.job: No such job"


def test_a_table_and_an_export_give_their_rows(api):
    sheet = b"Rate;solver;fitness;note\n0,5;SGD;2;\n0,25;adam;;spilt\n1,5;adam;1;old rig\n"
    definition = external_job() | {"encoding": mixed(rate=RATE, solver=SOLVER)}
    job = api.submit(definition | {"evaluated": {"dataset": api.upload(sheet, "table")}})
    rows = [(row["x"], row["fitness"]) for row in job.items("evaluations")]
    assert rows == [
        ({"rate": 0.5, "solver": "sgd"}, 2),
        ({"rate": 0.25, "solver": "adam"}, None),
        ({"rate": 1.5, "solver": "adam"}, 1),
    ]
    assert job.until(lambda status: status["best_fitness"])["best_fitness"] == 2
    export = api.request("GET", f"{job.path}/evaluations?format=csv").data
    again = api.submit(definition | {"evaluated": {"dataset": api.upload(export, "table")}})
    assert [(row["x"], row["fitness"]) for row in again.items("evaluations")] == rows
    bad = {"dataset": api.upload(b"rate,solver,fitness\n0.5,sgd,1\nhigh,sgd,2\n", "table")}
    refusal = api.request("POST", "/v1/jobs", definition | {"evaluated": bad}).json()
    assert "Column 'rate' has 'high' in row 3" in refusal["detail"]
    job.post("cancel"), again.post("cancel")
