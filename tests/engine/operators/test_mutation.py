from collections import Counter
from itertools import combinations, permutations, product

import numpy as np
import pytest
from scipy.stats import kstest

from tests.support.outcomes import SIGNIFICANCE, assert_distribution, bits, varied

ROW = (0, 1, 2, 3, 4)
LAYOUTS = [
    {"type": "permutation", "items": 5},
    {"type": "integer", "length": 5, "low": 0, "high": 4},
    {"type": "sequence", "items": 5, "max_length": 9},
]
BOX = {"type": "real", "length": 1, "low": -5, "high": 5}


def segments(row, longest):
    """Yield each segment's start, stop and chance."""
    for size in range(1, longest + 1):
        for start in range(len(row) - size + 1):
            yield start, start + size, 1 / longest / (len(row) - size + 1)


def test_the_worked_examples_of_swap():
    def swaps(text):
        return varied({"type": "swap"}, {"type": "binary", "length": 5}, [bits(text)], 100)

    assert tuple(bits("11101")) in swaps("11011")
    assert tuple(bits("11110")) in swaps("11101")


def test_the_worked_example_of_inversion():
    labels = [1, 2, 3, 4, 5, 6]
    layout = {"type": "permutation", "items": labels}
    assert (1, 2, 5, 4, 3, 6) in varied({"type": "inversion"}, layout, [labels], 200)


@pytest.mark.parametrize("rate", [0, 0.1, 0.7, 1])
def test_bits_flip_independently(rate):
    children = varied(
        {"type": "bit_flip", "rate": rate}, {"type": "binary", "length": 3}, [[0] * 3]
    )
    chances = {x: rate ** sum(x) * (1 - rate) ** (3 - sum(x)) for x in product((0, 1), repeat=3)}
    assert_distribution(children, chances)


def test_an_individual_mutates_with_the_probability():
    operator = {"type": "bit_flip", "rate": 1, "probability": 0.2}
    children = varied(operator, {"type": "binary", "length": 2}, [[0, 0]])
    assert_distribution(children, {(1, 1): 0.2, (0, 0): 0.8})


def test_gaussian_steps_are_normal():
    steps = varied({"type": "gaussian", "rate": 1, "sigma": 0.02}, BOX, [[1]])
    assert kstest(np.ravel(steps), "norm", (1, 0.2)).pvalue > SIGNIFICANCE


def test_polynomial_steps_follow_their_density():
    def cumulative(step):
        return np.where(step < 0, (1 + step) ** 4, 2 - (1 - step) ** 4) / 2

    steps = np.ravel(varied({"type": "polynomial", "rate": 1, "eta": 3}, BOX, [[0]])) / 10
    assert kstest(steps, cumulative).pvalue > SIGNIFICANCE


def test_reset_is_uniform():
    reset = {"type": "reset", "rate": 0.4}
    numbers = np.ravel(varied(reset | {"rate": 1}, BOX, [[1]]))
    assert kstest(numbers, "uniform", (-5, 10)).pvalue > SIGNIFICANCE
    for layout in LAYOUTS[1] | {"length": 1}, LAYOUTS[2]:
        chances = {(item,): 0.08 + 0.6 * (item == 2) for item in ROW}
        assert_distribution(varied(reset, layout, [[2]]), chances)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_swap_is_equally_likely(layout):
    expected = [tuple({a: b, b: a}.get(i, i) for i in ROW) for a, b in combinations(ROW, 2)]
    assert_distribution(varied({"type": "swap"}, layout, [ROW]), expected)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_inversion_reverses_what_lies_strictly_between_two_marks(layout):
    marks = combinations(range(len(ROW) + 2), 2)
    expected = [ROW[:a] + ROW[a : b - 1][::-1] + ROW[b - 1 :] for a, b in marks]
    assert_distribution(varied({"type": "inversion"}, layout, [ROW]), expected)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_scramble_shuffles_a_segment_evenly(layout):
    chances = Counter()
    for first, last in combinations(ROW, 2):
        orders = list(permutations(ROW[first : last + 1]))
        chances.update({ROW[:first] + each + ROW[last + 1 :]: 1 / len(orders) for each in orders})
    assert_distribution(varied({"type": "scramble"}, layout, [ROW]), chances)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_transposition_moves_a_short_segment_elsewhere(layout):
    chances = Counter()
    for start, stop, chance in segments(ROW, 2):
        rest = ROW[:start] + ROW[stop:]
        for at in set(range(len(rest) + 1)) - {start}:
            chances[rest[:at] + ROW[start:stop] + rest[at:]] += chance / len(rest)
    assert_distribution(varied({"type": "transposition", "longest": 2}, layout, [ROW]), chances)


def test_deletion_and_duplication_stay_within_the_bounds():
    layout = LAYOUTS[2] | {"min_length": 3, "max_length": 7}
    shorter = {ROW[:start] + ROW[stop:]: chance for start, stop, chance in segments(ROW, 2)}
    longer = {ROW[:stop] + ROW[start:]: chance for start, stop, chance in segments(ROW, 2)}
    assert_distribution(varied({"type": "deletion"}, layout, [ROW]), shorter)
    assert_distribution(varied({"type": "duplication"}, layout, [ROW]), longer)


@pytest.mark.parametrize("name", ["deletion", "duplication"])
def test_at_fixed_length_nothing_is_lost_or_repeated(name):
    layout = LAYOUTS[2] | {"min_length": 5, "max_length": 5}
    assert set(varied({"type": name}, layout, [ROW], 50)) == {ROW}


def test_translocation_moves_a_segment_to_a_random_place_in_another_child():
    # So few children give that nearly all that change take part in one move only.
    operator = {"type": "translocation", "longest": 2, "probability": 0.02}
    children = varied(operator, LAYOUTS[2] | {"max_length": 20}, [ROW], 30_000)
    assert Counter(np.concatenate(children).tolist()) == dict.fromkeys(ROW, 30_000)
    givers, takers = Counter(), Counter()
    for start, stop, chance in segments(ROW, 2):
        givers[ROW[:start] + ROW[stop:]] += chance
        for at in range(len(ROW) + 1):
            takers[ROW[:at] + ROW[start:stop] + ROW[at:]] += chance
    for chances in givers, takers:
        moved = [child for child in children if child in chances]
        assert len(moved) == pytest.approx(600, rel=0.2)
        assert_distribution(moved, chances)


def test_at_fixed_length_translocation_trades_segments():
    layout = {"type": "binary", "length": 70}
    children = varied({"type": "translocation"}, layout, [[0] * 70, [1] * 70], 50)
    assert np.sum(children) == 50 * 70
    assert sum(0 < sum(child) < 70 for child in children) > 50


def test_every_exchange_of_items_is_equally_likely():
    children = varied({"type": "exchange"}, {"type": "subset", "items": 5, "size": 2}, [[0, 1]])
    assert_distribution(children, list(product((0, 1), (2, 3, 4))))
