import numpy as np
import pytest

from genepool.engine.algorithms.linkage.tree import learn_groups
from genepool.engine.core.task import Outcome
from genepool.engine.jit.loci import pack_bits
from genepool.engine.jit.rng import new_rng
from tests.support.offline import optimize

GOMEA = {"type": "gomea"}


def black_box(encoding, stop, algorithm=GOMEA, **fitness):
    encoding = {"type": "binary", "length": encoding} if isinstance(encoding, int) else encoding
    fitness = {"type": "external"} | fitness
    job = {"goal": "maximize", "encoding": encoding, "fitness": fitness, "stop": stop}
    return job | {"algorithm": algorithm}


def scattered_trap(length):
    blocks = np.random.default_rng(length).permutation(length).reshape(-1, 5)
    return lambda x: int(np.array([4, 3, 2, 1, 0, 5])[np.array(x)[blocks].sum(axis=1)].sum())


@pytest.mark.parametrize("length", [60, 1500])
def test_bits_that_vary_together_become_groups(length):
    chance = np.random.default_rng(0)
    block_of = chance.permutation(length) // 5
    bits = chance.integers(2, size=(60, length // 5))[:, block_of] ^ chance.integers(2, size=length)
    found, rng = set(), new_rng(0)
    for _ in range(6):
        loci, spans = learn_groups(pack_bits(bits), length, rng)
        assert sorted(loci) == list(range(length))
        found |= {frozenset(loci[start:stop].tolist()) for start, stop in spans}
    assert all(frozenset(np.flatnonzero(block_of == b).tolist()) in found for b in set(block_of))


@pytest.mark.parametrize(("length", "asynchronous"), [(100, False), (40, True)])
def test_a_scattered_trap_is_solved(length, asynchronous):
    job = black_box(length, {"evaluations": 50_000, "target": length}, asynchronous=asynchronous)
    assert optimize(job, scattered_trap(length), disorder=asynchronous).best["x"] == [1] * length


@pytest.mark.parametrize(
    ("name", "length", "budget"),
    [("onemax", 20_000, 22_000), ("leading_ones", 100, 8000), ("royal_road", 100, 20_000)],
)
def test_the_classic_functions_are_solved(name, length, budget):
    job = {"fitness": {"type": name, "length": length}, "algorithm": GOMEA}
    assert optimize(job | {"stop": {"evaluations": budget}}).best["fitness"] == length


@pytest.mark.parametrize("concurrency", [1, 4, 16])
def test_a_small_budget_goes_into_one_climb(concurrency):
    job = black_box(100, {"evaluations": 250}, concurrency=concurrency)
    assert optimize(job, sum, disorder=True).best["fitness"] == 100


def test_slicing_does_not_change_the_history():
    job = {"fitness": {"type": "trap", "length": 30}, "algorithm": GOMEA}
    job["stop"] = {"evaluations": 5000}
    assert optimize(job, reload=True).timeless_history() == optimize(job).timeless_history()


def test_the_order_of_arrival_does_not_change_a_synchronous_run():
    job, trap = black_box(20, {"evaluations": 600}, asynchronous=False), scattered_trap(20)
    shuffled = optimize(job, trap, disorder=True, reload=True)
    assert shuffled.timeless_history() == optimize(job, trap).timeless_history()


@pytest.mark.parametrize("asynchronous", [False, True])
@pytest.mark.parametrize(("length", "size"), [(1, 2), (2, 3), (3, 50), (7, 2)])
def test_a_small_space_is_exhausted(length, size, asynchronous):
    algorithm = GOMEA | {"population_size": size}
    done = optimize(
        black_box(length, {"evaluations": 500}, algorithm, asynchronous=asynchronous), sum
    )
    assert done.run.stop_reason() == "exhausted"
    assert len(done.calls) == 2**length


@pytest.mark.parametrize("budget", [1, 300])
def test_failures_alone_spend_the_budget(budget):
    assert len(optimize(black_box(30, {"evaluations": budget}), lambda x: None).calls) == budget


def test_constraints_and_failures_are_respected():
    def reply(x):
        return None if x[0] and x[1] else Outcome(float(np.dot(x, range(20))), [sum(x) - 3])

    assert optimize(black_box(20, {"evaluations": 2000}), reply).best["x"] == [0] * 17 + [1] * 3


def test_repaired_subsets_keep_their_size():
    subsets = {"type": "subset", "items": 30, "size": 4, "code": "mask"}
    done = optimize(black_box(subsets, {"evaluations": 1500}), sum)
    assert {len(x) for x in done.calls} == {4}
    assert done.best["x"] == [26, 27, 28, 29]


@pytest.mark.parametrize("field", ["initial", "evaluated"])
def test_the_climb_starts_from_the_best_given_candidate(field):
    nearly = [0] + [1] * 49
    given = [nearly if field == "initial" else {"x": nearly, "fitness": 49}]
    job = black_box(50, {"evaluations": 70}) | {field: given}
    assert optimize(job, lambda x: sum(x) if sum(x) > 45 else 0).best["fitness"] == 50


def test_a_better_migrant_becomes_the_incumbent():
    job = {"fitness": {"type": "trap", "length": 50}, "algorithm": GOMEA}
    source = optimize(job | {"stop": {"evaluations": 50_000, "target": 50}}).run
    island = optimize(job | {"stop": {"generations": 2}}).run
    island.adopt(source.best())
    assert island.population().cost[0] == -50
