"""Which results to keep, where there are more than a model can take."""

import numpy as np

from genepool.engine.algorithms.multiobjective.fronts import sort_into_fronts
from genepool.engine.arrays import Indices
from genepool.engine.core.population import Population, ranking

_GOLDEN_RATIO = (5**0.5 - 1) / 2


def best_first(members: Population) -> Population:
    """Sort them by cost or by front. Each front is mixed, so that any part of it spans it all."""
    if members.costs.shape[1] == 1 or not members:
        return members.take(ranking(members.scores))
    order, ends = sort_into_fronts(members.scores, len(members))
    fronts = ends.searchsorted(np.arange(len(order)), "right")
    return members.take(order[np.lexsort((_scattered(len(order)), fronts))])


def most_informative(members: Population, count: int) -> Population:
    """Take the best of sorted members, and of the rest the newest, or else an even sample.

    A model must know of bad results too, or it would propose them again.
    """
    if len(members) <= count:
        return members
    best, rest = np.split(np.arange(len(members)), [count * 3 // 5])
    newest = np.lexsort((_scattered(len(rest)), -members.ids[rest]))[: count - len(best)]
    return members.take(np.append(best, rest[np.sort(newest)]))


def _scattered(count: int) -> Indices:
    """Return ranks of which the lowest, however many, are spread evenly over the places."""
    return (np.arange(count) * _GOLDEN_RATIO % 1).argsort().argsort()
