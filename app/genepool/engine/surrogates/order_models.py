"""Linear models of a permutation's cost, which preselect among random moves.

Each model has a weight per feature. An order of n items has n features of each kind: its pairs of
neighbours, those pairs with their direction, or its items at their places. The weights are fitted
online by Kaczmarz's method (1937).
"""

import numpy as np

from genepool.engine.arrays import Floats, Genes, Rng
from genepool.engine.jit.kernel import inline_kernel, kernel
from genepool.engine.jit.loci import copy_into, reverse_segment, swap_genes
from genepool.engine.jit.rng import draw_index, draw_two_indices, draw_unit

NEIGHBOURS, SUCCESSORS, PLACES, NO_MODEL = range(4)
INVERT, SWAP, MOVE_ONE, MOVE_SOME = range(4)

MOVES = np.array(
    [
        *((change, NO_MODEL) for change in (INVERT, SWAP, MOVE_ONE, MOVE_SOME)),
        (INVERT, NEIGHBOURS),
        (MOVE_SOME, NEIGHBOURS),
        (MOVE_SOME, SUCCESSORS),
        (SWAP, PLACES),
    ]
)
"""Rows of a change, and the model that picks among several such changes."""

_MOST_WEIGHTS = 16_381  # a prime: the features of long orders share weights evenly
_SCREENED = 40
_REPLAYS = 30
_RETRIES = 30
_LONG = 200
"""Longer orders get fewer screened moves and replays, so that the work on each stays the same."""


def zero_weights(items: int) -> Floats:
    return np.zeros((NO_MODEL, min(items * items, _MOST_WEIGHTS)))


@kernel
def propose(order: Genes, move: Genes, weights: Floats, seen: Genes, rng: Rng) -> Genes:
    """Return a changed copy of an order, if possible one whose hash is not in `seen`."""
    change, model, size = move[0], move[1], len(order)
    rows = np.empty((3, size), np.uint16)
    base, trial, chosen = rows[0], rows[1], rows[2]
    copy_into(base, order)
    copy_into(chosen, order)
    wanted = 1 if model == NO_MODEL else 1 + _SCREENED * _LONG // max(size, _LONG)
    unseen, least = 0, np.inf
    for attempt in range(1, wanted + 4 * _RETRIES if size > 1 else 0):
        copy_into(trial, base)
        _change(rows, change, rng)
        key = _hash(trial)
        if seen[key % len(seen)] != key:
            estimate = 0.0 if model == NO_MODEL else _estimate(weights, model, trial)
            if not unseen or estimate < least:
                copy_into(chosen, trial)
                least = estimate
            unseen += 1
        elif not unseen and attempt % _RETRIES == 0:
            copy_into(base, trial)  # all nearby has been seen, so look a step further
        if unseen and attempt >= wanted:
            break
    key = _hash(chosen)
    seen[key % len(seen)] = key
    return chosen


@kernel
def learn(weights: Floats, orders: Genes, costs: Floats, known: int, rng: Rng) -> None:
    """Fit the differences between successive entries of a ring, by Kaczmarz's projections.

    `known` entries have been written. The latest difference is fitted, and some at random.
    """
    size, held = orders.shape[1], min(known, len(orders))
    counts, features = np.zeros(weights.shape[1], np.int8), np.empty(2 * size, np.uint64)
    for replay in range(1 + _REPLAYS * _LONG // max(size, _LONG) if held > 1 else 0):
        entry = known - 1 - (draw_index(rng, held - 1) if replay else 0)
        one, other = entry % len(orders), (entry - 1) % len(orders)
        # Successive orders are alike, and where they agree their features cancel.
        start, stop = _differing_stretch(orders[one], orders[other])
        for model in range(NO_MODEL):
            error, found, differing = costs[one] - costs[other], 0, 0
            for place in range(start, stop):
                mine = _feature(weights, model, orders[one], place)
                theirs = _feature(weights, model, orders[other], place)
                features[found], features[found + 1] = mine, theirs
                found += 2 * (mine != theirs)
            for index in range(0, found, 2):
                error -= weights[model, features[index]] - weights[model, features[index + 1]]
                counts[features[index]] += 1
                counts[features[index + 1]] -= 1
            for feature in features[:found]:
                differing += counts[feature] ** 2
            step = error / max(differing, 1)
            for feature in features[:found]:
                weights[model, feature] += counts[feature] * step if counts[feature] else 0.0
                counts[feature] = 0


@inline_kernel
def _differing_stretch(one: Genes, other: Genes) -> tuple[int, int]:
    """Return the places whose item or predecessor may differ. The last item precedes place 0."""
    start, stop = 0, len(one)
    while stop and one[stop - 1] == other[stop - 1]:
        stop -= 1
    if stop == len(one):
        return 0, stop
    while start < stop and one[start] == other[start]:
        start += 1
    return start, stop + 1


@kernel
def _change(rows: Genes, change: int, rng: Rng) -> None:
    """Change the middle one of three rows at random."""
    size, row = rows.shape[1], len(rows) - 2
    first, last = draw_two_indices(rng, size)
    if change == SWAP:
        swap_genes(rows, row, first, last)
        return
    reverse_segment(rows, row, first, last + 1)
    if change != INVERT:
        # Reversing both parts again leaves them exchanged: a short stretch has moved.
        span = last - first
        moved = 1 if change == MOVE_ONE else 1 + int(span * draw_unit(rng) ** 4)
        middle = first + moved if draw_unit(rng) < 0.5 else last + 1 - moved
        reverse_segment(rows, row, first, middle)
        reverse_segment(rows, row, middle, last + 1)


@inline_kernel
def _feature(weights: Floats, model: int, order: Genes, place: int) -> int:
    item = order[place] + 0  # adding widens the 16 bits
    other = place if model == PLACES else order[place - 1] + 0
    if model == NEIGHBOURS:
        item, other = min(item, other), max(item, other)
    index = item * len(order) + other
    return index if index < weights.shape[1] else index % _MOST_WEIGHTS


@inline_kernel
def _estimate(weights: Floats, model: int, order: Genes) -> float:
    total = 0.0
    for place in range(len(order)):
        total += weights[model, _feature(weights, model, order, place)]
    return total


@inline_kernel
def _hash(order: Genes) -> int:
    key = 1
    for item in order:
        key = (key * 1_000_003 + item) % 2_147_483_647
    return key
