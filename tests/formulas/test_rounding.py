import itertools
import operator
import random
from fractions import Fraction

import pytest

from genepool.formulas.constraints import compile_constraints
from tests.support.formulas import REAL, encoding_of, excess, formula_job, stepped, value
from tests.support.offline import optimize

BITS = {"type": "binary", "length": 3}
TENTHS = stepped(0.1, 0.1, high=1)
OPERATORS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


@pytest.mark.parametrize(
    ("job", "best"),
    [
        (formula_job("maximize", "sum([5,6,7]*x)", BITS, "sum([1.1,2.2,3.0]*x) <= 3.3"), 11),
        (formula_job("maximize", "a + b", TENTHS, "a + b <= 0.3", "a * b > 0"), 0.3),
        (
            formula_job("minimize", "sum(x)", BITS, "sum([25000,10000.01,15000.01]*x) == 25000.02"),
            2,
        ),
    ],
)
def test_the_best_candidate_on_a_decimal_limit_is_found(job, best):
    found = optimize(job | {"stop": {"evaluations": 1000}}).best
    assert found["feasible"] and found["fitness"] == pytest.approx(best)


@pytest.mark.parametrize(
    "form", ["{} {} {}", "{0} - {2} {1} 0", "if({} {} {}, 1, 0) > 0", "not not {0} / 7 {1} {2} / 7"]
)
def test_every_comparison_agrees_with_exact_fractions(form):
    chance, encoding = random.Random(1), encoding_of(BITS | {"length": 6})
    masks = list(itertools.product((0, 1), repeat=6))
    for size, (symbol, compare) in itertools.product((30, 10**10), OPERATORS.items()):
        weights = [Fraction(chance.randint(-size, size), 100) for _ in range(6)]
        limit = sum(weights[:4]) + Fraction(chance.randint(0, 1), 100)
        formula = form.format(f"sum({list(map(float, weights))} * x)", symbol, float(limit))
        constraint = compile_constraints([formula], encoding)
        for mask in masks:
            holds = constraint(encoding.encode(list(mask))).item() <= 0
            assert holds == compare(sum(itertools.compress(weights, mask)), limit), (formula, mask)


@pytest.mark.parametrize("definition", [TENTHS, stepped(None, None, high=1)])
@pytest.mark.parametrize(
    "condition",
    [
        "a + b == 0.3",
        "not a + b > 0.3",
        "0.3 - a - b >= 0",
        "0.3 <= a + b <= 0.3",
        "3 * a <= 0.3 or a > 1",
        "b + a <= 0.7 - 0.4",
        "sum(cumsum([a, b, a]) <= 0.3) == 2",
        "max([a + b, a]) <= 0.3",
        "a^2 + b^2 <= 0.05",
        "hypot(3 * a, 2 * b) == 0.5",
        "sqrt(0.3 - a - b) <= 0",
        "ceil((a + b) / 0.3) == 1",
        "floor((0.5 - b) / a) == 3",
        "(0.5 - b) % a == 0",
        "sign(a + b - 0.3) == 0",
        "not a + b <= 0.2999999999999",
    ],
)
def test_a_tie_in_decimals_is_a_tie(condition, definition):
    x = {"a": 0.1, "b": 0.2}
    assert value(condition, x, definition) == 1
    assert excess(condition, x, definition) <= 0 < excess(f"not ({condition})", x, definition)


def test_a_search_of_reals_gains_nothing_from_the_room():
    job = formula_job("maximize", "sum(sqrt(x))", REAL | {"low": 0, "high": 3}, "sum(x) <= 3")
    x = optimize(job | {"stop": {"evaluations": 20_000}}).best["x"]
    assert 2.999999 < x[0] + x[1] + x[2] <= 3
    assert excess("sum(x) <= 3", [1, 1, 1.0000000000000004]) > 0


def test_an_equality_with_zero_keeps_its_meaning_in_tiny_units():
    nanometres = REAL | {"low": 0, "high": 5e-9}
    assert excess("x[0] - 2 * x[1] == 0", [4e-9, 1e-9, 0], nanometres) > 0


def test_a_knapsack_holds_what_fits_but_for_rounding():
    fitness = {"type": "knapsack", "values": [1, 1, 1], "weights": [2 / 3] * 3, "capacity": 2}
    assert optimize({"fitness": fitness, "stop": {"evaluations": 200}}).best["fitness"] == 3


@pytest.mark.parametrize("seed", range(3))
def test_a_black_box_is_searched_on_its_steps_and_its_sum(seed):
    job = {
        "seed": seed,
        "goal": "minimize",
        "encoding": stepped(0.01, 0.01, 0.01),
        "fitness": {"type": "external"},
        "constraints": ["a + b + c == 100"],
        "stop": {"evaluations": 40},
    }
    finished = optimize(job, lambda x: (x["a"] - 50) ** 2 + (x["b"] - 30) ** 2 + (x["c"] - 20) ** 2)
    assert all(sum(Fraction(str(each)) for each in x.values()) == 100 for x in finished.calls)
    assert len(finished.calls) == 40 and finished.best["fitness"] < 1
