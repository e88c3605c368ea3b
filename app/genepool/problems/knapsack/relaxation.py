"""The best packing if items could be cut, which bounds and guides the search."""

from dataclasses import dataclass

import numpy as np

from genepool.engine.arrays import Flags, Floats, Indices

_BISECTIONS = 40
_MOST_SUBSIDY = 1000


@dataclass(frozen=True)
class Relaxation:
    by_worth: Indices
    """The items, those first that give most for their weight."""
    whole: Flags
    """The items that it holds uncut."""
    by_doubt: Indices
    """The items that fit, those first whose taking or leaving would cost it least."""
    bound: float
    """A value that no real packing exceeds."""


def relax(values: Floats, weights: Floats, capacity: float, fewest: int, most: int) -> Relaxation:
    """A limit on the number of items becomes a toll or a subsidy on each (Lagrange's method)."""
    toll, size = 0.0, _greedy(values, weights, capacity)[1]
    if not fewest <= size <= most:
        too_little, toll = 0.0, values.max() * (1 if size > most else -_MOST_SUBSIDY)
        for _ in range(_BISECTIONS):
            trial = (too_little + toll) / 2
            held = _greedy(values - trial, weights, capacity)[1]
            suffices = held <= most if size > most else held >= fewest
            too_little, toll = (too_little, trial) if suffices else (trial, toll)
    by_worth, size, price = _greedy(values - toll, weights, capacity)
    margins, fits = values - toll - price * weights, weights <= capacity
    whole = np.isin(np.arange(len(values)), by_worth[:size])
    by_doubt = np.argsort(np.abs(margins), kind="stable")
    room, places = capacity - weights[whole].sum(), (most if toll > 0 else fewest) - size
    bound = values[whole].sum() + price * room + toll * places
    return Relaxation(by_worth, whole, by_doubt[fits[by_doubt]], float(bound))


def _greedy(values: Floats, weights: Floats, capacity: float) -> tuple[Indices, int, float]:
    """Return the order of packing, how many go in whole, and what more capacity would be worth."""
    worth = np.divide(values, weights, out=np.where(values > 0, np.inf, 0), where=weights > 0)
    worth[weights > capacity] = -np.inf
    order, useful = np.argsort(-worth, kind="stable"), int(np.count_nonzero(worth > 0))
    size = int(np.searchsorted(weights[order[:useful]].cumsum(), capacity, "right"))
    return order, size, float(worth[order[size]]) if size < useful else 0.0
