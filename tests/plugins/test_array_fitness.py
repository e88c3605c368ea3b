"""What a fitness in NumPy is given, and what it may return."""

import numpy as np
import pytest

from genepool.engine.core.parts import FieldError
from genepool.plugin import ArrayFitness, Binary, Integer, Mixed, Permutation, Sequence, Subset

MIXED = Mixed(
    variables={
        "rate": {"type": "real", "low": 0.001, "high": 1, "log": True},
        "metal": {"type": "categorical", "choices": ["tin", "zinc"]},
        "size": {"type": "categorical", "choices": [8, 2]},
        "order": {"type": "permutation", "items": ["a", "b"]},
    }
)


def evaluate(function, encoding, x, goals=None):
    class Fitness(ArrayFitness):
        goal = goals

        def evaluate(self, x):
            return function(x)

    instance = Fitness(type="mine").load(encoding.resolve(), None)
    genes = instance.encode(x)
    before = genes.copy()
    scores = instance.evaluate(instance.encoding.values(genes))
    assert (genes == before).all()
    return scores


@pytest.mark.parametrize(
    ("encoding", "x", "row"),
    [
        (Binary(length=3), [0, 1, 1], [0, 1, 1]),
        (Subset(items=["a", "b", "c"]), ["c"], [0, 0, 1]),
        (Integer(length=2, low=0, high=9, code="gray"), [3, 7], [3, 7]),
        (Integer(length=2, low=0, high=9), [3, 7], [3, 7]),
        (Permutation(items=["a", "b", "c"]), ["c", "a", "b"], [2, 0, 1]),
        (Sequence(items=3), [2], [2, -1, -1]),
    ],
)
def test_rows_are_plain_numbers_of_the_functions_own(encoding, x, row):
    def function(rows):
        rows -= 10
        assert (rows + 10).tolist() == [row] and rows.max() < 0
        return [1]

    assert evaluate(function, encoding, x) == [1]


def test_mixed_variables_come_by_name():
    def function(x):
        return (
            np.log10(x["rate"]) + (x["metal"] == "zinc") + np.sqrt(x["size"] * 2) + x["order"][:, 0]
        )

    x = {"rate": 0.01, "metal": "zinc", "size": 8, "order": ["b", "a"]}
    assert evaluate(function, MIXED, x) == pytest.approx([-2 + 1 + 4 + 1])


@pytest.mark.parametrize(
    ("function", "goal", "message"),
    [
        (np.sum, None, r"shape \(\), and not \(1,\)"),
        (lambda x: x.T, ["minimize"] * 2, r"shape \(2, 1\), and not \(1, 2\)"),
        (lambda x: {}["secret"], None, "'mine' raised KeyError; see the log$"),
    ],
)
def test_a_wrong_result_is_named(function, goal, message):
    with pytest.raises(FieldError, match=message):
        evaluate(function, Binary(length=2), [0, 1], goal)
