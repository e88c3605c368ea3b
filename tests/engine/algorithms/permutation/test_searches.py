"""`eax` and `memetic`, on every kind of problem that they fit."""

from itertools import permutations

import numpy as np
import pytest

from genepool.data.readers.tsplib import read_tsplib
from genepool.engine.core.parts import FieldError
from genepool.engine.jit.rng import new_rng
from genepool.spec.tasks import build_task
from tests.support import sequencing
from tests.support.offline import optimize, spec_of
from tests.support.sequencing import PROBLEMS, best_known, instance_of, job
from tests.support.shared_data import DATA, needs_data

every_problem = pytest.mark.parametrize("problem", PROBLEMS)


@every_problem
@pytest.mark.parametrize("size", [1, 2, 3, 4, 8])
def test_small_problems_are_solved_exactly(problem, size):
    instance = instance_of(problem(size))
    orders = np.array(list(permutations(range(size))), np.uint16)
    instance.repair(orders, new_rng(0))
    finished = optimize(job(problem(size), {"generations": 8}))
    assert finished.best["fitness"] == pytest.approx(instance.evaluate(orders).min())


@every_problem
def test_the_history_is_the_same_however_the_run_is_sliced(problem):
    definition = job(problem(25), {"generations": 40}, population_size=4)
    sliced = optimize(definition, reload=True)
    assert sliced.timeless_history() == optimize(definition).timeless_history()
    assert (np.sort(sliced.run.population().genes) == np.arange(25)).all()
    assert spec_of(sliced.spec.model_dump()) == sliced.spec


@every_problem
@pytest.mark.parametrize("budget", [1, 37])
def test_the_budget_is_kept_with_a_population_of_two(problem, budget):
    finished = optimize(job(problem(12), {"evaluations": budget}, population_size=2))
    assert finished.run.state.evaluations == budget


@every_problem
def test_given_candidates_join_the_population(problem):
    best = optimize(job(problem(40), {"generations": 10})).best
    settings = {} if problem(1)["type"] == "tsp" else {"moves": 1}
    brief = job(problem(40), {"generations": 0}, population_size=4, **settings)
    known = {"x": best["x"], "fitness": best["fitness"]}
    for given in ({"initial": [best["x"]]}, {"evaluated": [known]}):
        assert optimize(brief | given).column("best")[0] <= best["fitness"]


@every_problem
def test_a_plain_ga_gains_from_the_problems_local_search(problem):
    def best(**settings):
        algorithm = {"type": "generational", "population_size": 6, **settings}
        return optimize({"fitness": problem(40), "algorithm": algorithm, "stop": stop}).best

    stop = {"generations": 3}
    assert best(local_search={})["fitness"] < 0.95 * best()["fitness"]


@pytest.mark.parametrize("problem", [sequencing.path, sequencing.flow_shop, sequencing.qap])
def test_a_feasible_member_is_never_given_up_for_a_cheaper_one(problem):
    given = {"constraints": ["x[0] + x[1] <= 1"], "initial": [list(range(12))]}
    finished = optimize(job(problem(12), {"generations": 4}, population_size=4) | given)
    assert finished.best["feasible"] and finished.run.population().violation.min() == 0


@pytest.mark.parametrize("problem", [sequencing.tour, sequencing.qap])
def test_a_converged_population_is_replaced(problem):
    finished = optimize(job(problem(20), {"generations": 80}, population_size=3))
    assert (np.diff(finished.column("mean")) > 0).any()
    assert finished.best["fitness"] == finished.column("best").min()


@pytest.mark.parametrize("problem", [sequencing.tour, sequencing.flow_shop])
def test_they_refuse_the_opposite_goal(problem):
    with pytest.raises(FieldError, match="does not fit"):
        spec_of(job(problem(5), {}) | {"goal": "maximize"})


def test_the_first_call_on_a_large_map_gives_a_fair_tour_and_not_a_whole_population():
    cities = 20_000
    spec = spec_of(job(sequencing.tour(cities), {}))
    task = build_task(spec, {}.get)
    rng = new_rng(0)
    genes = spec.algorithm.ask(spec.algorithm.start(task, rng), task, rng, None)
    assert 1 <= len(genes) <= 2
    # The shortest tour of random points in the unit square is about 0.72 times their root.
    assert task.instance.evaluate(genes).max() < 1.25 * 0.72 * cities**0.5


def test_a_long_trajectory_is_cut_into_calls_that_show_its_progress():
    finished = optimize(
        job(sequencing.qap(40), {"evaluations": 4}, population_size=2, moves=10**12)
    )
    assert finished.run.state.generations == 1
    assert finished.run.state.search.trajectory.moves_left < 10**12


def test_clusters_larger_than_the_neighbour_lists_are_visited_in_the_best_order():
    centres = np.array(sequencing.tour(40)["coordinates"])
    towns = centres.repeat(15, axis=0) + np.random.default_rng(0).random((600, 2)) * 1e-6
    coarse, fine = (
        optimize(job({"type": "tsp", "coordinates": points.tolist()}, {"generations": 10})).best
        for points in (centres, towns)
    )
    assert fine["fitness"] == pytest.approx(coarse["fitness"], 1e-3)


def test_cities_in_the_same_few_spots():
    corners = [[0, 0], [0, 1], [1, 1], [1, 0]] * 50
    finished = optimize(job({"type": "tsp", "coordinates": corners}, {"generations": 5}))
    assert finished.best["fitness"] == 4


@pytest.mark.parametrize("scale", [2.0**-60, 2.0**60])
@pytest.mark.parametrize(
    ("problem", "field"),
    [
        (sequencing.one_way_tour, "matrix"),
        (sequencing.flow_shop, "times"),
        (sequencing.qap, "flows"),
    ],
)
def test_the_scale_of_the_costs_changes_nothing(problem, field, scale):
    plain = problem(20)
    scaled = plain | {field: (np.array(plain[field]) * scale).tolist()}
    one, other = (optimize(job(each, {"generations": 5})).best for each in (plain, scaled))
    assert other["fitness"] == one["fitness"] * scale


@needs_data
@pytest.mark.parametrize("file", ["gr202.tsp", "pcb442.tsp", "ry48p.atsp", "ftv170.atsp"])
def test_eax_finds_published_optima(file):
    optimum = best_known("tsplib", file.split(".")[0])
    datasets = {"map": read_tsplib((DATA / "tsplib" / file).read_bytes())}
    definition = job({"type": "tsp", "dataset": "map"}, {"target": optimum, "generations": 300})
    assert optimize(definition, datasets=datasets).best["fitness"] == optimum


@needs_data
@pytest.mark.parametrize(
    ("folder", "read", "name"),
    [
        ("flowshop", sequencing.taillard, "ta011"),
        ("flowshop", sequencing.taillard, "ta031"),
        ("qaplib", sequencing.qaplib, "bur26a"),
        ("qaplib", sequencing.qaplib, "chr25a"),
    ],
)
def test_memetic_finds_published_optima(folder, read, name):
    optimum = best_known(folder, name)
    finished = optimize(job(read(name), {"target": optimum, "generations": 300}))
    assert finished.best["fitness"] == optimum
