import json

import numpy as np
import pytest
from scipy.optimize import milp

from genepool.engine.core.parts import FieldError
from genepool.engine.jit.rng import new_rng
from genepool.problems.knapsack.problem import Knapsack
from genepool.spec.tasks import build_task
from tests.support.offline import optimize, spec_of
from tests.support.shared_data import DATA, needs_data


def knapsack(values, weights, capacity):
    amounts = {"values": np.array(values).tolist(), "weights": np.array(weights).tolist()}
    return {"type": "knapsack", "capacity": capacity} | amounts


def correlated(items, spread, seed=0):
    chance = np.random.default_rng(seed)
    weights = chance.integers(1, 200, items)
    values = weights + 20 + chance.integers(-spread, spread + 1, items)
    return knapsack(np.maximum(values, 1), weights, int(weights.sum()) // 4)


def optimum(problem):
    best = np.zeros(problem["capacity"] + 1)
    for value, weight in zip(problem["values"], problem["weights"], strict=True):
        best[weight:] = np.maximum(best[weight:], best[:-weight] + value)
    return best[-1]


@pytest.mark.parametrize("spread", [0, 20, 200])
def test_the_default_finds_the_optimum_and_reports_it(spread):
    problem = correlated(200, spread)
    finished = optimize({"fitness": problem, "stop": {"target": optimum(problem)}})
    best, report = finished.best, finished.report
    assert best["fitness"] == report["value"] == optimum(problem) <= report["upper_bound"]
    assert report["weight"] == sum(problem["weights"][item] for item in best["x"])
    assert best["constraints"] == [report["weight"] - problem["capacity"]]
    assert best["feasible"] and report["count"] == len(best["x"])


@pytest.mark.parametrize("algorithm", ["auto", "generational"])
def test_even_one_evaluation_is_feasible(algorithm):
    job = {"fitness": correlated(500, 20), "algorithm": {"type": algorithm}}
    assert optimize(job | {"stop": {"evaluations": 1}}).best["feasible"]


@pytest.mark.parametrize(
    ("values", "weights", "capacity", "x"),
    [
        ([1], [2], 1, []),
        ([1], [1], 1, [0]),
        ([3, 4], [0, 0.3], 0, [0]),
        ([1, 2, 3], [1, 1, 1], 1e100, [0, 1, 2]),
        ([1, 1, 1.5], [0.1, 0.2, 0.3], 0.3, [0, 1]),
        ([9, 1, 2], [1e100, 1e-18, 1e-18], 1.5e-18, [2]),
        ([2, 2, 3], [10**13 + 1, 10**13, 10**13 + 2], 2 * 10**13, [2]),
    ],
)
def test_awkward_amounts(values, weights, capacity, x):
    job = {"fitness": knapsack(values, weights, capacity), "stop": {"evaluations": 200}}
    best = optimize(job).best
    assert best["x"] == x and best["feasible"]


@pytest.mark.parametrize("code", ["mask", "indices"])
def test_an_encoding_gives_labels_and_a_size(code):
    encoding = {"type": "subset", "items": list("abcde"), "size": 2, "code": code}
    job = {"fitness": knapsack([3, 3, 3, 5, 9], [1, 1, 2, 3, 4], 4), "encoding": encoding}
    best = optimize(job | {"stop": {"evaluations": 300}}).best
    assert best["fitness"] == 8 and best["x"] in (["a", "d"], ["b", "d"])


@pytest.mark.parametrize(("fewest", "most"), [(0, 8), (25, 25), (28, 60)])
def test_a_limited_size_gives_the_optimum_under_a_true_bound(fewest, most):
    problem = correlated(60, 200)
    limits = ([problem["weights"], [1] * 60], [0, fewest], [problem["capacity"], most])
    solved = milp(-np.array(problem["values"]), constraints=limits, integrality=1, bounds=(0, 1))
    encoding = {"type": "subset", "items": 60, "size": {"min": fewest, "max": most}}
    finished = optimize({"fitness": problem, "encoding": encoding, "stop": {"evaluations": 500}})
    assert fewest <= len(finished.best["x"]) <= most and finished.best["feasible"]
    assert finished.best["fitness"] == round(-solved.fun) <= finished.report["upper_bound"]


def test_a_size_that_cannot_fit_gives_the_lightest_items():
    encoding = {"type": "subset", "items": 4, "size": 2}
    job = {"fitness": knapsack([1, 1, 9, 9], [2, 2, 3, 3], 3), "encoding": encoding}
    best = optimize(job | {"stop": {"evaluations": 300}}).best
    assert best["x"] == [0, 1] and not best["feasible"]


def test_local_search_never_loses_value_and_stops_when_told():
    instance, rng = Knapsack.model_validate(correlated(300, 20)).load(None, {}.get), new_rng(1)
    genes = instance.encoding.sample(20, rng)
    instance.repair(genes, rng)
    for moves in (1, 10**9, 10**9):
        before = instance.evaluate(genes)
        assert {instance.improve(row, moves, rng)[1] for row in genes} == {moves > 1}
        assert (instance.evaluate(genes) >= before).all()
        assert (instance.constraints(genes) <= 0).all()


def test_the_history_survives_reloading():
    job = {"fitness": correlated(100, 20), "stop": {"evaluations": 300}}
    assert optimize(job, reload=True).timeless_history() == optimize(job).timeless_history()


def test_lists_of_different_lengths_are_refused():
    with pytest.raises(FieldError) as refusal:
        spec_of({"fitness": knapsack([1, 2], [1], 1)})
    assert refusal.value.loc == ("fitness", "weights")


@needs_data
@pytest.mark.parametrize("name", [f"knapPI_{kind}_10000_1000_1" for kind in (1, 2, 3)])
def test_pisinger(name):
    known = json.loads((DATA / "knapsack/optima.json").read_text())[name]
    rows = np.loadtxt(DATA / "knapsack" / name, max_rows=10_001)
    job = {"fitness": knapsack(*rows[1:].T, rows[0, 1]), "stop": {"evaluations": 200}}
    assert known * 0.9995 <= optimize(job).best["fitness"] <= known


@pytest.mark.parametrize("heaviest", [50, 1e40])
def test_repair_packs_from_the_best_item_down(heaviest):
    values, weights = np.random.default_rng(3).integers(1, 50, (2, 200)).astype(float)
    weights[::17] = heaviest
    task = build_task(spec_of({"fitness": knapsack(values, weights, 1500)}), {}.get)
    genes = task.encoding.sample(30, new_rng(1))
    offered = task.decode(genes)
    task.repair(genes, new_rng(1))
    scores = task.instance.evaluate(genes)
    for items, packed, score in zip(offered, task.decode(genes), scores, strict=True):
        kept = []
        for item in sorted(items, key=lambda item: -values[item] / weights[item]):
            kept += [item] * int(weights[[*kept, item]].sum() <= 1500)
        assert packed == sorted(kept) and score == values[kept].sum()


@pytest.mark.parametrize("seed", range(4))
def test_invoices_are_matched_to_the_cent(seed):
    cents = np.random.default_rng(seed).integers(1000, 5_000_000, 30)
    amounts, total = (cents / 100).tolist(), int(cents[::3].sum()) / 100
    fitness = {"type": "knapsack", "values": amounts, "weights": amounts, "capacity": total}
    stop = {"target": total - 1e-4, "evaluations": 2000}
    assert optimize({"fitness": fitness, "stop": stop}).run.stop_reason() == "target"
