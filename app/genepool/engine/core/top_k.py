"""Finds the highest values, and the members that have them, in linear time and without sorting."""

import math
import sys

import numpy as np

from genepool.engine.arrays import Floats, Indices, Scores
from genepool.engine.core.population import COST, VIOLATION, beats
from genepool.engine.jit.kernel import kernel, lean_kernel, nan_free_kernel
from genepool.engine.jit.rng import to_index, word_at

LARGEST = sys.float_info.max
_FEW = 4


@nan_free_kernel
def cost_range(costs: Floats, violations: Floats, tolerated: float) -> tuple[float, float]:
    """Return the lowest and the highest cost of the members whose violation is tolerated."""
    low, high = math.inf, -math.inf
    for member in range(len(costs)):
        cost, counts = costs[member], violations[member] <= tolerated
        lower, higher = cost if counts else math.inf, cost if counts else -math.inf
        low = lower if lower < low else low
        high = higher if higher > high else high
    return low, high


@lean_kernel
def nth_highest(values: Floats, rank: int, scratch: Floats) -> float:
    """Return the value with this rank, counted from 1: a quickselect."""
    kept, size = values, len(values)
    while True:
        # Where few values are sought, the highest of a sample cuts far more off than any one.
        pivot = -math.inf
        for draw in range(int(math.sqrt(size / rank))):
            pivot = max(pivot, kept[to_index(word_at(np.uint64(size), draw), size)])
        above = reaching = 0
        for place in range(size):
            above += kept[place] > pivot
            reaching += kept[place] >= pivot
        if above < rank <= reaching:
            return pivot
        side, count = 1.0 if rank <= above else -1.0, np.uint64(0)
        for place in range(size):
            # Every value is written and only those on one side advance: a branch would mispredict.
            scratch[count] = value = kept[place]
            count += np.uint64(side * value > side * pivot)
        kept, size = scratch, int(count)
        rank = rank if rank <= above else rank - reaching


@kernel
def highest(major: Floats, minor: Floats, count: int, spared: Indices) -> Indices:
    """Return `count` members that are not `spared`, in the order in which they stand.

    Keys are compared by `major`, then by `minor`. Of two equals, the earlier counts as the higher.
    """
    found = np.empty(count + 1, np.int64)
    if count > _FEW:
        _find_by_threshold(major, minor, spared, found, np.empty((2, len(major))))
    elif count:
        _find_in_one_pass(major, minor, spared, found[:count])
    return found[:count]


@lean_kernel
def _find_in_one_pass(major: Floats, minor: Floats, spared: Indices, found: Indices) -> None:
    filled, lowest, threshold = 0, 0, (0.0, 0.0)
    for member in range(len(major)):
        is_full = filled == len(found)
        if (is_full and not beats(*threshold, major[member], minor[member])) or member in spared:
            continue
        for place in range(lowest, filled - 1 if is_full else 0):
            found[place] = found[place + 1]
        filled += not is_full
        found[filled - 1], threshold = member, (math.inf, math.inf)
        for place in range(filled):
            key = major[found[place]], minor[found[place]]
            lowest, threshold = (lowest, threshold) if beats(*threshold, *key) else (place, key)


@lean_kernel
def _find_by_threshold(
    major: Floats, minor: Floats, spared: Indices, found: Indices, work: Floats
) -> None:
    count, keys, scratch = len(found) - 1, work[0], work[1]
    for member in range(len(keys)):
        keys[member] = max(major[member], -LARGEST)
    for member in spared:
        keys[member] = -math.inf
    threshold = nth_highest(keys, count, scratch)
    for member in range(len(keys)):
        key, tie_break = keys[member], min(max(minor[member], -LARGEST), LARGEST)
        keys[member] = tie_break if key == threshold else math.inf if key > threshold else -math.inf
    threshold, ties, filled = nth_highest(keys, count, scratch), count, np.uint64(0)
    for member in range(len(keys)):
        ties -= keys[member] > threshold
    for member in range(len(keys)):
        is_tied = keys[member] == threshold
        ties -= is_tied
        found[filled] = member
        filled += np.uint64((keys[member] > threshold) | (is_tied & (ties >= 0)))


@kernel
def top_members(count: int, scores: Scores) -> Indices:
    """Return the `count` best members, in the order in which they stand."""
    keys = np.empty((2, scores.shape[1]))
    for member in range(scores.shape[1]):
        keys[0, member], keys[1, member] = -scores[VIOLATION, member], -scores[COST, member]
    return highest(keys[0], keys[1], count, np.empty(0, np.int64))


@kernel
def all_but(excluded: Indices, size: int) -> Indices:
    """Return the other members, in order."""
    members, count = np.zeros(size, np.int64), np.uint64(0)
    for member in excluded:
        members[member] = 1
    for member in range(size):
        stays = members[member] == 0
        members[count] = member
        count += np.uint64(stays)
    return members[:count]
