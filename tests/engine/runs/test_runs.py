import numpy as np
import pytest

from genepool.engine.core.parts import FieldError
from genepool.engine.core.scoring import score
from genepool.engine.core.task import NO_CONSTRAINTS, Outcome
from genepool.spec.tasks import build_task
from tests.support.offline import optimize, spec_of

BOX = {"type": "real", "length": 3, "low": -5, "high": 5}
GA = {"type": "generational", "population_size": 20}


def black_box(encoding, stop, algorithm=GA, **fitness):
    fitness = {"type": "external", "asynchronous": False} | fitness
    return {
        "goal": "minimize",
        "encoding": encoding,
        "fitness": fitness,
        "algorithm": algorithm,
        "stop": stop,
    }


def sphere(x):
    return sum(value * value for value in x)


@pytest.mark.parametrize("budget", [1, 299, 300, 1000])
def test_the_budget_is_spent_exactly(budget):
    algorithm = GA | {"population_size": 300}
    job = black_box(BOX, {"evaluations": budget}, algorithm)
    outside = optimize(job, sphere)
    inside = optimize(job | {"fitness": {"type": "sphere"}})
    assert len(outside.calls) <= budget
    for done in outside, inside:
        assert done.run.stop_reason() == "evaluations"
        assert done.column("evaluations")[-1] == budget
        assert done.column("best_so_far")[-1] == done.best["fitness"]


def test_generation_zero_is_a_whole_job():
    job = {"fitness": {"type": "onemax", "length": 9}, "algorithm": GA}
    done = optimize(job | {"stop": {"generations": 0}})
    assert done.column("generation").tolist() == [0]
    assert done.run.state.evaluations == 20


def test_a_stall_counts_from_the_last_improvement():
    job = {"fitness": {"type": "onemax", "length": 9}, "algorithm": GA}
    done = optimize(job | {"stop": {"stall_generations": 7}})
    assert done.run.stop_reason() == "stall"
    assert len(done.rows) - 1 - done.column("best_so_far").argmax() == 7


def test_the_order_of_arrival_does_not_change_a_synchronous_run():
    job = black_box({"type": "binary", "length": 12}, {"generations": 15})
    in_order = optimize(job, lambda x: sum(x) // 3)
    shuffled = optimize(job, lambda x: sum(x) // 3, disorder=True, reload=True)
    assert shuffled.timeless_history() == in_order.timeless_history()
    assert shuffled.best == in_order.best


@pytest.mark.parametrize("asynchronous", [False, True])
def test_a_small_space_is_exhausted_without_a_repeat(asynchronous):
    space = {"type": "binary", "length": 9}
    done = optimize(black_box(space, {"evaluations": 5000}, asynchronous=asynchronous), sum)
    assert done.run.stop_reason() == "exhausted"
    assert len(done.calls) == len({tuple(x) for x in done.calls}) == 512


def test_a_converged_population_still_spends_its_budget_on_new_candidates():
    frozen = GA | {"mutation": {"type": "bit_flip", "rate": 0}}
    done = optimize(black_box({"type": "binary", "length": 40}, {"evaluations": 900}, frozen), sum)
    assert len({tuple(x) for x in done.calls}) == 900
    assert done.run.state.cache_hits < 10 * len(done.calls)


def test_initial_candidates_come_first_and_evaluated_ones_are_never_sent():
    job = black_box({"type": "integer", "length": 2, "low": 0, "high": 4}, {"evaluations": 100})
    known = [{"x": [0, 0], "fitness": 0}]
    done = optimize(job | {"initial": [[4, 4], [3, 1]], "evaluated": known}, sphere)
    assert done.calls[:2] == [[4, 4], [3, 1]]
    assert [0, 0] not in done.calls
    assert len(done.calls) == 24
    assert done.best["x"] == [0, 0]


def test_only_a_feasible_candidate_wins_or_meets_the_target():
    job = black_box(BOX, {"evaluations": 600, "target": 0.5})
    done = optimize(job, lambda x: Outcome(sphere(x), [1 - x[0]]))
    assert done.run.stop_reason() == "evaluations"
    assert done.best["feasible"]
    assert done.best["constraints"] == [1 - done.best["x"][0]]


def test_failures_spend_budget_and_never_win():
    job = black_box(BOX, {"evaluations": 200})
    done = optimize(job, lambda x: sphere(x) if x[0] > 1 else None)
    assert done.run.state.failures == sum(x[0] <= 1 for x in done.calls) > 0
    assert done.best["x"][0] > 1


def test_huge_scores_give_finite_statistics():
    job = black_box(BOX, {"generations": 3})
    assert np.isfinite(optimize(job, lambda x: 1e308 if x[0] > 0 else -1e308).rows).all()


@pytest.mark.parametrize("asynchronous", [False, True])
def test_a_noisy_winner_is_measured_again(asynchronous):
    noise, measured = np.random.default_rng(3), []

    def measure(x):
        measured.append(sphere(x) + noise.normal())
        return measured[-1]

    job = black_box(BOX, {"evaluations": 600}, noisy=True, asynchronous=asynchronous)
    done = optimize(job, measure, reload=True)
    repeats = done.best["measurements"]
    assert len(done.calls) == 600
    assert done.calls[-repeats:] == [done.best["x"]] * repeats
    assert done.best["fitness"] == pytest.approx(np.mean(measured[-repeats:]))
    assert abs(done.best["fitness"] - sphere(done.best["x"])) < 4 * done.best["standard_error"]


def test_many_offspring_are_bred_a_batch_at_a_time(monkeypatch):
    monkeypatch.setattr("genepool.engine.algorithms.genetic.breeding._BYTES_AT_ONCE", 6 * 8)
    job = {
        "fitness": {"type": "onemax", "length": 60},
        "algorithm": {"type": "generational", "population_size": 21},
        "stop": {"generations": 5},
    }
    done = optimize(job)
    assert done.run.state.search.batch == 6
    assert done.column("evaluations").tolist() == [21 + 20 * number for number in range(6)]
    assert optimize(job, reload=True).timeless_history() == done.timeless_history()


def test_the_default_population_fits_in_memory():
    assert spec_of({"fitness": {"type": "zdt1", "dimensions": 10**6}}).algorithm.size == 32


def test_a_population_too_large_to_sort_into_fronts_is_refused():
    algorithm = {"type": "nsga3", "population_size": 10_001}
    with pytest.raises(FieldError, match="at most 10,000 members"):
        spec_of({"fitness": {"type": "dtlz2", "objectives": 4}, "algorithm": algorithm})


def test_the_gate_reads_fitness_in_any_memory_order_and_refuses_a_wrong_shape():
    task = build_task(spec_of({"fitness": {"type": "zdt1"}}), {}.get)
    genes, fitness = task.genome.empty(3), np.arange(6.0).reshape(2, 3).T
    assert np.array_equal(score(task, genes, fitness, NO_CONSTRAINTS, 0)[0].costs, fitness)
    with pytest.raises(AssertionError):
        score(task, genes, fitness[:2].copy(), NO_CONSTRAINTS, 0)


def test_a_front_is_never_worse_than_its_initial_candidates():
    initial = [[share, 0.0] for share in (0.301, 0.302, 0.303, 0.304)]
    job = {"fitness": {"type": "zdt1", "dimensions": 2}, "initial": initial}
    job |= {"algorithm": {"type": "nsga2", "population_size": 4}, "stop": {"generations": 40}}
    front = [each["x"] for each in optimize(job).front]
    assert all(x in front for x in initial)
