"""Built-in problems small enough to enumerate, checked against arithmetic written out here."""

import itertools
import math

import numpy as np
import pytest

SIZE = 6
_random = np.random.default_rng(1)
POINTS = _random.random((SIZE, 2))
COSTS, FLOWS = _random.integers(1, 30, (2, SIZE, SIZE))
TIMES = _random.integers(1, 20, (SIZE, 3))
TABLE = _random.random((20, SIZE + 1))

ORDERS = [list(order) for order in itertools.permutations(range(SIZE))]
SUBSETS = [list(c) for size in range(SIZE + 1) for c in itertools.combinations(range(SIZE), size)]
JOBS = [
    {"name": job, "duration": duration, "due": 3 * due, "weight": weight}
    for job, (duration, due, weight) in enumerate(TIMES.tolist())
]


def makespan(order):
    ends = [0, 0, 0, 0]
    for job, machine in itertools.product(order, range(3)):
        ends[machine + 1] = max(ends[machine], ends[machine + 1]) + TIMES[job, machine]
    return ends[-1]


def tardiness(order):
    now = total = 0
    for previous, job in zip([None, *order], order, strict=False):
        now += JOBS[job]["duration"] + (0 if previous is None else COSTS[previous, job])
        total += JOBS[job]["weight"] * max(now - JOBS[job]["due"], 0)
    return total


def squared_residuals(names):
    design = np.column_stack([np.ones(len(TABLE)), TABLE[:, list(map(int, names))]])
    return np.linalg.lstsq(design, TABLE[:, SIZE])[1][0]


PROBLEMS = {
    "closed tour": (
        {"type": "tsp", "coordinates": POINTS.tolist()},
        lambda x: sum(math.dist(POINTS[x[at - 1]], POINTS[x[at]]) for at in range(SIZE)),
        ORDERS,
    ),
    "one-way path": (
        {"type": "tsp", "matrix": COSTS.tolist(), "closed": False},
        lambda x: sum(COSTS[leg] for leg in itertools.pairwise(x)),
        ORDERS,
    ),
    "path from a start": (
        {"type": "tsp", "coordinates": POINTS.tolist(), "closed": False, "start": 3},
        lambda x: sum(math.dist(POINTS[a], POINTS[b]) for a, b in itertools.pairwise(x)),
        [order for order in ORDERS if order[0] == 3],
    ),
    "flow shop": ({"type": "flow_shop", "times": TIMES.tolist()}, makespan, ORDERS),
    "assignment": (
        {"type": "qap", "flows": FLOWS.tolist(), "distances": COSTS.tolist()},
        lambda x: (FLOWS * COSTS[np.ix_(x, x)]).sum(),
        ORDERS,
    ),
    "schedule": (
        {"type": "schedule", "jobs": JOBS, "setup": COSTS.tolist(), "precedences": [[4, 1]]},
        tardiness,
        [order for order in ORDERS if order.index(4) < order.index(1)],
    ),
    "knapsack": (
        {"type": "knapsack", "capacity": 30}
        | {"values": TIMES[:, 0].tolist(), "weights": TIMES[:, 1].tolist()},
        lambda x: TIMES[x, 0].sum(),
        [items for items in SUBSETS if TIMES[items, 1].sum() <= 30],
    ),
    "features": (
        {"type": "feature_selection", "response": str(SIZE), "features": "*"}
        | {"columns": dict(enumerate(TABLE.T.tolist())), "size": 2, "score": "rss"},
        squared_residuals,
        [list(map(str, items)) for items in SUBSETS if len(items) == 2],
    ),
}


@pytest.mark.parametrize("name", PROBLEMS)
def test_the_defaults_find_the_optimum_and_the_spec_repeats_the_run(embedded, name):
    fitness, score, space = PROBLEMS[name]
    job = embedded.api.run({"seed": 1, "fitness": fitness, "stop": {"evaluations": 1000}})
    best, choose = job.result()["best"], min if job.last["goal"] == "minimize" else max
    assert best["x"] in space
    assert best["fitness"] == pytest.approx(score(best["x"]))
    assert best["fitness"] == pytest.approx(choose(map(score, space)))
    assert embedded.api.run(job.get("spec")).timeless_history() == job.timeless_history()


@pytest.mark.parametrize("name", PROBLEMS)
@pytest.mark.parametrize(("goal", "choose"), [("minimize", min), ("maximize", max)])
def test_an_initial_optimum_is_kept_in_either_direction(embedded, name, goal, choose):
    fitness, score, space = PROBLEMS[name]
    optimum = choose(space, key=score)
    job = {"fitness": fitness, "goal": goal, "initial": [optimum], "stop": {"evaluations": 1}}
    best = embedded.api.run(job).result()["best"]
    assert (best["x"], best["fitness"]) == (optimum, pytest.approx(score(optimum)))
