import math
import random

import pytest

import genepool
from tests.support.api import eventually

BOX = {"type": "real", "length": 3, "low": 0, "high": 1}
QUICK = {"algorithm": {"type": "steady_state"}, "stop": {"evaluations": 60}, "seed": 1}


def report(encoding, function, **fields):
    job = {"goal": "minimize", "encoding": encoding, "fitness": {"type": "external"}}
    return genepool.optimize(job | QUICK | fields, function).report


@pytest.mark.parametrize(
    ("encoding", "function", "expected"),
    [
        (BOX, lambda x: 2 * x[0] + x[2], {"0": 0.8, "1": 0, "2": 0.2}),
        (BOX | {"code": "gray", "decimals": 2}, lambda x: 1e200 * x[1], {"1": 1}),
        (
            {"type": "binary", "shape": [2, 4]},
            lambda x: x[1][2] ^ x[0][0],
            {"1.2": 0.5, "0.0": 0.5},
        ),
        ({"type": "subset", "items": list("abcdefgh")}, lambda x: int("c" in x), {"c": 1}),
        ({"type": "permutation", "items": list("abcdef")}, lambda x: x.index("e"), {"e": 1}),
    ],
    ids=["real", "coded", "binary", "subset", "permutation"],
)
def test_the_shares_are_those_of_the_variance(encoding, function, expected):
    found = report(encoding, function)
    assert sum(found["importance"].values()) == pytest.approx(1)
    assert {name: found["importance"][name] for name in expected} == pytest.approx(
        expected, abs=0.1
    )
    assert found["importance_trust"]["level"] == "high"


def test_each_objective_has_its_shares_over_all_runs():
    variables = {
        "rate": {"type": "real", "low": 1e-4, "high": 1, "log": True},
        "kind": {"type": "categorical", "choices": ["a", "b", "c"]},
        "idle": {"type": "integer", "low": 0, "high": 9, "when": {"kind": ["a"]}},
    }
    found = report(
        {"type": "mixed", "variables": variables},
        lambda x: [math.log(x["rate"]), float(x["kind"] == "b")],
        goal=["minimize", "maximize"],
        algorithm={"type": "nsga2", "population_size": 20},
        runs=2,
    )
    first, second = found["importance"]
    assert first["rate"] > 0.9 and second["kind"] > 0.9 and len(found["importance_trust"]) == 2


@pytest.mark.parametrize("function", [lambda x: random.Random(str(x)).random(), lambda x: 7])
def test_noise_and_a_constant_are_not_trusted(function):
    found = report(BOX, function)
    assert found["importance_trust"]["level"] == "low"
    assert sum(found["importance"].values()) == pytest.approx(1)


def test_there_is_none_without_enough_results_or_fixed_variables():
    assert report(BOX, sum, stop={"evaluations": 3}) is None
    assert report({"type": "sequence", "items": 4}, len) is None


def test_a_service_has_it_when_a_job_pauses_and_after_a_correction(api):
    fitness = {"type": "external", "concurrency": 20}
    job = api.submit({"goal": "minimize", "encoding": BOX, "fitness": fitness} | QUICK)
    asked = []
    while len(asked) < 12:
        asked += job.post("ask", {"count": 12 - len(asked), "wait": 60})["candidates"]
    job.post("tell", {"results": [{"id": each["id"], "fitness": each["x"][1]} for each in asked]})
    job.post("pause")

    def found():
        return job.result()["report"] or {"importance_trust": {}}

    eventually(lambda: found()["importance_trust"].get("results") == len(asked))
    assert found()["importance"]["1"] > 0.9
    api.request("DELETE", f"{job.path}/evaluations/{asked[0]['id']}")
    eventually(lambda: found()["importance_trust"]["results"] == len(asked) - 1)
    job.post("cancel")
