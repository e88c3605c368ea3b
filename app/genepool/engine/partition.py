"""Finds the members with the highest keys in linear time, without sorting.

Keys are compared by `major`, then by `minor`. Of two equals, the earlier counts as the higher.
"""

import numpy as np

from genepool.engine.arrays import Floats, Indices
from genepool.engine.kernel import kernel, lean_kernel
from genepool.engine.population import beats
from genepool.engine.rng import to_index, word_at

NOBODY = np.empty(0, np.int64)


def highest(major: Floats, minor: Floats, count: int, spared: Indices = NOBODY) -> Indices:
    """Return `count` members that are not `spared`, in no set order."""
    found = np.empty(count, np.int64)
    find_highest(major, minor, spared, found)
    return found


@kernel
def find_highest(major: Floats, minor: Floats, spared: Indices, found: Indices) -> None:
    count, is_spared = len(found), np.zeros(len(major), np.bool_)
    for member in spared:
        is_spared[member] = True
    # Contenders gather until half of them can be dropped, which raises the bar for the next.
    contenders, filled = np.empty(2 * count, np.int64), 0
    has_bar, bar_major, bar_minor = False, 0.0, 0.0
    for member in range(len(major) if count else 0):
        if has_bar and not beats(bar_major, bar_minor, major[member], minor[member]):
            continue
        contenders[filled] = member
        filled += not is_spared[member]
        if filled == len(contenders):
            partition(major, minor, contenders, count)
            lowest = contenders[count - 1]
            filled, has_bar, bar_major, bar_minor = count, True, major[lowest], minor[lowest]
    partition(major, minor, contenders[:filled], count)
    for place in range(count):
        found[place] = contenders[place]


@lean_kernel
def partition(major: Floats, minor: Floats, members: Indices, count: int) -> None:
    """Move the `count` highest to the front, with the lowest of those last: a quickselect."""
    start, last = 0, len(members) - 1
    while start < last and count:
        drawn = start + to_index(word_at(np.uint64(start), last), last - start + 1)
        pivot, members[drawn] = members[drawn], members[last]
        pivot_major, pivot_minor, border = major[pivot], minor[pivot], start
        for place in range(start, last):
            member = members[np.uint64(place)]
            first, second = major[np.uint64(member)], minor[np.uint64(member)]
            wins_tie = (first == pivot_major) & (second == pivot_minor) & (member < pivot)
            # Every member is moved and only the higher ones advance: a branch would mispredict.
            members[np.uint64(place)] = members[np.uint64(border)]
            members[np.uint64(border)] = member
            border += beats(pivot_major, pivot_minor, first, second) | wins_tie
        members[last] = members[border]
        members[border] = pivot
        start = border + 1 if border < count else start
        last = border - 1 if border >= count - 1 else last
