"""A natural guess at a field works, or its refusal says what to write."""

import pytest

SCHEDULE = {"type": "schedule", "jobs": [{"name": name, "duration": 1, "due": 1} for name in "ab"]}
SPECTRA = {
    "type": "feature_selection",
    "columns": {"900": [1, 2, 4, 3], "902": [2, 1, 5, 9], "904": [0, 1, 0, 2], "y": [1, 2, 3, 4]},
    "response": "y",
    "features": {"from": 900, "to": 902},
    "score": "rss",
}


def with_algorithm(**settings):
    return {"fitness": {"type": "onemax", "length": 5}, "algorithm": settings}


def with_variable(**settings):
    encoding = {"type": "mixed", "variables": {"v": settings}}
    return {"fitness": {"type": "external"}, "goal": "minimize", "encoding": encoding}


GUESSES = [
    ({"fitness": SCHEDULE | {"setup": 2}}, "fitness.setup", "[[number, ...], ...]"),
    ({"fitness": SCHEDULE | {"setup": [["a"]]}}, "fitness.setup.0.0", "setup[from][to]"),
    ({"fitness": SCHEDULE | {"jobs": {"a": 1}}}, "fitness.jobs", '"duration": number'),
    ({"fitness": SCHEDULE | {"precedences": [{"a": "b"}]}}, "fitness.precedences.0", "Pairs"),
    ({"fitness": SCHEDULE | {"setups": []}}, "fitness.setups", "jobs, objective, setup"),
    ({"fitness": SPECTRA | {"size": [1, 2]}}, "fitness.size", 'integer or {"min": integer'),
    (
        {"fitness": {"type": "tsp", "coordinates": [[0, 0, 0]]}},
        "fitness.coordinates.0",
        "[number, number]",
    ),
    (with_algorithm(type="davis", removal="worst"), "algorithm.removal", '{"type": "inverse'),
    (with_algorithm(population_size=9), "algorithm.type", '"generational"'),
    (with_algorithm(type="auto", elitism=1), "algorithm.elitism", "no settings"),
    (with_variable(type="subset"), "encoding.variables.v.items", "list of different labels"),
    (with_variable(type="boolean", when=["k"]), "encoding.variables.v.when", "{name: ["),
]


@pytest.mark.parametrize(("job", "path", "words"), GUESSES, ids=[guess[1] for guess in GUESSES])
def test_a_wrong_guess_gets_one_error_that_shows_the_form(embedded, job, path, words):
    [error] = embedded.api.request("POST", "/v1/jobs/validate", job).json()["errors"]
    assert ".".join(map(str, error["loc"])) == path
    assert words in error["msg"]


def test_a_range_of_wavelengths_may_be_numbers(embedded):
    spec = embedded.api.post("/v1/jobs/validate", {"fitness": SPECTRA})
    assert spec["encoding"]["items"] == ["900", "902"]
