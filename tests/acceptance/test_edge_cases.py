"""Inputs that have broken other optimizers, sent through the service."""

import itertools

import pytest

from tests.support.jobs import http_job, sphere

PERMUTATION_CROSSOVERS = ["order", "pmx", "cycle", "edge"]
PERMUTATION_MUTATIONS = ["swap", "inversion", "transposition", "scramble"]


def numbers(kind, low, high, length=1, **settings):
    return {"type": kind, "length": length, "low": low, "high": high} | settings


def formula_job(formula, encoding, goal="minimize", **settings):
    fitness = {"type": "expression", "formula": formula}
    job = {"seed": 1, "goal": goal, "encoding": encoding, "fitness": fitness}
    return job | {"stop": {"evaluations": 1000}} | settings


def batch_endpoint(serve, score):
    """Return an endpoint for batches, and the list that it fills with their candidates."""
    seen = []

    def answer(call):
        batch = [candidate["x"] for candidate in call.body["candidates"]]
        seen.extend(batch)
        return {"results": list(map(score, batch))}

    return serve(answer), seen


@pytest.mark.parametrize(
    ("formula", "goal", "order"),
    [("x[0]", "maximize", 1), ("x[0]", "minimize", -1), ("0 * x[0]", "maximize", 0)],
)
def test_roulette_gives_valid_chances_for_any_fitness(embedded, formula, goal, order):
    job = formula_job(formula, numbers("integer", -2, 2), goal, initial=[[-2], [-1], [1], [2]])
    wheel = {"type": "generational", "population_size": 4, "selection": {"type": "roulette"}}
    done = embedded.api.run(job | {"algorithm": wheel, "stop": {"generations": 0}})
    chances = [member["selection_probability"] for member in done.get("population")["items"]]
    assert sum(chances) == pytest.approx(1) and min(chances) >= 0
    assert {(b > a) - (b < a) for a, b in itertools.pairwise(chances)} == {order}


def test_nan_is_a_counted_failure_and_never_the_best(embedded):
    job = embedded.api.run(formula_job("sqrt(x[0])", numbers("real", -1, 1)))
    assert job.last["failures"] > 0
    assert 0 <= job.result()["best"]["x"][0] < 1e-3


@pytest.mark.parametrize(("formula", "best"), [("1 / x[0]", 1), ("1e308 * (x[0] - 1)", 1e308)])
def test_huge_and_infinite_fitness_leave_the_history_finite(embedded, formula, best):
    algorithm = {"type": "generational"}
    job = formula_job(formula, numbers("integer", 0, 2), "maximize", algorithm=algorithm)
    done = embedded.api.run(job)
    assert done.last["best_fitness"] == best
    assert all(None not in row.values() for row in done.items("history"))


@pytest.mark.parametrize("scale", [1e-18, 1, 1e18])
def test_the_scale_of_the_fitness_does_not_matter(embedded, scale):
    formula = f"{scale} * sum(abs(x - 0.3)^1.5)"
    job = formula_job(formula, numbers("real", -5, 5, 3), stop={"evaluations": 3000})
    assert embedded.api.run(job).result()["best"]["x"] == pytest.approx([0.3] * 3, abs=1e-5)


def test_the_order_operators_send_only_permutations(api, serve):
    endpoint, seen = batch_endpoint(serve, lambda x: x.index(0))
    job = http_job(endpoint, batch_size=10) | {"encoding": {"type": "permutation", "items": 32}}
    mutation = [{"type": name, "probability": 1} for name in PERMUTATION_MUTATIONS]
    for name in PERMUTATION_CROSSOVERS:
        operators = {"crossover": {"type": name, "probability": 1}, "mutation": mutation}
        api.run(job | {"algorithm": job["algorithm"] | operators})
    assert len(seen) == 40 * len(PERMUTATION_CROSSOVERS)
    assert all(sorted(x) == list(range(32)) for x in seen)


def test_a_gray_coded_integer_takes_every_value_and_no_other(api, serve):
    endpoint, seen = batch_endpoint(serve, sum)
    job = http_job(endpoint, {"evaluations": 2000}, batch_size=200)
    algorithm = {"type": "generational", "population_size": 400}
    encoding = numbers("integer", 0, 1363, code="gray")
    done = api.run(job | {"encoding": encoding, "algorithm": algorithm})
    assert done.last["stop_reason"] == "exhausted"
    assert sorted(seen) == [[value] for value in range(1364)]


@pytest.mark.parametrize("size", [2, 3])
def test_the_smallest_populations_give_a_result(embedded, size):
    for name in ["generational", "steady_state", "simple", "holland", "davis"]:
        algorithm = {"type": name, "population_size": size}
        job = {"fitness": {"type": "onemax", "length": 8}, "stop": {"evaluations": 50}}
        done = embedded.api.run(job | {"algorithm": algorithm})
        assert (done.last["status"], done.last["evaluations"]) == ("succeeded", 50), name


@pytest.mark.parametrize("budget", [1, 45])
def test_local_search_stays_within_the_budget_and_the_bounds(api, serve, budget):
    endpoint = serve(lambda call: sum(call.x))
    job = http_job(endpoint, {"evaluations": budget})
    api.run(job | {"algorithm": job["algorithm"] | {"local_search": {"probability": 1}}})
    assert len(endpoint.calls) == budget
    assert all(abs(value) <= 5 for call in endpoint.calls for value in call.x)


def test_a_noisy_winner_keeps_to_the_endpoints_constraints(api, serve):
    # The unconstrained optimum, which a model of the fitness recommends, is infeasible.
    endpoint = serve(lambda call: {"fitness": sphere(call.x), "constraints": [4 - sphere(call.x)]})
    job = http_job(endpoint, {"evaluations": 30}, noisy=True) | {"algorithm": {"type": "auto"}}
    best = api.run(job).result()["best"]
    assert best["feasible"] and sphere(best["x"]) >= 4


def test_hostile_formulas_are_refused_or_have_no_score(embedded):
    box = numbers("real", 0, 1)
    for formula in ['__import__("os")', "x.__class__"]:
        assert embedded.api.request("POST", "/v1/jobs", formula_job(formula, box)).status == 422
    tower = embedded.api.run(formula_job("9**9**9", box))
    assert (tower.last["status"], tower.last["failures"]) == ("failed", 1000)


def test_a_caret_is_a_power_and_a_column_may_have_brackets(embedded):
    fitness = {
        "type": "curve_fit",
        "columns": {"Time (s)": [1, 2, 3], "y": [1.5, 6, 13.5]},
        "model": "a*`Time (s)`^2",
        "response": "y",
        "parameters": {"a": {"low": 0, "high": 10}},
    }
    job = embedded.api.run({"seed": 1, "fitness": fitness, "stop": {"evaluations": 500}})
    assert job.result()["best"]["x"] == {"a": pytest.approx(1.5)}


def test_cyclic_precedences_are_named(embedded):
    jobs = [{"name": name, "duration": 1, "due": 1} for name in "abcd"]
    pairs = [["d", "a"], ["a", "b"], ["b", "c"], ["c", "a"]]
    fitness = {"type": "schedule", "jobs": jobs, "precedences": pairs}
    answer = embedded.api.request("POST", "/v1/jobs", {"fitness": fitness})
    assert answer.status == 422
    assert "a -> b -> c -> a" in answer.json()["detail"]


def test_a_subset_of_none_is_the_only_candidate(api, serve):
    endpoint = serve(lambda call: len(call.x))
    encoding = {"type": "subset", "items": 4, "size": 0}
    job = api.run(http_job(endpoint) | {"encoding": encoding, "algorithm": {"type": "auto"}})
    assert (job.last["stop_reason"], [call.x for call in endpoint.calls]) == ("exhausted", [[]])
