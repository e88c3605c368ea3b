"""The linear relaxation of the knapsack (Dantzig, 1957), which bounds and guides the search."""

from dataclasses import dataclass

import numpy as np

from genepool.engine.arrays import Flags, Floats, Indices

_BISECTIONS = 40
_LARGEST_MULTIPLIER = 1000


@dataclass(frozen=True)
class Relaxation:
    by_efficiency: Indices
    """The items, those first that give most for their weight."""
    whole: Flags
    """The items that it holds uncut."""
    by_reduced_cost: Indices
    """The items that fit, those first whose taking or leaving would cost it least."""
    bound: float
    """A value that no real packing exceeds."""


def relax(values: Floats, weights: Floats, capacity: float, fewest: int, most: int) -> Relaxation:
    """A limit on the number of items is met by a Lagrange multiplier, found by bisection."""
    multiplier, size = 0.0, _greedy(values, weights, capacity)[1]
    if not fewest <= size <= most:
        too_little, multiplier = 0.0, values.max() * (1 if size > most else -_LARGEST_MULTIPLIER)
        for _ in range(_BISECTIONS):
            trial = (too_little + multiplier) / 2
            held = _greedy(values - trial, weights, capacity)[1]
            suffices = held <= most if size > most else held >= fewest
            too_little, multiplier = (too_little, trial) if suffices else (trial, multiplier)
    by_efficiency, size, price = _greedy(values - multiplier, weights, capacity)
    reduced_costs, fits = values - multiplier - price * weights, weights <= capacity
    whole = np.isin(np.arange(len(values)), by_efficiency[:size])
    by_reduced_cost = np.argsort(np.abs(reduced_costs), kind="stable")
    slack, places = capacity - weights[whole].sum(), (most if multiplier > 0 else fewest) - size
    bound = values[whole].sum() + price * slack + multiplier * places
    return Relaxation(by_efficiency, whole, by_reduced_cost[fits[by_reduced_cost]], float(bound))


def _greedy(values: Floats, weights: Floats, capacity: float) -> tuple[Indices, int, float]:
    """Return the order of packing, how many go in whole, and what more capacity would be worth."""
    efficiency = np.divide(values, weights, out=np.where(values > 0, np.inf, 0), where=weights > 0)
    efficiency[weights > capacity] = -np.inf
    order, useful = np.argsort(-efficiency, kind="stable"), int(np.count_nonzero(efficiency > 0))
    size = int(np.searchsorted(weights[order[:useful]].cumsum(), capacity, "right"))
    return order, size, float(efficiency[order[size]]) if size < useful else 0.0
