"""Finds the subtours that an E-set leaves, and joins them into one circuit.

Cut p is A's edge from position p to the next. Segment s ends at the s-th cut in order.
"""

from typing import NamedTuple

import numpy as np

from genepool.engine.algorithms.permutation.eax.ab_cycles import facing
from genepool.engine.algorithms.permutation.neighbours import (
    NEIGHBOURS,
    NeighbourGraph,
    edge_length,
)
from genepool.engine.arrays import Genes, Indices
from genepool.engine.jit.kernel import inline_kernel, kernel


class Intermediate(NamedTuple):
    """Circuit A with an E-set applied, which may have split it into subtours."""

    circuit: Genes
    place: Indices
    """Each city's position in A."""
    mate: Indices
    cuts: Indices
    marks: Indices
    """A flag per city, which is 0 between calls."""


@kernel
def label_subtours(mate: Indices, cuts: Indices) -> tuple[Indices, Indices]:
    """Sort the cuts, and return each segment's subtour and each subtour's number of cities."""
    size, count = len(mate) // 2, len(cuts)
    _sort(cuts)
    labels, sizes = np.empty(count, np.int64), np.empty(count, np.int64)
    for segment in range(count):
        labels[segment] = -1
    subtours = 0
    for first in range(count):
        if labels[first] >= 0:
            continue
        segment, entry, sizes[subtours] = first, 0, 0
        while labels[segment] < 0:
            labels[segment] = subtours
            sizes[subtours] += cuts[segment] - cuts[segment - 1] + (segment == 0) * size
            back, on = facing(2 * cuts[segment - 1] + 1, size), 2 * cuts[segment] + 1
            entry = mate[back if entry & 1 else on]
            segment = _segment_of(cuts, count, entry >> 1)
        subtours += 1
    return labels, sizes[:subtours]


@kernel
def join_subtours(
    graph: NeighbourGraph, intermediate: Intermediate, labels: Indices, sizes: Indices, gain: float
) -> tuple[int, float, int]:
    """Join the smallest subtour to another by the cheapest 2-exchange, until one is left.

    Return the number of cuts, to which the new ones are appended, what is left of the gain, and
    how many cities were searched.
    """
    circuit, place, mate, cuts, marks = intermediate
    size, near, segments = len(circuit), graph.near, len(labels)
    count, searched, sides = segments, 0, 1 if graph.directed else 2
    for _ in range(len(sizes) - 1):
        if gain <= 0.0:  # joining seldom shortens, so the child is given up
            return count, 0.0, searched
        smallest, start, outside = labels[0], 0, 0
        for segment in range(segments):
            if sizes[labels[segment]] <= sizes[smallest]:
                smallest, start = labels[segment], 2 * cuts[segment]
        for segment in range(segments):
            if labels[segment] != smallest:
                outside = cuts[segment]
        _toggle_marks(marks, circuit, mate, start)
        cheapest, own, foreign, port = np.inf, 0, 0, start
        reach = min(near.shape[1], NEIGHBOURS)
        for visited in range(2 * sizes[smallest]):
            if visited == sizes[smallest]:
                if cheapest < np.inf:
                    break
                # All near cities lie inside: go round again, with further ones and any outside.
                reach = near.shape[1] + 1
            city = circuit[port >> 1]
            for rank in range(reach):
                other = near[city, rank] if rank < near.shape[1] else circuit[outside]
                if marks[other]:
                    continue
                bridge = edge_length(graph, city, other)
                for side in range(sides):
                    leaving = (port | 1) - side
                    after = circuit[mate[leaving] >> 1]
                    opened = bridge - edge_length(graph, city, after)
                    for entering in range(2 * place[other], 2 * place[other] + sides):
                        before = circuit[mate[entering] >> 1]
                        cost = opened - edge_length(graph, before, other)
                        cost += edge_length(graph, before, after)
                        if cost < cheapest:
                            cheapest, own, foreign = cost, leaving, entering
            port = mate[port ^ 1]
        _toggle_marks(marks, circuit, mate, start)
        for port in (own, foreign):
            if mate[port] == facing(port, size):
                cuts[count] = (port if port & 1 else mate[port]) >> 1
                count += 1
        mate[mate[own]], mate[mate[foreign]] = mate[foreign], mate[own]
        mate[own], mate[foreign] = foreign, own
        host = labels[_segment_of(cuts, segments, foreign >> 1)]
        for segment in range(segments):
            labels[segment] = host if labels[segment] == smallest else labels[segment]
        sizes[host] += sizes[smallest]
        gain, searched = gain - cheapest, searched + sizes[smallest] + segments // 8
    return count, gain, searched


@inline_kernel
def _toggle_marks(marks: Indices, circuit: Genes, mate: Indices, start: int) -> None:
    port = start
    while True:
        marks[circuit[port >> 1]] ^= 1
        port = mate[port ^ 1]
        if port == start:
            return


@inline_kernel
def _segment_of(cuts: Indices, count: int, position: int) -> int:
    low, high = 0, count
    while low < high:
        middle = (low + high) >> 1
        if cuts[middle] < position:
            low = middle + 1
        else:
            high = middle
    return low if low < count else 0


@inline_kernel
def _sort(values: Indices) -> None:
    """Shell's sort, since numba's own takes over a second to compile."""
    gap = len(values)
    while gap > 1:
        gap = gap // 3 + 1 if gap > 2 else 1
        for index in range(gap, len(values)):
            value, hole = values[index], index
            while hole >= gap and values[hole - gap] > value:
                values[hole] = values[hole - gap]
                hole -= gap
            values[hole] = value
