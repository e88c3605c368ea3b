from itertools import combinations, product

import numpy as np
import pytest
from scipy.stats import kstest

from tests.support.outcomes import SIGNIFICANCE, assert_distribution, bits, crossed, varied

ORDERS = {"type": "permutation", "items": 6}
MOTHER, FATHER = (0, 1, 2, 3, 4, 5), (3, 5, 0, 4, 2, 1)
WIDE = {"type": "real", "length": 1, "low": -1e9, "high": 1e9}


def layouts(length):
    return [
        {"type": "binary", "length": length},
        {"type": "integer", "length": length, "low": 0, "high": 1},
        {"type": "sequence", "items": 2, "max_length": length + 3},
    ]


def cut_at(cuts, length):
    child = tuple(sum(cut <= locus for cut in cuts) % 2 for locus in range(length))
    return child, tuple(1 - gene for gene in child)


def test_the_worked_example_of_one_point_crossover():
    pairs = crossed({"type": "one_point"}, layouts(5)[0], bits("01101"), bits("11000"), 100)
    assert (tuple(bits("01100")), tuple(bits("11001"))) in pairs


def test_crossing_two_building_blocks_can_join_them():
    pairs = crossed({"type": "one_point"}, layouts(5)[0], bits("11000"), bits("00111"), 100)
    assert (1, 1, 1, 1, 1) in [first for first, _ in pairs]


@pytest.mark.parametrize(
    ("operator", "cuts", "length"),
    [
        ({"type": "one_point"}, 1, 70),
        ({"type": "two_point"}, 2, 7),
        ({"type": "two_point"}, 1, 2),
        ({"type": "n_point", "points": 3}, 3, 7),
        ({"type": "n_point", "points": 9}, 3, 4),
    ],
)
def test_every_set_of_cuts_is_equally_likely(operator, cuts, length):
    expected = [cut_at(each, length) for each in combinations(range(1, length), cuts)]
    for layout in layouts(length):
        assert_distribution(crossed(operator, layout, [0] * length, [1] * length, 2000), expected)


def test_a_pair_is_crossed_with_the_probability():
    operator = {"type": "one_point", "probability": 0.3}
    pairs = crossed(operator, layouts(2)[0], [0, 0], [1, 1])
    assert_distribution(pairs, {cut_at([1], 2): 0.3, cut_at([], 2): 0.7})


@pytest.mark.parametrize("layout", layouts(4))
@pytest.mark.parametrize("rate", [0, 0.3, 0.5, 1])
def test_uniform_exchanges_each_gene_independently(layout, rate):
    pairs = crossed({"type": "uniform", "rate": rate}, layout, [0] * 4, [1] * 4)
    chances = {x: rate ** sum(x) * (1 - rate) ** (4 - sum(x)) for x in product((0, 1), repeat=4)}
    assert_distribution([first for first, _ in pairs], chances)
    assert (np.sum(pairs, axis=1) == 1).all()


def test_sbx_spreads_children_as_deb_and_agrawal_describe():
    children = np.array(crossed({"type": "sbx", "eta": 2, "rate": 1}, WIDE, [1], [3]))[:, :, 0]
    assert children.mean(axis=1) == pytest.approx(2)
    assert_distribution(children[:, 0] < 2, [True, False])
    spreads = np.abs(children[:, 0] - 2)
    assert kstest(spreads, lambda b: np.where(b < 1, b**3, 2 - b**-3) / 2).pvalue > SIGNIFICANCE


def test_blend_is_uniform_on_the_widened_interval():
    children = varied({"type": "blend", "alpha": 0.25, "probability": 1}, WIDE, [[1], [5]])
    assert kstest(np.ravel(children), "uniform", (0, 6)).pvalue > SIGNIFICANCE


def order_child(keeper, donor, start, stop):
    rest = [item for item in donor[stop:] + donor[:stop] if item not in keeper[start:stop]]
    after = len(keeper) - stop
    return (*rest[after:], *keeper[start:stop], *rest[:after])


def pmx_child(parent, donor, start, stop):
    mapping = dict(zip(donor[start:stop], parent[start:stop], strict=True))

    def mapped(item):
        return mapped(mapping[item]) if item in mapping else item

    return (*map(mapped, parent[:start]), *donor[start:stop], *map(mapped, parent[stop:]))


@pytest.mark.parametrize(("name", "child"), [("order", order_child), ("pmx", pmx_child)])
def test_segment_crossovers_follow_their_definitions(name, child):
    expected = [
        (child(MOTHER, FATHER, *cuts), child(FATHER, MOTHER, *cuts))
        for cuts in combinations(range(7), 2)
    ]
    assert_distribution(crossed({"type": name}, ORDERS, MOTHER, FATHER), expected)


def test_cycle_exchanges_every_second_cycle():
    pairs = crossed({"type": "cycle"}, ORDERS, MOTHER, FATHER, 3)
    assert set(pairs) == {((0, 5, 2, 3, 4, 1), (3, 1, 0, 4, 2, 5))}


def edge_children(child, parents):
    """Yield every way to complete a child, with its chance."""
    unused = sorted(set(parents[0]) - set(child))
    if not unused:
        yield child, 1.0
        return

    def neighbours(item):
        near = [p[(p.index(item) + step) % len(p)] for p in parents for step in (-1, 1)]
        return [each for each in near if each in unused]

    near = neighbours(child[-1])
    ranks = {item: -1 if near.count(item) > 1 else len(set(neighbours(item))) for item in near}
    options = [item for item in ranks if ranks[item] == min(ranks.values())] or unused
    for item in options:
        for whole, chance in edge_children((*child, item), parents):
            yield whole, chance / len(options)


def test_edge_prefers_shared_edges_and_then_the_fewest_neighbours():
    parents = tuple(range(9)), (3, 5, 0, 8, 4, 7, 2, 1, 6)
    pairs = crossed({"type": "edge"}, ORDERS | {"items": 9}, *parents)
    for side, parent in enumerate(parents):
        assert_distribution(
            [pair[side] for pair in pairs], dict(edge_children(parent[:1], parents))
        )


def test_cut_and_splice_draws_among_the_cuts_that_keep_the_bounds():
    layout = {"type": "sequence", "items": 6, "min_length": 2, "max_length": 4}
    mother, father, chances = (0, 1, 2, 3), (4, 5), {}
    for cut in range(5):
        pairs = [(mother[:cut] + father[at:], father[:at] + mother[cut:]) for at in range(3)]
        allowed = [pair for pair in pairs if all(2 <= len(child) <= 4 for child in pair)]
        chances |= dict.fromkeys(allowed, 1 / len(allowed))
    assert_distribution(crossed({"type": "cut_and_splice"}, layout, mother, father), chances)


def test_common_items_deals_the_others_evenly():
    pairs = crossed({"type": "common_items"}, {"type": "subset", "items": 6}, [0, 1, 2], [0, 3, 5])
    expected = [(0, *dealt) for dealt in combinations((1, 2, 3, 5), 2)]
    assert_distribution([first for first, _ in pairs], expected)
