import pytest

from genepool.engine.jit.closure import is_compiled
from genepool.engine.jit.rng import new_rng
from genepool.spec.tasks import build_task
from tests.support import sequencing
from tests.support.offline import spec_of

KNAPSACK = {"type": "knapsack", "values": [3, 1, 4, 1], "weights": [5, 9, 2, 6], "capacity": 9}


@pytest.mark.parametrize(
    "fitness",
    [
        *(problem(9) for problem in sequencing.PROBLEMS),
        sequencing.tour(9) | {"start": 4},
        KNAPSACK,
    ],
)
def test_a_kernel_stands_for_repair_evaluation_and_constraints(fitness):
    task = build_task(spec_of({"fitness": fitness}), {}.get)
    genes = task.encoding.sample(50, new_rng(1))
    repaired = genes.copy()
    task.repair(repaired, new_rng(1))
    assert is_compiled(task.instance.kernel)
    assert task.instance.kernel(genes).tolist() == task.instance.evaluate(repaired).tolist()
    assert (genes == repaired).all() and (task.constraints(genes) <= 0).all()


def test_a_knapsack_that_may_never_fit_has_no_kernel():
    job = {"fitness": KNAPSACK, "encoding": {"type": "subset", "items": 4, "size": 3}}
    assert build_task(spec_of(job), {}.get).instance.kernel is None
