"""Finds the members with the highest keys in linear time, without sorting.

Keys are compared by `major`, then by `minor`. Of two equals, the earlier counts as the higher.
"""

import numpy as np

from genepool.engine.arrays import Floats, Indices, Scores
from genepool.engine.kernel import kernel, lean_kernel
from genepool.engine.population import COST, VIOLATION, beats
from genepool.engine.rng import to_index, word_at

NOBODY = np.empty(0, np.int64)


@kernel
def best_members(count: int, scores: Scores) -> Indices:
    """Return the `count` best members, in the order in which they stand."""
    size = scores.shape[1]
    members, keys = np.empty(size, np.int64), np.empty((2, size))
    for member in range(size):
        members[member] = member
        keys[0, member], keys[1, member] = -scores[VIOLATION, member], -scores[COST, member]
    partition(keys[0], keys[1], members, count)
    return all_but(members[count:], size)


@kernel
def all_but(excluded: Indices, size: int) -> Indices:
    """Return the other members, in order."""
    members = np.zeros(size, np.int64)
    for member in excluded:
        members[member] = -1
    count = 0
    for member in range(size):
        stays = members[member] == 0
        members[count] = member
        count += stays
    return members[:count]


@kernel
def highest(major: Floats, minor: Floats, count: int, spared: Indices) -> Indices:
    """Return `count` members that are not `spared`, in no set order."""
    is_spared = np.zeros(len(major), np.bool_)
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
    return contenders[:count]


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
