import numpy as np
import pytest

from genepool.engine.algorithms.genetic.refinement import incremental
from tests.support.offline import optimize, spec_of
from tests.support.outcomes import bits

CITIES = {"type": "tsp", "coordinates": np.random.default_rng(0).random((40, 2)).tolist()}
GA = {"type": "generational", "population_size": 10}
BEST_SWAP = GA | {"mutation": {"type": "best_swap"}}


def test_best_swap_tries_every_swap_and_keeps_the_best():
    job = {"goal": "maximize", "encoding": {"type": "binary", "length": 5}}
    job |= {"fitness": {"type": "external"}, "algorithm": BEST_SWAP | {"population_size": 2}}
    job |= {"initial": [bits("11011")] * 2, "stop": {"generations": 1}}
    done = optimize(job, lambda x: int("".join(map(str, x)), 2) ** 2)
    assert sorted(done.calls) == [bits(x) for x in ("01111", "10111", "11011", "11101", "11110")]
    assert sorted(-done.run.population().cost) == [729, 900]


def test_each_swap_is_an_evaluation_across_several_turns():
    done = optimize({"fitness": CITIES, "algorithm": BEST_SWAP, "stop": {"generations": 1}})
    assert done.column("evaluations").tolist() == [10, 10 + 9 * (1 + 40 * 39 // 2)]


@pytest.mark.parametrize("budget", [1, 11, 25, 1000])
def test_trials_never_exceed_the_budget(budget):
    algorithm = BEST_SWAP | {"local_search": {"trials": 4, "probability": 1}}
    job = {"fitness": {"type": "leading_ones", "length": 9}, "algorithm": algorithm}
    job |= {"stop": {"evaluations": budget}}
    done = optimize(job)
    assert done.run.state.evaluations == budget
    assert optimize(job, reload=True).timeless_history() == done.timeless_history()


def test_trials_climb_without_leaving_the_bounds():
    still = {"crossover": {"type": "uniform", "probability": 0}, "mutation": []}
    algorithm = GA | still | {"local_search": {"probability": 1, "trials": 30}}
    box = {"type": "real", "length": 2, "low": 0, "high": 1}
    job = {"goal": "minimize", "encoding": box, "fitness": {"type": "external"}}
    job |= {"algorithm": algorithm, "stop": {"evaluations": 2500}}
    done = optimize(job, lambda x: x[0] + (x[1] - 0.3) ** 2)
    assert np.min(done.calls) >= 0 and np.max(done.calls) <= 1
    assert done.best["x"] == [0, pytest.approx(0.3, abs=1e-3)]


def test_a_problems_own_search_spends_no_budget():
    job = {"fitness": CITIES, "stop": {"generations": 3}}
    plain = optimize(job | {"algorithm": GA})
    memetic = optimize(job | {"algorithm": GA | {"local_search": {}}})
    assert memetic.column("evaluations").tolist() == plain.column("evaluations").tolist()
    assert memetic.column("worst").max() < plain.best["fitness"] / 2


def test_a_long_search_yields_and_resumes_exactly(monkeypatch):
    monkeypatch.setattr(incremental, "MOVES_PER_CALL", 300)
    algorithm = GA | {"local_search": {"moves": 2000}}
    job = {"fitness": CITIES, "algorithm": algorithm, "stop": {"generations": 1}}
    done = optimize(job)
    assert optimize(job, reload=True).timeless_history() == done.timeless_history()
    assert len(done.run.ask(None)) == 0


def test_another_goal_is_searched_by_trials():
    spec = spec_of({"fitness": CITIES, "goal": "maximize", "algorithm": GA | {"local_search": {}}})
    assert (spec.algorithm.local_search.moves, spec.algorithm.local_search.trials) == (None, 20)
