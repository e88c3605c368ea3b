import json
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.json")), ids=lambda path: path.name)
def test_an_example_job_finds_a_feasible_answer(embedded, path):
    definition = json.loads(path.read_text())
    if dataset := definition["fitness"].get("dataset"):
        file = EXAMPLES / dataset.removeprefix("@")
        file_format = "tsplib" if file.suffix.endswith("tsp") else "table"
        definition["fitness"]["dataset"] = embedded.api.upload(file.read_bytes(), file_format)
    job = embedded.api.run(definition)
    assert job.last["status"] == "succeeded", job.last["error"]
    result = job.result()
    assert (result["best"] or result["front"][0])["feasible"]
    assert job.items("population")


def test_the_openapi_examples_run(embedded):
    submit = embedded.api.get("/openapi.json")["paths"]["/v1/jobs"]["post"]
    for example in submit["requestBody"]["content"]["application/json"]["examples"].values():
        job = embedded.api.submit(example["value"])
        if example["value"]["fitness"]["type"] == "external":
            assert job.post("ask")["candidates"]
        else:
            assert job.wait()["status"] == "succeeded"
