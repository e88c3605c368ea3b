"""A misspelt field never turns an infeasible design, or a failure, into a good result."""

import pytest

from genepool.client import Client
from genepool.spelling import misspelt_field
from tests.service.test_ask_and_tell import ask, tell
from tests.support.jobs import BOX, external_job, http_job


@pytest.mark.parametrize(
    ("extra", "meant"),
    [
        ({"constraint": 5}, "constraints"),
        ({"Constraints": [5]}, "constraints"),
        ({"contraints": {"stress": 5}}, "constraints"),
        ({"inequalities": [5]}, "constraints"),
        ({"equality": [0.5], "constraints": [0]}, "equalities"),
        ({"errors": ["diverged"]}, "error"),
        ({"quality": 0.9, "n_constraints": 3, "fitness_raw": 2, "stderr": "", 7: 1}, None),
        ({"errors": [], "Error": None, "constraint": "clamped", "equal": 1}, None),
        ({"errors": [0.1, 0.2], "constraint": 1, "constraints": [1]}, None),
    ],
)
def test_a_near_miss_is_told_from_a_field_of_ones_own(extra, meant):
    slip = misspelt_field({"fitness": 1} | extra)
    assert slip.endswith(f"Did you mean {meant!r}?") if meant else slip is None


def test_a_tell_with_an_unknown_field_is_rejected_and_can_be_repeated(api):
    job = api.submit(external_job({"evaluations": 1}))
    result = {"id": ask(job)[0]["id"], "fitness": 1}
    slips = {"constraint": "mean 'constraints'", "fitnes": "mean 'fitness'", "copy": "'info'"}
    for name, advice in slips.items():
        [rejection] = tell(job, result | {name: [5]})["rejected"]
        assert rejection["code"] == "unknown_field"
        assert f"no field {name!r}" in rejection["reason"]
        assert advice in rejection["reason"]
    assert tell(job, result | {"constraints": [5]})["rejected"] == []
    assert job.wait()["feasible"] is False


def test_an_endpoints_near_miss_is_no_score_and_its_own_fields_are_harmless(api, serve):
    def handler(call):
        return {"fitness": 0, "constraint": [5]} if call.body["id"] == "0-1" else own

    own = {"fitness": 1, "quality": 3, "errors": [], "x": 1}
    job = api.run(http_job(serve(handler), {"evaluations": 3}, concurrency=1))
    assert (job.last["best_fitness"], job.last["failures"]) == (1, 1)
    assert "Did you mean 'constraints'?" in job.items("evaluations")[1]["error"]


def test_a_functions_near_miss_stops_the_search_and_its_own_fields_are_harmless(api):
    client = Client(api.url)
    with pytest.raises(TypeError, match="Did you mean 'constraints'"):
        client.minimize(lambda x: {"fitness": 1, "constraint": [5]}, BOX, evaluations=2)
    assert client.minimize(lambda x: {"fitness": 1, "epochs": 3}, BOX, evaluations=2).best


def test_a_near_miss_in_an_evaluated_row_is_refused(api):
    row = {"x": [0, 0], "fitness": 0, "id": "0-1", "info": None, "error": None, "plate": "A"}
    job = external_job() | {"evaluated": [row, row | {"constraint": [5]}]}
    [error] = api.request("POST", "/v1/jobs/validate", job).json()["errors"]
    assert error["loc"] == ["evaluated", 1]
    assert error["msg"].endswith("no field 'constraint'. Did you mean 'constraints'?")
