"""A function that yields its scores is pruned in process too."""

import pytest

import genepool
from tests.support.jobs import external_job, sphere


def test_a_poor_trial_is_closed_early_and_is_never_the_best():
    started, closed, finished = [], [], []

    def train(x):
        started.append(x)
        try:
            for epoch in range(1, 17):
                yield 10 * epoch, sphere(x) - 100  # better than any final fitness
            finished.append(sphere(x))
            return {"fitness": sphere(x)}
        finally:
            closed.append(x)

    result = genepool.optimize(external_job({"evaluations": 30}), train)
    assert closed == started and len(finished) < 20
    assert result.best.fitness == min(finished) == min(map(sphere, started))


def test_what_is_no_score_is_refused():
    with pytest.raises(TypeError, match="Yield a score"):
        genepool.optimize(external_job(), lambda x: (each for each in ["low"]))
