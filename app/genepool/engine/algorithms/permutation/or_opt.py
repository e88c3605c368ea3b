"""A randomized nearest-neighbour tour, and local search by 2-opt (Croes, 1958) and Or-opt (Or,
1976).

Or-opt here moves a segment of any length, without reversing it. Moves are sought in neighbour
lists, and only from active cities: the don't-look bits of Bentley (1992).
"""

import numpy as np

from genepool.engine.algorithms.permutation.neighbours import (
    NEIGHBOURS,
    NeighbourGraph,
    edge_length,
)
from genepool.engine.arrays import Genes, Indices, Rng
from genepool.engine.core.instance import ROUNDING
from genepool.engine.jit.kernel import inline_kernel, kernel
from genepool.engine.jit.rng import draw_index, draw_unit

_SKIP_CHANCE = 0.2
_SWEPT_WHEN_STUCK = 100
_LONG_EDGE, _LARGEST_CLUSTER = 0.2, 50


@kernel
def nearest_neighbour_tour(graph: NeighbourGraph, rng: Rng) -> Genes:
    """Build a circuit that mostly goes on to the nearest city not yet visited."""
    near, sweep, cities = graph.near, graph.sweep, len(graph.table)
    circuit, unvisited = np.empty(len(near), np.uint16), np.empty(len(near), np.int64)
    links = np.empty((cities, 2), np.uint16)  # the unvisited cities as a ring, in sweep order
    circuit[-1], unvisited[-1] = cities, 0
    for index in range(cities):
        links[sweep[index], 0], links[sweep[index - 1], 1] = sweep[index - 1], sweep[index]
        unvisited[index] = 1
    chosen = sweep[draw_index(rng, cities)]
    for visited in range(cities):
        circuit[visited] = here = chosen
        unvisited[here] = 0
        links[links[here, 0], 1], links[links[here, 1], 0] = links[here, 1], links[here, 0]
        for rank in range(min(near.shape[1], NEIGHBOURS)):
            if unvisited[near[here, rank]]:
                chosen = near[here, rank]
                if draw_unit(rng) >= _SKIP_CHANCE:
                    break
        shortest = np.inf
        for side in range(2 if chosen == here else 0):
            other = here
            for _ in range(min((cities - visited) // 2, _SWEPT_WHEN_STUCK)):
                other = links[other, side]
                length = edge_length(graph, here, other)
                if length < shortest:
                    shortest, chosen = length, other
    return circuit


@kernel
def improve_tour(graph: NeighbourGraph, circuit: Genes, moves: int, rng: Rng) -> tuple[int, bool]:
    """Improve a circuit in place. Return the moves tried, and whether none is left to make.

    It goes on past `moves` until its first success, so that every call makes progress.
    """
    size = len(circuit)
    place, active = np.empty(size, np.int64), np.empty(size, np.int64)
    for index in range(size):
        place[circuit[index]], active[index] = index, 1
    tried, changed, unimproved, city = 0, False, 0, draw_index(rng, size)
    while unimproved < size:
        if changed and tried >= moves:
            return tried, False
        city = city + 1 if city + 1 < size else 0
        unimproved += 1
        if not active[city]:
            continue
        active[city] = 0
        for step in range(1, -1 if graph.directed else -2, -2):
            start = place[city] + step
            first, second, looked = _find_move(graph, circuit, place, start, step)
            tried += looked
            if first:
                for cut in (0, first, second):
                    active[circuit[(start + step * cut) % size]] = 1
                    active[circuit[(start + step * (cut - 1)) % size]] = 1
                tried += _make_move(circuit, place, start, step, first, second) // 8
                changed, unimproved = True, 0
                break
    return tried, True


@kernel
def _find_move(
    graph: NeighbourGraph, circuit: Genes, place: Indices, start: int, step: int
) -> tuple[int, int, int]:
    """Find a gain that breaks the edge before `start`, reading the circuit from there by `step`.

    Return the offsets of the other two cuts, which are equal for a 2-opt move and 0 for no move,
    and the moves tried. In the names, the circuit runs a, a2, ..., b, b2, ..., c, c2.
    """
    near, size, tried = graph.near, len(circuit), 1
    a, a2 = circuit[_wrap(start - step, size)], circuit[_wrap(start, size)]
    broken = edge_length(graph, a, a2)
    for rank in range(near.shape[1]):
        b2 = near[a, rank]
        if rank > NEIGHBOURS:
            b2 = _cluster_end(graph, circuit, place, a, b2, step if rank & 1 else -step)
        gain = broken - edge_length(graph, a, b2)
        if gain <= 0.0 and rank <= NEIGHBOURS:
            break
        if gain <= 0.0 or b2 == a:
            continue
        tried += 2
        first = _wrap((place[b2] - start) * step, size)
        if not graph.directed:
            beyond = circuit[_wrap(place[b2] + step, size)]
            removed = edge_length(graph, b2, beyond)
            if _is_gain(
                gain + removed - edge_length(graph, a2, beyond), abs(broken) + abs(removed)
            ):
                return first + 1, first + 1, tried
        b = circuit[_wrap(place[b2] - step, size)]
        middle = edge_length(graph, b, b2)
        for other in range(near.shape[1]):
            c2 = near[b, other]
            if other > NEIGHBOURS:
                c2 = _cluster_end(graph, circuit, place, b, c2, -step)
            further = gain + middle - edge_length(graph, b, c2)
            if further <= 0.0 and other <= NEIGHBOURS:
                break
            tried += 1
            second = _wrap((place[c2] - start) * step, size)
            if second > first:
                c = circuit[_wrap(place[c2] - step, size)]
                removed = edge_length(graph, c, c2)
                scale = abs(broken) + abs(middle) + abs(removed)
                if _is_gain(further + removed - edge_length(graph, c, a2), scale):
                    return first, second, tried
    return 0, 0, tried


@kernel
def _cluster_end(
    graph: NeighbourGraph, circuit: Genes, place: Indices, origin: int, city: int, step: int
) -> int:
    """Follow the circuit from a far city to the end of its cluster, where a move can cut a long
    edge. Return the city itself if no such end is close."""
    here, long = city, _LONG_EDGE * edge_length(graph, origin, city)
    for _ in range(_LARGEST_CLUSTER):
        following = circuit[_wrap(place[here] + step, len(circuit))]
        if edge_length(graph, here, following) > long:
            return here
        here = following
    return city


@kernel
def _make_move(
    circuit: Genes, place: Indices, start: int, step: int, first: int, second: int
) -> int:
    """Exchange two of the three segments, or reverse one of two. Return the cities moved."""
    size = len(circuit)
    one, two, three = first, second - first, size - second
    # On a circuit any two of the segments will do, so the longest stays where it is.
    if one >= two and one >= three:
        start, one, two = start + step * first, two, three
    elif two >= three:
        start, one, two = start + step * second, three, one
    for skipped, length in ((0, one + two), (0, two), (two, one)):
        for offset in range(length // 2):
            left = _wrap(start + step * (skipped + offset), size)
            right = _wrap(start + step * (skipped + length - 1 - offset), size)
            _exchange(circuit, place, left, right)
        if first == second:
            break
    return one + two


@inline_kernel
def _exchange(circuit: Genes, place: Indices, left: int, right: int) -> None:
    circuit[left], circuit[right] = circuit[right], circuit[left]
    place[circuit[left]], place[circuit[right]] = left, right


@inline_kernel
def _wrap(index: int, size: int) -> int:
    while index < 0:
        index += size
    while index >= size:
        index -= size
    return index


@inline_kernel
def _is_gain(gain: float, scale: float) -> bool:
    return gain > ROUNDING * scale
