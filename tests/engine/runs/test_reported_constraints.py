import numpy as np
import pytest

from genepool.engine.algorithms.genetic.steady_state import SteadyState
from genepool.engine.core.task import Outcome
from tests.support.offline import optimize


def ragged(x):
    if x[0] == 0:
        return Outcome(None)
    return Outcome(float(sum(x)), [x[0] - 3.0, x[1] - 9.0][: 1 + x[1] % 2], [x[1] - 2.0])


@pytest.mark.parametrize("asynchronous", [False, True])
def test_a_search_is_told_each_value_of_fresh_cached_and_given_results(monkeypatch, asynchronous):
    seen = []

    def spy_on(name):
        method = getattr(SteadyState, name)

        def spy(self, state, task, rng, scored):
            reported = scored.reported()
            columns = task.decode(scored.genes), reported.inequalities, reported.equalities
            seen.extend(zip(*columns, strict=True))
            return method(self, state, task, rng, scored.without_constraints())

        monkeypatch.setattr(SteadyState, name, spy)

    monkeypatch.setattr(SteadyState, "models_constraints", True)
    spy_on("tell")
    spy_on("adopt")
    job = {
        "goal": "minimize",
        "encoding": {"type": "integer", "length": 2, "low": 0, "high": 6},
        "fitness": {"type": "external", "asynchronous": asynchronous},
        "algorithm": {"type": "steady_state"},
        "evaluated": [{"x": [2, 1], "fitness": 3, "constraints": [-1, -8], "equalities": [-1]}],
        "stop": {"evaluations": 45},
    }
    finished = optimize(job, ragged, reload=True, disorder=True)
    assert finished.run.state.cache_hits > 0 and seen[0][0] == [2, 1]
    for x, inequalities, equalities in seen:
        assert inequalities[~np.isnan(inequalities)].tolist() == (ragged(x).constraints or [])
        assert equalities[~np.isnan(equalities)].tolist() == (ragged(x).equalities or [])
