"""The knapsack's repair and local search, on packed masks."""

import numpy as np

from genepool.engine.arrays import Floats, Genes, Indices, Rng
from genepool.engine.kernel import inline_kernel, kernel
from genepool.engine.loci import ONE, copy_into, count_ones, flip_bit, get_gene
from genepool.engine.rng import draw_unit
from genepool.engine.subset_genomes import count_items, draw_item, lowest_one

_DRAWS = 40
"""How many times a round draws an item to reconsider. At most 64, the bits in a word."""
_MOST_CHANGES = 512
_PATIENCE = 4
"""How many rounds in a row must fail before a packing counts as a local optimum."""

_WEIGHT, _VALUE = 0, 1


@kernel
def totals(masks: Genes, amounts: Floats) -> Floats:
    sums = np.empty(len(masks))
    for row in range(len(masks)):
        total = 0.0
        for word in range(masks.shape[1]):
            bits = masks[row, word]
            while bits:
                total += amounts[64 * word + lowest_one(bits)]
                bits &= bits - ONE
        sums[row] = total
    return sums


@kernel
def unload(masks: Genes, weights: Floats, capacity: float, by_worth: Indices, fewest: int) -> None:
    """Pack each overweight row again from its best item down, leaving out what does not fit."""
    loads = totals(masks, weights)
    for row in range(len(masks)):
        if loads[row] > capacity:
            room, size = capacity, count_items(masks, row)
            for item in by_worth:
                if get_gene(masks, row, item):
                    if weights[item] <= room or size <= fewest:
                        room -= weights[item]
                    else:
                        flip_bit(masks, row, item)
                        size -= 1


@kernel
def repack(
    mask: Genes,
    values: Floats,
    weights: Floats,
    capacity: float,
    fewest: int,
    most: int,
    relaxed: Genes,
    by_doubt: Indices,
    moves: int,
    rng: Rng,
) -> tuple[int, bool]:
    """Improve one mask in rounds, each of which makes the best change to a few dozen items.

    A change is a set of items to flip. A round lists the changes that no other beats in both
    weight and value (Nemhauser and Ullmann), which are far fewer than all of them.
    """
    gains = np.empty((2, 2 * _MOST_CHANGES, 2))
    flips = np.empty((2, 2 * _MOST_CHANGES), np.uint64)
    # The greedy packing is a far shorter way to the optimum than a worse one.
    is_behind = totals(mask, values)[0] < totals(relaxed, values)[0]
    if is_behind and fewest <= count_items(relaxed, 0) <= most:
        copy_into(mask[0], relaxed[0])
    room, size = capacity - totals(mask, weights)[0], count_items(mask, 0)
    tried = failures = 0
    while tried < moves and failures < _PATIENCE:
        items = _draw_doubtful(mask, relaxed, by_doubt, len(values), rng)
        gains[0, 0, _WEIGHT] = gains[0, 0, _VALUE] = flips[0, 0] = 0
        count, side, packed, noise = 1, 0, np.uint64(0), 0.0
        for place in range(len(items)):
            item, bit = items[place], ONE << np.uint64(place)
            sign = -1.0 if get_gene(mask, 0, item) else 1.0
            packed |= bit * np.uint64(sign < 0)
            noise += 1e-14 * values[item]
            count = _extend(
                gains, flips, side, count, sign * weights[item], sign * values[item], bit
            )
            side, tried = 1 - side, tried + count
            if count > _MOST_CHANGES:
                break
        failures += 1
        for change in range(count - 1, -1, -1):
            weight, value = gains[side, change, _WEIGHT], gains[side, change, _VALUE]
            flip = flips[side, change]
            new_size = size + count_ones(flip & ~packed) - count_ones(flip & packed)
            if weight <= room and (value > noise or room < 0) and fewest <= new_size <= most:
                room, size, failures = room - weight, new_size, 0
                while flip:
                    flip_bit(mask, 0, items[lowest_one(flip)])
                    flip &= flip - ONE
                break
    return max(tried, 1), failures >= _PATIENCE


@kernel
def _draw_doubtful(mask: Genes, relaxed: Genes, by_doubt: Indices, items: int, rng: Rng) -> Indices:
    """Draw different items: some where the mask departs from the relaxed packing, and some
    about which that packing is in doubt."""
    departures = mask.copy()
    for word in range(mask.shape[1]):
        departures[0, word] ^= relaxed[0, word]
    departing, drawn, count = count_items(departures, 0), np.empty(_DRAWS, np.int64), 0
    for draw in range(_DRAWS if len(by_doubt) else 0):
        if departing and draw % 2:
            item = draw_item(departures, 0, items, departing > 0, departing, rng)
            flip_bit(departures, 0, item)
            departing -= 1
        else:
            rank = int((len(by_doubt) + 1.0) ** draw_unit(rng)) - 1
            item = by_doubt[min(rank, len(by_doubt) - 1)]
        is_new = True
        for earlier in range(count):
            is_new &= drawn[earlier] != item
        drawn[count] = item
        count += is_new
    return drawn[:count]


@inline_kernel
def _extend(
    gains: Floats, flips: Genes, side: int, count: int, weight: float, value: float, bit: np.uint64
) -> int:
    """Merge the changes with and without one more flip into the other side, lightest first."""
    old, new = gains[side], gains[1 - side]
    plain = flipped = kept = 0
    while plain < count or flipped < count:
        if flipped == count or (
            plain < count and old[plain, _WEIGHT] <= old[flipped, _WEIGHT] + weight
        ):
            load, gain, flip = old[plain, _WEIGHT], old[plain, _VALUE], flips[side, plain]
            plain += 1
        else:
            load, gain = old[flipped, _WEIGHT] + weight, old[flipped, _VALUE] + value
            flip = flips[side, flipped] | bit
            flipped += 1
        if kept == 0 or gain > new[kept - 1, _VALUE]:
            kept -= kept > 0 and load == new[kept - 1, _WEIGHT]
            new[kept, _WEIGHT], new[kept, _VALUE], flips[1 - side, kept] = load, gain, flip
            kept += 1
    return kept
