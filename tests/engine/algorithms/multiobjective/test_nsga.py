import itertools

import moocore
import numpy as np
import pytest

from genepool.engine.algorithms.multiobjective import base, nsga
from genepool.engine.algorithms.multiobjective.crowding import least_crowded
from genepool.engine.algorithms.multiobjective.fronts import sort_into_fronts
from genepool.engine.algorithms.multiobjective.hypervolume import hypervolume
from genepool.engine.algorithms.multiobjective.niching import directions, fill_niches
from genepool.engine.core.best import best_members, no_incumbent, widen
from genepool.engine.core.parts import FieldError
from genepool.engine.core.population import Population
from genepool.engine.core.sorting import sort_order
from genepool.engine.core.task import Outcome
from genepool.engine.jit.rng import new_rng
from genepool.spec.tasks import build_task
from tests.support.offline import optimize, spec_of

BY_VOLUME = {"type": "nsga2", "pruning": "hypervolume"}
every_algorithm = pytest.mark.parametrize(
    "algorithm",
    [{"type": "nsga2"}, BY_VOLUME, {"type": "nsga3"}],
    ids=["crowding", "volume", "nsga3"],
)
BOX = {"type": "real", "length": 3, "low": 0, "high": 1}


def table(costs, violation=0.0):
    rows = (np.arange(len(costs)), np.broadcast_to(violation, len(costs)), *np.transpose(costs))
    return np.array(rows, float)


def black_box(algorithm, evaluations, encoding=BOX, goal=("minimize",) * 2, asynchronous=False):
    return {
        "goal": list(goal),
        "encoding": encoding,
        "fitness": {"type": "external", "asynchronous": asynchronous},
        "algorithm": algorithm,
        "stop": {"evaluations": evaluations},
    }


def valley(x):
    return [x[0], 1 - x[0] + x[1] + x[2]]


def front_of(done):
    return np.array([member["fitness"] for member in done.front])


@pytest.mark.parametrize("count", [1, 33, 256, 1100])
def test_the_sort_is_exact_and_stable(count):
    chance = np.random.default_rng(count)
    first = chance.choice([-1e308, 0, 1e-300, 1, 1 + 1e-12, 2, np.inf], count)
    second = chance.integers(5, size=count).astype(float)
    assert sort_order(first, second).tolist() == np.lexsort((second, first)).tolist()


@pytest.mark.parametrize("objectives", [2, 3, 5])
@pytest.mark.parametrize("count", [300, 2500])
def test_fronts_are_pareto_ranks_and_then_violations(objectives, count):
    chance, feasible = np.random.default_rng(objectives), count - 20
    costs = chance.random((count, objectives))
    violation = np.append(np.zeros(feasible), chance.random(20))
    order, ends = sort_into_fronts(table(costs, violation), count)
    ranks = moocore.pareto_rank(costs[:feasible])[order[:feasible]]
    assert ranks.tolist() == np.searchsorted(ends, range(feasible), "right").tolist()
    assert violation[order].tolist() == sorted(violation)


@pytest.mark.parametrize("objectives", [2, 3, 5])
def test_the_first_of_equals_dominates_the_others(objectives):
    costs = np.random.default_rng(objectives).integers(3, size=(150, objectives))
    order, ends = sort_into_fronts(table(costs), 150)
    rest = np.arange(150)
    for front in np.split(order, ends[:-1]):
        leading = moocore.is_nondominated(costs[rest])
        assert sorted(costs[front].tolist()) == sorted(costs[rest[leading]].tolist())
        assert objectives == 2 or front.tolist() == sorted(front)
        rest = rest[~leading]


@pytest.mark.parametrize("count", [200, 2500])
def test_a_long_chain_of_fronts_keeps_its_order(count):
    values = np.random.default_rng(0).permutation(count)
    scores = table(np.column_stack([values] * 3))
    survivors = least_crowded(False, scores, *sort_into_fronts(scores, 150), 150)
    assert values[survivors].tolist() == [*range(150)]


@pytest.mark.parametrize("size", [15, 528])
def test_each_direction_gets_its_nearest_member(size):
    lattice = directions(3, size)
    astray = lattice + np.random.default_rng(size).uniform(0.002, 0.004, lattice.shape)
    scores = table(np.vstack((astray, lattice)) * [1, 50, 0.01])
    chosen = fill_niches(scores, np.arange(2 * size), 0, size, new_rng(1))
    assert sorted(chosen) == [*range(size, 2 * size)]


def test_thinning_by_area_removes_the_least_contributor_each_time():
    first = np.random.default_rng(1).random(60)
    costs = np.column_stack((first, 1000 * (1 - first**0.5)))
    expected = np.arange(60)
    while len(expected) > 17:
        worth = moocore.hv_contributions(costs[expected], ref=[1e9, 1e9])
        expected = np.delete(expected, worth.argmin())
    scores = table(costs)
    assert set(least_crowded(True, scores, *sort_into_fronts(scores, 17), 17)) == set(expected)


@pytest.mark.parametrize(("objectives", "error"), [(2, 1e-12), (3, 1e-12), (4, 0.01), (6, 0.03)])
def test_hypervolume_counts_feasible_members_before_the_reference(objectives, error):
    costs = np.random.default_rng(2).random((80, objectives)) * 10.0 ** np.arange(objectives)
    reference, violation = 0.9 * 10.0 ** np.arange(objectives), np.arange(80) % 2
    exact = moocore.hypervolume(costs[::2], ref=reference)
    assert hypervolume(table(costs, violation), reference) == pytest.approx(exact, error)


@pytest.mark.parametrize(("objectives", "most", "count"), [(3, 100, 91), (8, 156, 156), (5, 2, 5)])
def test_reference_directions_fit_the_population(objectives, most, count):
    lattice = directions(objectives, most)
    assert len(np.unique(lattice, axis=0)) == count
    assert lattice.sum(axis=1) == pytest.approx(1)


def test_the_record_is_the_same_in_any_order_of_arrival():
    chance = np.random.default_rng(3)
    scores = table(chance.integers(4, size=(120, 3)), chance.integers(2, size=120))
    scores[-1] += 6 - scores[2] - scores[3]
    everyone = Population(np.arange(120.0)[:, None], scores)
    archive = no_incumbent(everyone)
    for batch in np.split(chance.permutation(120), [1, 2, 5, 25, *range(30, 120, 3)]):
        archive = widen(archive, everyone.take(batch))
    assert len(archive) > 3
    assert sorted(archive.ids) == sorted(best_members(everyone).ids)


@pytest.mark.parametrize(
    ("name", "rest", "expected"),
    [
        ("zdt1", 0, [0.25, 0.5]),
        ("zdt1", 1, [0.25, 10 - 2.5**0.5]),
        ("zdt2", 0, [0.25, 0.9375]),
        ("zdt3", 0, [0.25, 0.25]),
        ("zdt4", 0, [0.25, 0.5]),
        ("zdt6", 0, [1 - 1 / np.e, 1 - (1 - 1 / np.e) ** 2]),
        ("dtlz1", 0.5, [0.0625, 0.0625, 0.375]),
        ("dtlz2", 0.5, [0.6532815, 0.6532815, 0.3826834]),
    ],
)
def test_the_problems_follow_their_definitions(name, rest, expected):
    job = {"fitness": {"type": name, "dimensions": 6}, "algorithm": BY_VOLUME}
    instance = build_task(spec_of(job), None).instance
    assert instance.evaluate(np.array([[0.25] + [rest] * 5]))[0] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "algorithm", "least"),
    [
        ("zdt1", {"type": "nsga2"}, 0.87),
        ("zdt3", BY_VOLUME, 1.328),
        ("dtlz2", BY_VOLUME, 0.75),
        ("dtlz2", {"type": "nsga3"}, 0.74),
    ],
)
def test_the_true_front_is_found(name, algorithm, least):
    job = {"fitness": {"type": name}, "algorithm": algorithm, "stop": {"evaluations": 15_000}}
    done = optimize(job)
    volume = moocore.hypervolume(front_of(done), ref=done.spec.algorithm.reference_point)
    assert done.column("hypervolume")[-1] == pytest.approx(volume)
    assert volume > least


@every_algorithm
@pytest.mark.parametrize("name", ["zdt1", "dtlz2"])
def test_slicing_does_not_change_the_history(algorithm, name):
    job = {"fitness": {"type": name}, "algorithm": algorithm, "stop": {"evaluations": 333}}
    assert optimize(job, reload=True).timeless_history() == optimize(job).timeless_history()


@every_algorithm
@pytest.mark.parametrize("asynchronous", [False, True])
def test_a_black_box_front_is_that_of_all_feasible_scores(algorithm, asynchronous):
    def reply(x):
        return None if x[2] > 0.7 else Outcome([x[0], x[0] - x[1]], [0.3 - x[0]])

    job = black_box(algorithm, 300, goal=("minimize", "maximize"), asynchronous=asynchronous)
    done = optimize(job | {"initial": [[0.5, 0, 0]]}, reply, reload=True, disorder=True)
    scores = [reply(x).fitness for x in done.calls if x[2] <= 0.7 and x[0] >= 0.3]
    expected = moocore.filter_dominated(np.array(scores), maximise=[False, True])
    assert done.calls.count([0.5, 0, 0]) == 1
    assert sorted(front_of(done).tolist()) == sorted(expected.tolist())
    assert len(expected) > 20


@pytest.mark.parametrize("batch", [7, 20])
def test_many_offspring_are_bred_in_batches_and_compete_together(monkeypatch, batch):
    monkeypatch.setattr(base, "max_batch", lambda task: 4)
    pools, sweep = [], nsga.sweep_into_fronts
    monkeypatch.setattr(
        nsga, "sweep_into_fronts", lambda *args: pools.append(args[0].shape[1]) or sweep(*args)
    )
    algorithm = {"type": "nsga2", "population_size": 20, "brood_size": batch}
    optimize({"fitness": {"type": "zdt1"}, "algorithm": algorithm, "stop": {"generations": 1}})
    assert pools == ([20, 27, 27, 26] if batch == 7 else [20, 40])


def test_the_reference_point_is_in_the_users_signs():
    job = black_box(BY_VOLUME | {"reference_point": [-2, 3]}, 600, goal=("maximize", "minimize"))
    done = optimize(job, lambda x: [10 * x[0], x[0] + x[1]])
    assert done.column("hypervolume")[-1] == pytest.approx(12 * 3 - 5, abs=0.4)


def test_a_reference_point_that_the_run_chose_is_fixed_and_shown():
    done = optimize(black_box(BY_VOLUME, 200, goal=("minimize", "maximize")), lambda x: x[:2])
    first = np.array(done.calls[: done.spec.algorithm.population_size])
    assert done.spec.algorithm.reference_point is None
    assert np.ptp(done.column("reference_0")) == np.ptp(done.column("reference_1")) == 0
    assert done.column("reference_0")[0] > first[:, 0].max()
    assert done.column("reference_1")[0] < first[:, 1].min()


@every_algorithm
@pytest.mark.parametrize("objectives", [2, 3, 4])
def test_scale_changes_nothing_and_huge_scores_stay_finite(algorithm, objectives):
    job = black_box(algorithm, 100, goal=["minimize"] * objectives)

    def run(*scales):
        return optimize(
            job, lambda x: ([*valley(x), x[1], 1 - x[2]] * np.array(scales))[:objectives].tolist()
        )

    assert run(1, 1, 1, 1).calls == run(2.0**-60, 2.0**60, 2.0**-60, 1).calls
    assert np.isfinite(run(1e308, -5e307, 1e308, 1e308).column("hypervolume")).all()


@every_algorithm
@pytest.mark.parametrize("objectives", [2, 3])
def test_degenerate_jobs_end_properly(algorithm, objectives):
    goal, ties = ["minimize"] * objectives, [1.0] * objectives
    for size, budget in itertools.product([2, 3], [1, 30]):
        job = black_box(algorithm | {"population_size": size}, budget, goal=goal)
        assert len(front_of(optimize(job, lambda x: ties))) == 1
        assert len(front_of(optimize(job, lambda x: x[:objectives]))) >= 1
        assert not optimize(job, lambda x: None).front
        done = optimize(job, lambda x: Outcome(ties, [1 + x[0]]))
        assert not done.best["feasible"]
        assert done.best["x"][0] == min(x[0] for x in done.calls)


@pytest.mark.parametrize(
    ("encoding", "function"),
    [
        ({"type": "binary", "length": 12}, lambda x: [sum(x[:8]), 12 - sum(x)]),
        ({"type": "integer", "length": 3, "low": 0, "high": 8}, lambda x: [x[0], 7 + valley(x)[1]]),
        ({"type": "permutation", "items": 9}, lambda x: [x[0], 8 - x[0] + (0 not in x[:2])]),
        ({"type": "subset", "items": 8}, lambda x: [len(x), 8 - len(x)]),
    ],
    ids=lambda value: value["type"] if isinstance(value, dict) else "",
)
def test_discrete_encodings_find_the_whole_front(encoding, function):
    done = optimize(black_box(BY_VOLUME, 800, encoding), function)
    assert front_of(done).tolist() == [[first, 8 - first] for first in range(9)]


def test_evaluated_results_join_the_population():
    known = [{"x": [first, 0, 0], "fitness": valley([first, 0, 0])} for first in (0, 0.5, 1)]
    done = optimize(black_box(BY_VOLUME, 8) | {"evaluated": known}, valley)
    assert [0.5, 0, 0] in done.run.population().genes.tolist()


@pytest.mark.parametrize("setting", [{"reference_point": [1]}, {"brood_size": 101}])
def test_a_misfit_setting_is_named(setting):
    with pytest.raises(FieldError) as refusal:
        spec_of({"fitness": {"type": "zdt1"}, "algorithm": BY_VOLUME | setting})
    assert refusal.value.loc == ("algorithm", *setting)
