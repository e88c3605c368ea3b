"""Prunes a front one member at a time, by crowding distance (Kukkonen and Deb, 2006).

Removing all at once, by the distances of the full front, tears gaps where members are close.
"""

import numpy as np

from genepool.engine.arrays import Floats, Indices, Scores
from genepool.engine.core.population import COST
from genepool.engine.core.sorting import sort_order
from genepool.engine.jit.kernel import inline_kernel, kernel

_EXTREME = 1e300
_REMOVED = np.inf
_BELOW, _ABOVE = 0, 1


@kernel
def least_crowded(
    by_area: bool, scores: Scores, order: Indices, ends: Indices, size: int
) -> Indices:
    """Return `size` members by front and then by crowding distance, pruning the last front to fit.

    With `by_area`, a member's hypervolume contribution in two objectives stands for its distance.
    """
    survivors, start = np.empty(size, np.int64), 0
    for end in ends:
        if end - start == 1:
            survivors[start] = order[start]
        else:
            keep = min(end, size) - start
            negated = _prune(scores, order[start:end], keep, by_area)
            by_distance = sort_order(negated, negated)
            for place in range(keep):
                survivors[start + place] = order[start + by_distance[place]]
        start = end
    return survivors


@kernel
def _prune(scores: Floats, front: Indices, keep: int, by_area: bool) -> Floats:
    """Return minus each member's distance, and infinity for those removed."""
    count = len(front)
    points, links = _link_neighbours(scores, front)
    distances, tree = np.empty(count), np.empty(2 * count, np.int64)
    for member in range(count):
        distances[member] = _crowding_distance(points, links, member, by_area)
        tree[count + member] = member
    for node in range(count - 1, 0, -1):
        _update_node(tree, distances, node)
    remaining = count
    while remaining > keep:
        # A distance only grows as others leave, so it is enough to check that of the next in line.
        member = tree[1]
        actual = _crowding_distance(points, links, member, by_area)
        if actual <= distances[member]:
            for objective in range(len(points)):
                below, above = links[objective, _BELOW, member], links[objective, _ABOVE, member]
                links[objective, _ABOVE, below], links[objective, _BELOW, above] = above, below
            actual, remaining = _REMOVED, remaining - 1
        _set_distance(tree, distances, member, actual)
    for member in range(count):
        if distances[member] < _REMOVED:
            distances[member] = -_crowding_distance(points, links, member, by_area)
    return distances


@kernel
def _link_neighbours(scores: Floats, front: Indices) -> tuple[Floats, Indices]:
    """Return costs as shares of their range, and each member's neighbours in each objective.

    The index after the last member stands for no neighbour.
    """
    objectives, count = len(scores) - COST, len(front)
    points, links = np.empty((objectives, count)), np.empty((objectives, 2, count + 1), np.int64)
    order = np.empty(count, np.int64)
    for objective in range(objectives):
        values = points[objective]
        for member in range(count):
            values[member] = 0.5 * scores[COST + objective, front[member]]
            order[member] = count - 1 - member if objective else member
        if objectives > 2:
            order = sort_order(values, values)
        low, span = values[order[0]], values[order[-1]] - values[order[0]]
        for member in range(count):
            values[member] = (values[member] - low) / span if span > 0.0 else 0.0
        below = count
        for place in range(count):
            member = order[place]
            links[objective, _BELOW, member], links[objective, _ABOVE, below] = below, member
            below = member
        links[objective, _ABOVE, below] = count
    return points, links


@inline_kernel
def _crowding_distance(points: Floats, links: Indices, member: int, by_area: bool) -> float:
    area, distance = 1.0, 0.0
    for objective in range(len(points)):
        below, above = links[objective, _BELOW, member], links[objective, _ABOVE, member]
        if max(below, above) == points.shape[1]:
            return _EXTREME
        area *= points[objective, above] - points[objective, member]
        distance += points[objective, above] - points[objective, below]
    return area if by_area else distance


@inline_kernel
def _set_distance(tree: Indices, distances: Floats, member: int, value: float) -> None:
    distances[member] = value
    node = (len(distances) + member) >> 1
    while node:
        _update_node(tree, distances, node)
        node >>= 1


@inline_kernel
def _update_node(tree: Indices, distances: Floats, node: int) -> None:
    """Update a node of a tournament tree, whose root holds the member with the least distance."""
    left, right = tree[np.uint64(2 * node)], tree[np.uint64(2 * node + 1)]
    tree[np.uint64(node)] = (
        right if distances[np.uint64(right)] < distances[np.uint64(left)] else left
    )
