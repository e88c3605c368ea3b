"""Swaps in a quadratic assignment: descent, and Taillard's robust tabu search.

A move is one swap priced, which takes constant time given a table that is kept up to date.
"""

from typing import NamedTuple

import numpy as np

from genepool.engine.algorithms.permutation.roads import ROUNDING
from genepool.engine.arrays import Floats, Genes, Indices, Rng
from genepool.engine.jit.kernel import inline_kernel, kernel
from genepool.engine.jit.loci import copy_into
from genepool.engine.jit.rng import draw_index


class Layout(NamedTuple):
    """An assignment, with every table indexed by facility."""

    sites: Genes
    flows: Floats
    distances: Floats
    """Between the sites of two facilities."""
    burdens: Floats
    """What one facility's flows would cost from another's site, if none else moved."""

    @classmethod
    def of(cls, flows: Floats, distances: Floats, sites: Genes) -> "Layout":
        placed = distances.take(sites, 0).take(sites, 1)
        return cls(sites, flows, placed, flows @ placed.T + flows.T @ placed)


@inline_kernel
def swap_cost(layout: Layout, one: int, other: int) -> float:
    _, flows, distances, burdens = layout
    return -_crosswise(burdens, one, other) + (
        _crosswise(flows, one, other) * _crosswise(distances, one, other)
    )


@inline_kernel
def _crosswise(table: Floats, one: int, other: int) -> float:
    return table[one, one] + table[other, other] - table[one, other] - table[other, one]


@kernel
def make_swap(layout: Layout, one: int, other: int) -> None:
    sites, flows, distances, burdens = layout
    size = len(sites)
    inward, outward = np.empty(size), np.empty(size)
    for index in range(size):
        inward[index] = distances[index, other] - distances[index, one]
        outward[index] = distances[other, index] - distances[one, index]
    for row in range(size):
        sent, received = flows[row, one] - flows[row, other], flows[one, row] - flows[other, row]
        if sent != 0.0 or received != 0.0:
            for column in range(size):
                burdens[row, column] += sent * inward[column] + received * outward[column]
        burdens[row, one], burdens[row, other] = burdens[row, other], burdens[row, one]
        distances[row, one], distances[row, other] = distances[row, other], distances[row, one]
    for column in range(size):
        held = distances[one, column]
        distances[one, column], distances[other, column] = distances[other, column], held
    sites[one], sites[other] = sites[other], sites[one]


@kernel
def descend_by_swaps(layout: Layout, moves: int, rng: Rng) -> tuple[int, bool]:
    """Give each facility in turn its best swap. Return the moves tried, and whether none gains."""
    size, burdens = len(layout.sites), layout.burdens
    tried, calm, one = 0, 0, draw_index(rng, size)
    while calm < size and (tried < moves or not tried):
        one = one + 1 if one + 1 < size else 0
        partner, least = one, 0.0
        for other in range(size):
            cost = swap_cost(layout, one, other)
            if cost < min(least, -ROUNDING * (abs(burdens[one, one]) + abs(burdens[other, other]))):
                partner, least = other, cost
        tried, calm = tried + size, calm + 1
        if partner != one:
            make_swap(layout, one, partner)
            tried, calm = tried + size * size // 8, 0
    return tried, calm >= size


@kernel
def tabu_search(layout: Layout, best: Genes, excess: float, moves: int, rng: Rng) -> None:
    """Make the best swap that is not tabu, again and again, and keep the best assignment met.

    `excess` is how much more the layout costs than `best`. A swap is tabu if it returns both
    facilities to sites that they left lately, unless it beats the best.
    """
    sites, size = layout.sites, len(layout.sites)
    free_from = np.zeros((size, size), np.int64)
    for step in range(1 + 2 * moves // (size * size)):
        first = second = np.uint64(0)  # unsigned indices skip a wrap-around test
        least = np.inf
        for one in range(np.uint64(size)):
            for other in range(one):
                cost = swap_cost(layout, one, other)
                if cost < least:
                    wait = min(free_from[one, sites[other]], free_from[other, sites[one]])
                    if wait <= step or excess + cost < 0.0:
                        first, second, least = np.uint64(one), np.uint64(other), cost
        if first == second:
            continue
        for facility in (first, second):
            free_from[facility, sites[facility]] = step + 2 + draw_index(rng, size + size // 2)
        make_swap(layout, int(first), int(second))
        excess += least
        if excess < 0.0:
            copy_into(best, sites)
            excess = 0.0


@kernel
def relink(sites: Genes, goal: Genes, holders: Indices, turns: Indices) -> None:
    """Swap these facilities to their sites in `goal`. `holders` is the inverse of `sites`."""
    for facility in turns:
        holder, left = holders[goal[facility]], sites[facility]
        sites[holder], sites[facility] = left, goal[facility]
        holders[left], holders[goal[facility]] = holder, facility
