"""Results from outside the space teach a search, and never become its answer."""

import statistics

import numpy as np

from genepool.engine.core.algorithm import Algorithm
from genepool.engine.core.parts import members
from tests.engine.runs.test_rebuild import black_box_specs
from tests.support.offline import optimize


def test_every_algorithm_stays_inside_though_all_that_it_knows_lies_outside():
    tried = 0
    for name, algorithm in members(Algorithm).items():
        spec = next(black_box_specs(name, algorithm, asynchronous=False), None)
        if spec is None or spec.encoding.type != "real":
            continue
        low, high = spec.encoding.bounds()
        beyond = high + np.random.default_rng(0).random((30, len(low))) * (high - low)
        shape = (lambda cost: [cost, -cost]) if algorithm.several_objectives else float
        given = [{"x": x, "fitness": shape(-sum(x))} for x in beyond.tolist()]
        job = spec.model_dump() | {"evaluated": given, "stop": {"evaluations": 20}}
        done = optimize(job, lambda x, shape=shape: shape(-sum(x)))
        assert ((low <= done.calls) & (done.calls <= high)).all(), name
        assert done.front and all(each["x"] in done.calls for each in done.front), name
        tried += 1
    assert tried > 5


def test_results_off_the_steps_teach_the_models():
    def distance(x):
        return sum((x[name] - 0.7) ** 2 for name in "abc") + (not x["on"])

    step = {"type": "real", "low": 0, "high": 1, "step": 0.05}
    switch = {"on": {"type": "boolean"}}
    job = {
        "goal": "minimize",
        "encoding": {"type": "mixed", "variables": dict.fromkeys("abc", step) | switch},
        "fitness": {"type": "external", "concurrency": 1},
        "stop": {"evaluations": 3},
    }
    rows = np.random.default_rng(0).random((25, 4)).tolist()
    points = [{"a": a, "b": b, "c": c, "on": on > 0.3} for a, b, c, on in rows]
    given = [{"x": x, "fitness": distance(x)} for x in points]
    found = [optimize(job | {"evaluated": given, "seed": seed}, distance).best for seed in range(3)]
    assert statistics.median(each["fitness"] for each in found) < 0.011
