"""Non-dominated sorting under the feasibility rules.

Of members with equal costs the first dominates the others, so copies never crowd a front.
Infeasible members follow the feasible ones, least violation first, each as a front of its own.
"""

import moocore
import numpy as np

from genepool.engine.arrays import Floats, Indices
from genepool.engine.kernel import inline_kernel, kernel
from genepool.engine.pareto.sorting import sort_order
from genepool.engine.population import COST, VIOLATION

_MOST_PEELS = 64


def sort_into_fronts(scores: Floats, needed: int) -> tuple[Indices, Indices]:
    """Return the members front by front, and where each front ends, until `needed` are covered.

    With two objectives each front is in the order of the first.
    """
    if len(scores) == COST + 2:
        return _sweep(scores, needed)
    return _peel(scores, needed)


def normalized(costs: Floats) -> Floats:
    """Scale each column to run from 0 to 1. Halving keeps the widest range finite."""
    offsets = 0.5 * costs - 0.5 * costs.min(axis=0)
    spans = offsets.max(axis=0)
    return offsets / np.where(spans > 0, spans, 1.0)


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
        fronts.append(rest[normalized(costs[rest]).sum(axis=1).argsort(kind="stable")])
    order = np.concatenate((*fronts, infeasible[violation[infeasible].argsort(kind="stable")]))
    return order, np.array([*ends[1:], *range(ends[-1] + 1, needed + 1)], np.int64)


@kernel
def _sweep(scores: Floats, needed: int) -> tuple[Indices, Indices]:
    count, violation = scores.shape[1], scores[VIOLATION]
    first, second = np.empty(count), np.empty(count)
    for member in range(count):
        feasible = violation[member] == 0.0
        first[member] = scores[COST, member] if feasible else np.inf
        second[member] = scores[COST + 1, member] if feasible else violation[member]
    swept = sort_order(first, second)
    front_of, ends = np.empty(count, np.int64), np.zeros(count + 1, np.int64)
    lowest, fronts = np.empty(count), 0
    for member in swept:
        front = _first_above(lowest, fronts, second[member]) if first[member] < np.inf else fronts
        lowest[front], front_of[member] = second[member], front
        fronts = max(fronts, front + 1)
        ends[front + 1] += 1
    for front in range(fronts):
        ends[front + 1] += ends[front]
    order = np.empty(count, np.int64)
    for member in swept:
        order[ends[front_of[member]]] = member
        ends[front_of[member]] += 1
    while fronts > 1 and ends[fronts - 2] >= needed:
        fronts -= 1
    return order, ends[:fronts]


@inline_kernel
def _first_above(ascending: Floats, count: int, value: float) -> int:
    start = 0
    while count > 0:
        half = count >> 1
        start += (count - half) * (ascending[np.uint64(start + half)] <= value)
        count = half
    return start
