import numpy as np
import pytest

from genepool.engine.core.task import Outcome
from tests.support.offline import optimize

WORTH = np.random.default_rng(0).permutation(40) - 25.0


def worth(x):
    return float(WORTH[x].sum())


def job(encoding=None, fitness=None, evaluations=150, algorithm="screening", **more):
    return {
        "goal": "maximize",
        "encoding": {"type": "subset", "items": 40, "size": 6} | (encoding or {}),
        "fitness": {"type": "external", "asynchronous": False} | (fitness or {}),
        "algorithm": {"type": algorithm},
        "stop": {"evaluations": evaluations},
    } | more


@pytest.mark.parametrize("code", ["mask", "indices"])
def test_it_needs_fewer_evaluations_than_breeding_alone(code):
    screened = optimize(job({"code": code}), worth).best["fitness"]
    plain = optimize(job({"code": code}, algorithm="steady_state"), worth).best["fitness"]
    assert screened == np.sort(WORTH)[-6:].sum() > plain


def test_the_history_survives_reloading_and_a_change_of_units():
    whole = optimize(job(evaluations=60), worth)
    sliced = optimize(job(evaluations=60), worth, reload=True, disorder=True)
    assert sliced.timeless_history() == whole.timeless_history()
    assert optimize(job(evaluations=60), lambda x: worth(x) * 1e-18).calls == whole.calls


def test_results_may_arrive_in_any_order():
    finished = optimize(job(fitness={"asynchronous": True}), worth, disorder=True)
    assert finished.best["fitness"] == np.sort(WORTH)[-6:].sum()


def test_failures_and_constraints_are_learnt():
    best, second = np.argsort(-WORTH)[:2]

    def fussy(x):
        return None if best in x else Outcome(worth(x), [float(second in x)])

    finished = optimize(job(evaluations=250), fussy)
    assert finished.best["feasible"] and finished.best["fitness"] == np.sort(WORTH)[-8:-2].sum()


@pytest.mark.parametrize(("items", "size", "count"), [(1, None, 2), (3, 0, 1), (6, 3, 20)])
def test_a_small_space_is_exhausted(items, size, count):
    finished = optimize(job({"items": items, "size": size}), lambda x: 0.0)
    assert finished.run.stop_reason() == "exhausted" and len(finished.calls) == count


def test_given_candidates_come_first_and_known_ones_are_not_sent():
    known = [list(range(start, start + 6)) for start in range(20)]
    evaluated = [{"x": x, "fitness": worth(x)} for x in known]
    initial = [[0, 5, 10, 15, 20, 25]]
    calls = optimize(job(evaluations=30, evaluated=evaluated, initial=initial), worth).calls
    assert calls[0] == initial[0] and not any(x in known for x in calls)
    assert len(optimize(job(evaluations=1), worth).calls) == 1
