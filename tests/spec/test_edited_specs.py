"""An edited spec is its job, edited."""

import copy

import pytest

from genepool.engine.core.parts import FieldError
from genepool.spec.definition import Job
from genepool.spec.resolution import resolve

LINE = {"type": "curve_fit", "model": "a*t", "response": "y"}
LINE |= {"columns": {"t": [1, 2, 3], "y": [5, 10, 15]}, "parameters": {"a": {"low": 0, "high": 2}}}
WIDER = {"parameters": {"a": {"low": 0, "high": 9}}}
PLACES = {"x": [0, 1, 2], "y": [0, 1, 0]}
NAMED = {"type": "tsp", "columns": PLACES | {"name": ["a", "b", "c"]}}
SPECTRA = {name: [(i * i + len(name) * i) % 7 for i in range(12)] for name in ("y", "x1", "x22")}
JOBS = [{"name": name, "duration": 1, "due": 1} for name in "abc"]


def submit(definition):
    spec, warnings = resolve(Job.model_validate({"seed": 1} | definition), {}.get)
    return spec.model_dump(mode="json"), warnings


def spec_of(definition):
    return submit(definition)[0]


def edited(spec, changes):
    return spec | {"fitness": spec["fitness"] | changes}


@pytest.mark.parametrize(
    ("fitness", "changes"),
    [
        (LINE, WIDER),
        (LINE, {"parameters": {"a": {"low": 0.5, "high": 1, "log": True}}}),
        (LINE, {"model": "a*t + b", "parameters": {each: {"low": 0, "high": 1} for each in "ab"}}),
        ({"type": "sphere", "dimensions": 2}, {"dimensions": 20}),
        ({"type": "sphere", "dimensions": 2}, {"type": "ackley"}),
        ({"type": "onemax", "length": 8}, {"length": 800}),
        ({"type": "zdt1"}, {"dimensions": 5}),
        ({"type": "dtlz2"}, {"objectives": 8}),
        (NAMED, {"columns": PLACES}),
        (NAMED, {"columns": {"x": [0, 1, 2, 3], "y": [0, 1, 0, 1], "name": list("defg")}}),
        ({"type": "schedule", "jobs": JOBS}, {"jobs": JOBS[:2]}),
        (
            {"type": "knapsack", "values": [1], "weights": [1], "capacity": 2},
            {"values": [1, 2], "weights": [1, 2]},
        ),
        (
            {"type": "feature_selection", "columns": SPECTRA, "response": "y", "features": "x*"},
            {"size": 1, "banned": ["x1"]},
        ),
    ],
)
def test_editing_a_specs_problem_equals_editing_the_job(fitness, changes):
    spec = spec_of({"fitness": fitness})
    assert spec_of(spec) == spec
    assert spec_of(edited(spec, changes)) == spec_of({"fitness": fitness | changes})


def test_what_the_user_wrote_or_edited_stays():
    job = {"fitness": {"type": "sphere", "dimensions": 2}, "algorithm": {"type": "generational"}}
    spec = spec_of(job)
    spec["encoding"]["low"], spec["stop"]["evaluations"] = -1, 77
    again = spec_of(edited(spec_of(spec), {"type": "ackley"}))
    assert [again[name] for name in ("encoding", "stop", "algorithm")] == [
        spec[name] for name in ("encoding", "stop", "algorithm")
    ]
    with pytest.raises(FieldError, match="has 3 variables"):
        spec_of(edited(spec, {"dimensions": 3}))


@pytest.mark.parametrize(
    "fitness", [{"type": "external"}, {"type": "expression", "formula": "x[0]"}]
)
def test_a_fitness_without_an_encoding_keeps_that_of_the_spec(fitness):
    spec = spec_of({"fitness": {"type": "sphere", "dimensions": 2}})
    assert spec_of(spec | {"fitness": fitness})["encoding"] == spec["encoding"]


@pytest.mark.parametrize(
    "encoding",
    [
        {"type": "real", "low": [0], "high": [2], "code": "gray"},
        {"type": "mixed", "variables": {"a": {"type": "real", "low": 0, "high": 2}}},
    ],
)
def test_a_fits_own_encoding_stays_and_says_that_it_is_narrower(encoding):
    spec, warnings = submit({"fitness": LINE | WIDER, "encoding": encoding})
    assert "keeps a from 0 to 2" in warnings[0] and submit(spec) == (spec, warnings)


def test_in_a_spec_without_fingerprints_a_fits_parameters_hold():
    spec = spec_of({"fitness": LINE})
    del spec["derived"]
    assert submit(copy.deepcopy(spec))[1] == []
    again, warnings = submit(edited(spec, WIDER))
    assert again["encoding"]["variables"]["a"]["high"] == 9 and "`parameters`" in warnings[0]


def test_a_widened_bound_is_searched_and_the_report_knows_the_constraints(api):
    narrow = api.run({"fitness": LINE, "stop": {"evaluations": 500}})
    wide = api.run(edited(narrow.get("spec"), WIDER))
    assert [job.result()["best"]["x"]["a"] for job in (narrow, wide)] == pytest.approx([2, 5])
    limited = api.run(wide.get("spec") | {"constraints": ["a <= 3"]})
    assert limited.result()["report"]["active_constraints"] == ["a <= 3"]
