"""The knapsack's repair and local search, on packed masks."""

from typing import NamedTuple

import numpy as np

from genepool.engine.arrays import Floats, Genes, Indices, Rng
from genepool.engine.core.population import beats
from genepool.engine.encodings.subset_genomes import count_items, draw_item, lowest_one
from genepool.engine.jit.kernel import inline_kernel, kernel, vector_kernel
from genepool.engine.jit.loci import ONE, copy_into, count_ones, flip_bit, get_gene
from genepool.engine.jit.rng import draw_unit

_DRAWS = 40
"""How many times a round draws an item to reconsider. At most 64, the bits in a word."""
_MOST_CHANGES = 512
_PATIENCE = 4
"""How many rounds in a row must fail before a packing counts as a local optimum."""

_SPARSE = 12
"""Up to so many items in a word are quicker to add one by one."""

_WEIGHT, _VALUE, _SIZE = 0, 1, 2


class Items(NamedTuple):
    """A knapsack as its local search sees it."""

    values: Floats
    weights: Floats
    capacity: float
    fewest: int
    most: int
    relaxed: Genes
    """The mask of the items that the relaxation holds whole: the greedy packing."""
    by_reduced_cost: Indices


@vector_kernel
def totals(amounts: Floats, masks: Genes) -> Floats:
    sums = np.empty(len(masks))
    for row in range(len(masks)):
        total = 0.0
        for word in range(masks.shape[1]):
            bits, first = masks[row, word], np.uint64(64 * word)
            if count_ones(bits) > _SPARSE and 64 * word + 64 <= len(amounts):
                for bit in range(np.uint64(64)):  # all at once, in vector instructions
                    amount = amounts[first + bit]
                    total += amount if bits >> bit & ONE else 0.0
                continue
            while bits:
                total += amounts[64 * word + lowest_one(bits)]
                bits &= bits - ONE
        sums[row] = total
    return sums


@kernel
def repair_overweight(
    weights: Floats, capacity: float, by_efficiency: Indices, fewest: int, masks: Genes
) -> None:
    """Pack each overweight row again from its best item down, leaving out what does not fit."""
    loads, removed = totals(weights, masks), np.empty(len(by_efficiency), np.int64)
    for row in range(len(masks)):
        # The best items fit as they are, so only those from the worst end are taken out.
        load, rank, count = loads[row], len(by_efficiency), 0
        is_exact = load < 2.0**53
        while rank and (load > capacity or not is_exact):
            rank -= 1
            if get_gene(masks, row, by_efficiency[rank]):
                removed[count] = by_efficiency[rank]
                load, count = load - weights[by_efficiency[rank]], count + 1
        slack, size = capacity - load if is_exact else capacity, count_items(masks, row)
        for item in removed[:count][::-1]:
            if weights[item] <= slack or size <= fewest:
                slack -= weights[item]
            else:
                flip_bit(masks, row, item)
                size -= 1


@kernel
def repack(mask: Genes, problem: Items, moves: int, rng: Rng) -> tuple[int, bool]:
    """Improve one mask in rounds, each of which makes the best change to a few dozen items.

    A change is a set of items to flip. A round lists the changes that no other beats in both
    weight and value (Nemhauser and Ullmann, 1969), which are far fewer than all. Where the
    number of items is limited, a change competes only with those that alter it equally. Where
    values equal weights, none beats another and the list soon fills. So the last round gives the
    other items a second list, and takes the best pair (Horowitz and Sahni, 1974).
    """
    values, weights, capacity, fewest, most, relaxed, by_reduced_cost = problem
    # The greedy packing is a far shorter way to the optimum than a worse one.
    is_behind = totals(values, mask)[0] < totals(values, relaxed)[0]
    if is_behind and fewest <= count_items(relaxed, 0) <= most:
        copy_into(mask[0], relaxed[0])
    gains = np.empty((2, 2, 2 * _MOST_CHANGES, 3))
    flips = np.empty((2, 2, 2 * _MOST_CHANGES), np.uint64)
    slack, size = capacity - totals(weights, mask)[0], count_items(mask, 0)
    tried = failures = 0
    while tried < moves and failures < _PATIENCE:
        items = _draw_core_items(mask, relaxed, by_reduced_cost, len(values), rng)
        first, first_flips, used, work = _list_changes(mask, problem, items, 0, gains[0], flips[0])
        used = used if failures == _PATIENCE - 1 else len(items)  # few rounds need both lists
        second, second_flips, _, more = _list_changes(
            mask, problem, items, used, gains[1], flips[1]
        )
        least = 1e-14 * values[items].sum() if slack >= 0 else -np.inf
        one, other = _best_pair(first, second, least, slack, (fewest - size, most - size))
        tried, failures = tried + work + more, failures + 1 if one < 0 else 0
        if one >= 0:
            slack -= first[one, _WEIGHT] + second[other, _WEIGHT]
            size += int(first[one, _SIZE] + second[other, _SIZE])
            for place, item in enumerate(items):
                if (first_flips[one] | second_flips[other]) >> np.uint64(place) & ONE:
                    flip_bit(mask, 0, item)
    return max(tried, 1), failures >= _PATIENCE


@kernel
def _list_changes(
    mask: Genes, problem: Items, items: Indices, place: int, gains: Floats, flips: Genes
) -> tuple[Floats, Genes, int, int]:
    """List the changes to the items from a place on, until the list is full.

    Return their gains and their flips, the place reached, and the changes that it took.
    """
    is_sized = problem.fewest > 0 or problem.most < len(problem.values)
    gains[0, 0, _WEIGHT] = gains[0, 0, _VALUE] = gains[0, 0, _SIZE] = flips[0, 0] = 0
    count, side, work = 1, 0, 0
    while place < len(items) and count <= _MOST_CHANGES:
        item = items[place]
        sign = -1.0 if get_gene(mask, 0, item) else 1.0
        gain = sign * problem.weights[item], sign * problem.values[item], sign * is_sized
        count = _extend(gains, flips, side, count, gain, ONE << np.uint64(place))
        side, work, place = 1 - side, work + count, place + 1
    return gains[side, :count], flips[side, :count], place, work


@inline_kernel
def _best_pair(
    first: Floats, second: Floats, least: float, slack: float, sizes: tuple[int, int]
) -> tuple[int, int]:
    """Return the allowed pair of changes that gains most, or -1 if none gains more than `least`."""
    best, end = (-1, -1), 0
    while end < len(second):
        # Among changes of one size, the heaviest that fits is the best.
        start, size = end, second[end, _SIZE]
        while end < len(second) and second[end, _SIZE] == size:
            end += 1
        other = end - 1
        for one in range(len(first)):
            other = other if one and first[one, _SIZE] == first[one - 1, _SIZE] else end - 1
            while other >= start and first[one, _WEIGHT] + second[other, _WEIGHT] > slack:
                other -= 1
            is_allowed = other >= start and sizes[0] <= first[one, _SIZE] + size <= sizes[1]
            if is_allowed and first[one, _VALUE] + second[other, _VALUE] > least:
                best, least = (one, other), first[one, _VALUE] + second[other, _VALUE]
    return best


@kernel
def _draw_core_items(
    mask: Genes, relaxed: Genes, by_reduced_cost: Indices, items: int, rng: Rng
) -> Indices:
    """Draw different items: some where the mask departs from the relaxed packing, and some
    of the core, whose reduced costs are nearest to zero."""
    departures = mask.copy()
    for word in range(mask.shape[1]):
        departures[0, word] ^= relaxed[0, word]
    departing, drawn, count = count_items(departures, 0), np.empty(_DRAWS, np.int64), 0
    for draw in range(_DRAWS if len(by_reduced_cost) else 0):
        if departing and draw % 2:
            item = draw_item(departures, 0, items, departing > 0, departing, rng)
            flip_bit(departures, 0, item)
            departing -= 1
        else:
            rank = int((len(by_reduced_cost) + 1.0) ** draw_unit(rng)) - 1
            item = by_reduced_cost[min(rank, len(by_reduced_cost) - 1)]
        is_new = True
        for earlier in range(count):
            is_new &= drawn[earlier] != item
        drawn[count] = item
        count += is_new
    return drawn[:count]


@inline_kernel
def _extend(
    gains: Floats,
    flips: Genes,
    side: int,
    count: int,
    gain: tuple[float, float, float],
    bit: np.uint64,
) -> int:
    """Merge the changes with and without one more flip into the other side, by size and weight."""
    old, new = gains[side], gains[1 - side]
    plain = flipped = kept = 0
    while flipped < count or plain < count:
        source = min(flipped, count - 1)
        weight, value = old[source, _WEIGHT] + gain[_WEIGHT], old[source, _VALUE] + gain[_VALUE]
        size, flip = old[source, _SIZE] + gain[_SIZE], flips[side, source] | bit
        if flipped == count or (
            plain < count and beats(old[plain, _SIZE], old[plain, _WEIGHT], size, weight)
        ):
            weight, value, size = old[plain, _WEIGHT], old[plain, _VALUE], old[plain, _SIZE]
            flip = flips[side, plain]
            plain += 1
        else:
            flipped += 1
        has_rival = kept > 0 and size == new[kept - 1, _SIZE]
        if not has_rival or value > new[kept - 1, _VALUE]:
            kept -= has_rival and weight == new[kept - 1, _WEIGHT]
            new[kept, _WEIGHT], new[kept, _VALUE], new[kept, _SIZE] = weight, value, size
            flips[1 - side, kept] = flip
            kept += 1
    return kept
