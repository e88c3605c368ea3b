"""Non-dominated sorting with constrained domination (Deb, Pratap, Agarwal and Meyarivan, 2002).

Of members with equal costs the first dominates the others, so copies never crowd a front.
Infeasible members follow the feasible ones, least violation first, each as a front of its own.
"""

import moocore
import numpy as np

from genepool.engine.arrays import Floats, Indices, Scores
from genepool.engine.core.population import COST, VIOLATION
from genepool.engine.core.sorting import sort_order
from genepool.engine.jit.kernel import inline_kernel, kernel

_MOST_PEELS = 64
_MOST_COMPARED = 2000
"""Beyond two objectives the sweep compares all pairs. For more members, peeling is quicker."""


def sort_into_fronts(scores: Scores, needed: int) -> tuple[Indices, Indices]:
    """Return the members front by front, and where each front ends, until `needed` are covered.

    With two objectives each front is in the order of the first. With more, its members keep their
    order: sorting them would bias which of equal costs count as extremes, and worsen the spread.
    """
    if len(scores) == COST + 2 or scores.shape[1] <= _MOST_COMPARED:
        return sweep_into_fronts(scores, needed)
    return _peel(scores, needed)


@kernel
def normalized(scores: Floats, members: Indices) -> Floats:
    """Return a row per objective that runs from 0 to 1. Halving keeps the widest range finite."""
    shares = np.empty((len(scores) - COST, len(members)))
    for objective in range(len(shares)):
        row, low, high = shares[objective], np.inf, -np.inf
        for place in range(len(row)):
            row[place] = 0.5 * scores[COST + objective, members[place]]
            low, high = min(low, row[place]), max(high, row[place])
        for place in range(len(row)):
            row[place] = (row[place] - low) / (high - low) if high > low else 0.0
    return shares


def _peel(scores: Floats, needed: int) -> tuple[Indices, Indices]:
    costs, violation = scores[COST:].T, scores[VIOLATION]
    rest, infeasible = np.flatnonzero(violation == 0), np.flatnonzero(violation)
    fronts: list[Indices] = []
    ends = [0]
    while len(rest) and ends[-1] < needed and len(fronts) < _MOST_PEELS:
        leading = moocore.is_nondominated(costs[rest])
        fronts.append(rest[leading])
        ends.append(ends[-1] + len(fronts[-1]))
        rest = rest[~leading]
    if len(rest) and ends[-1] < needed:
        # So many thin fronts mean that the objectives agree. Their sum respects dominance too.
        fronts.append(rest[normalized(scores, rest).sum(axis=0).argsort(kind="stable")])
    order = np.concatenate((*fronts, infeasible[violation[infeasible].argsort(kind="stable")]))
    return order, np.array([*ends[1:], *range(ends[-1] + 1, needed + 1)], np.int64)


@kernel
def sweep_into_fronts(scores: Scores, needed: int) -> tuple[Indices, Indices]:
    """Sort two objectives, or a few members with more."""
    count, violation = scores.shape[1], scores[VIOLATION]
    first, second, feasible = np.empty(count), np.empty(count), 0
    for member in range(count):
        is_feasible = violation[member] == 0.0
        first[member] = scores[COST, member] if is_feasible else np.inf
        second[member] = scores[COST + 1, member] if is_feasible else violation[member]
        feasible += is_feasible
    swept, ranks = sort_order(first, second), np.empty(count, np.int64)
    is_plane = len(scores) == COST + 2
    if is_plane:
        _rank_in_plane(second, swept[:feasible], ranks)
    else:
        _rank_by_pairs(scores, swept[:feasible], ranks)
    front_of, ends, fronts = np.empty(count, np.int64), np.zeros(count + 1, np.int64), 0
    for place in range(count):
        front = front_of[swept[place]] = ranks[place] if place < feasible else fronts
        fronts = max(fronts, front + 1)
        ends[front + 1] += 1
    for front in range(fronts):
        ends[front + 1] += ends[front]
    order = np.empty(count, np.int64)
    for place in range(count):
        member = swept[place] if is_plane else place
        order[ends[front_of[member]]] = member
        ends[front_of[member]] += 1
    while fronts > 1 and ends[fronts - 2] >= needed:
        fronts -= 1
    return order, ends[:fronts]


@inline_kernel
def _rank_in_plane(second: Floats, swept: Indices, ranks: Indices) -> None:
    """A member joins the first front whose latest member is worse in the second objective."""
    lowest, fronts = np.empty(len(swept)), 0
    for place in range(len(swept)):
        front = ranks[place] = _first_above(lowest, fronts, second[swept[place]])
        lowest[front], fronts = second[swept[place]], max(fronts, front + 1)


@kernel
def _rank_by_pairs(scores: Floats, swept: Indices, ranks: Indices) -> None:
    """A member joins the front after the last one that has a member as good in every objective."""
    for place in range(1, len(swept)):  # ties in the first two objectives are still to be sorted
        while place and _precedes(scores, swept[place], swept[place - 1]):
            swept[place], swept[place - 1] = swept[place - 1], swept[place]
            place -= 1
    costs, least_ranks = (
        np.empty((len(scores) - COST - 1, len(swept))),
        np.empty(len(swept), np.int64),
    )
    for place in range(len(swept)):
        for earlier in range(place):
            least_ranks[earlier] = ranks[earlier] + 1
        for objective in range(len(costs)):
            row, cost = costs[objective], scores[COST + 1 + objective, swept[place]]
            for earlier in range(place):
                least_ranks[earlier] = least_ranks[earlier] if row[earlier] <= cost else 0
            row[place] = cost
        front = 0
        for earlier in range(place):
            front = max(front, least_ranks[earlier])
        ranks[place] = front


@inline_kernel
def _precedes(scores: Floats, one: int, other: int) -> bool:
    row = COST
    while row + 1 < len(scores) and scores[row, one] == scores[row, other]:
        row += 1
    return bool(scores[row, one] < scores[row, other])


@inline_kernel
def _first_above(ascending: Floats, count: int, value: float) -> int:
    start = 0
    while count > 0:
        half = count >> 1
        start += (count - half) * (ascending[np.uint64(start + half)] <= value)
        count = half
    return start
