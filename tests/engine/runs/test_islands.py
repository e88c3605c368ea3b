import numpy as np

from genepool.engine.core.population import Population
from genepool.engine.runs.islands import choose_emigrants, complete_exchange


def population(costs, violations=0.0):
    scores = np.vstack((np.zeros((2, len(costs))), np.transpose(costs)))
    scores[1] = violations
    return Population(np.arange(len(costs), dtype=float)[:, None], scores)


def test_emigrants_are_spread_along_the_front():
    front = [(share, 1 - share) for share in np.linspace(0, 1, 21)]
    members = population([*front, (2, 2), (-1, -1)], [0] * 22 + [1])
    assert sorted(choose_emigrants(members, 5, 0).cost) == [0, 0.25, 0.5, 0.75, 1]
    assert {choose_emigrants(members, 1, turn).cost[0] for turn in (1, 2)} == {0, 1}


def test_with_one_objective_the_best_emigrate():
    members = population([[3], [1], [0], [2]], [0, 0, 1, 0])
    assert choose_emigrants(members, 2, 0).cost.tolist() == [1, 2]


def test_an_exchange_waits_for_every_island_that_has_not_ended():
    assert complete_exchange({0: b"a"}, {0: None, 1: None}) is None
    assert not complete_exchange({0: b"a"}, {0: None, 1: "stall"}).target_met
    assert complete_exchange({0: b"a"}, {0: None, 1: "target"}).target_met
