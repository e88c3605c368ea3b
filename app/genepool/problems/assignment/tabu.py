"""Swaps in a quadratic assignment: descent, and robust tabu search (Taillard, 1991).

A move is one swap priced, which takes constant time given a table that is kept up to date.
"""

from typing import NamedTuple

import numpy as np

from genepool.engine.arrays import Floats, Genes, Indices, Rng
from genepool.engine.core.instance import ROUNDING
from genepool.engine.jit.kernel import inline_kernel, kernel
from genepool.engine.jit.loci import copy_into
from genepool.engine.jit.rng import draw_index


class SwapTables(NamedTuple):
    """An assignment, with every table indexed by facility."""

    sites: Genes
    flows: Floats
    distances: Floats
    """Between the sites of two facilities."""
    site_costs: Floats
    """What one facility's flows would cost from another's site, if none else moved."""

    @classmethod
    def of(cls, flows: Floats, distances: Floats, sites: Genes) -> "SwapTables":
        placed = distances.take(sites, 0).take(sites, 1)
        return cls(sites, flows, placed, flows @ placed.T + flows.T @ placed)


@inline_kernel
def swap_cost(tables: SwapTables, one: int, other: int) -> float:
    _, flows, distances, site_costs = tables
    return -_crosswise(site_costs, one, other) + (
        _crosswise(flows, one, other) * _crosswise(distances, one, other)
    )


@inline_kernel
def _crosswise(table: Floats, one: int, other: int) -> float:
    return table[one, one] + table[other, other] - table[one, other] - table[other, one]


@kernel
def make_swap(tables: SwapTables, one: int, other: int) -> None:
    sites, flows, distances, site_costs = tables
    size = len(sites)
    inward, outward = np.empty(size), np.empty(size)
    for index in range(size):
        inward[index] = distances[index, other] - distances[index, one]
        outward[index] = distances[other, index] - distances[one, index]
    for row in range(size):
        sent, received = flows[row, one] - flows[row, other], flows[one, row] - flows[other, row]
        if sent != 0.0 or received != 0.0:
            for column in range(size):
                site_costs[row, column] += sent * inward[column] + received * outward[column]
        site_costs[row, one], site_costs[row, other] = site_costs[row, other], site_costs[row, one]
        distances[row, one], distances[row, other] = distances[row, other], distances[row, one]
    for column in range(size):
        held = distances[one, column]
        distances[one, column], distances[other, column] = distances[other, column], held
    sites[one], sites[other] = sites[other], sites[one]


@kernel
def descend_by_swaps(tables: SwapTables, moves: int, rng: Rng) -> tuple[int, bool]:
    """Give each facility in turn its best swap. Return the moves tried, and whether none gains."""
    size, site_costs = len(tables.sites), tables.site_costs
    tried, unimproved, one = 0, 0, draw_index(rng, size)
    while unimproved < size and (tried < moves or not tried):
        one = one + 1 if one + 1 < size else 0
        partner, least = one, 0.0
        for other in range(size):
            cost = swap_cost(tables, one, other)
            if cost < min(
                least, -ROUNDING * (abs(site_costs[one, one]) + abs(site_costs[other, other]))
            ):
                partner, least = other, cost
        tried, unimproved = tried + size, unimproved + 1
        if partner != one:
            make_swap(tables, one, partner)
            tried, unimproved = tried + size * size // 8, 0
    return tried, unimproved >= size


@kernel
def tabu_search(tables: SwapTables, best: Genes, excess: float, moves: int, rng: Rng) -> None:
    """Make the best swap that is not tabu, again and again, and keep the best assignment met.

    `excess` is how much more the assignment costs than `best`. A swap is tabu if it returns both
    facilities to sites that they left lately, unless it beats the best.
    """
    sites, size = tables.sites, len(tables.sites)
    tabu_until = np.zeros((size, size), np.int64)
    for step in range(1 + 2 * moves // (size * size)):
        first = second = np.uint64(0)  # unsigned indices skip a wrap-around test
        least = np.inf
        for one in range(np.uint64(size)):
            for other in range(one):
                cost = swap_cost(tables, one, other)
                if cost < least:
                    wait = min(tabu_until[one, sites[other]], tabu_until[other, sites[one]])
                    if wait <= step or excess + cost < 0.0:
                        first, second, least = np.uint64(one), np.uint64(other), cost
        if first == second:
            continue
        for facility in (first, second):
            tabu_until[facility, sites[facility]] = step + 2 + draw_index(rng, size + size // 2)
        make_swap(tables, int(first), int(second))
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
