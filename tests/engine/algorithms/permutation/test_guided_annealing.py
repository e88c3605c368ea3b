import numpy as np
import pytest

from genepool.engine.core.task import Outcome
from tests.support.offline import optimize

ANGLES = np.random.default_rng(0).permutation(20) * np.pi / 10
PLACES = np.random.default_rng(1).permutation(20)


def round_a_circle(x):
    points = np.exp(1j * ANGLES[x])
    return float(np.abs(points - np.roll(points, 1)).sum())


def displacement(x):
    return float(np.abs(PLACES[x] - np.arange(len(x))).sum())


def job(evaluations, items=20, **fitness):
    return {
        "goal": "minimize",
        "encoding": {"type": "permutation", "items": items},
        "fitness": {"type": "external", **fitness},
        "algorithm": {"type": "guided_annealing"},
        "stop": {"evaluations": evaluations},
    }


@pytest.mark.parametrize("disorder", [False, True])
@pytest.mark.parametrize(
    ("function", "least"), [(round_a_circle, 40 * np.sin(np.pi / 20)), (displacement, 0)]
)
def test_it_solves_problems_of_neighbours_and_of_places(function, least, disorder):
    finished = optimize(job(1500), function, disorder=disorder)
    assert finished.best["fitness"] == pytest.approx(least)


@pytest.mark.parametrize("asynchronous", [False, True])
def test_the_history_is_the_same_however_the_run_is_sliced(asynchronous):
    definition = job(120, asynchronous=asynchronous)
    whole, sliced = (optimize(definition, displacement, reload=each) for each in (False, True))
    assert whole.timeless_history() == sliced.timeless_history()


@pytest.mark.parametrize(("items", "orders"), [(1, 1), (2, 2), (4, 24)])
def test_a_small_space_is_exhausted(items, orders):
    finished = optimize(job(100, items), displacement)
    assert finished.run.stop_reason() == "exhausted" and len(finished.calls) == orders


def test_it_copes_with_failures_constraints_and_huge_scores():
    def awkward(x):
        if x[0] % 3 == 0:
            return None
        return Outcome(1e308 if x[2] == 5 else displacement(x), [x.index(7) - 1])

    best = optimize(job(800), awkward).best
    assert best["feasible"] and best["fitness"] < 60


@pytest.mark.parametrize("field", ["initial", "evaluated"])
def test_it_goes_on_from_a_given_candidate(field):
    x = np.roll(PLACES.argsort(), 1).tolist()
    given = x if field == "initial" else {"x": x, "fitness": displacement(x)}
    assert optimize(job(100) | {field: [given]}, displacement).best["fitness"] < displacement(x)
