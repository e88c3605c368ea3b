"""Formulas as one graph of single numbers, in which a change spreads only where it must.

These are the invariants of Van Hentenryck and Michel, Constraint-Based Local Search (2005).
"""

from typing import NamedTuple

import numpy as np

from genepool.engine.arrays import Flags, Floats, Indices
from genepool.engine.jit.kernel import inner_inline_kernel, inner_kernel, lean_kernel

VARIABLE, SUM, PRODUCT, MAXIMUM, AT_MOST, EQUAL, CHOICE, LOOKUP = range(8)
QUOTIENT, POWER, ABS, FLOOR, EXP, LOG, SINE = range(8, 15)
"""The kinds of node."""

COST, INEQUALITY, STRICT, EQUALITY = range(4)
"""What a root stands for. A constraint's root is its left side less its right side."""

_TIE = 1e-11


class Graph(NamedTuple):
    """The variables come first and the roots last, and every node comes after its inputs.

    An edge gives its node the number `offset + weight * value of its source`.
    """

    kinds: Indices
    low: Floats
    high: Floats
    """Bounds on each node's value, which may be infinite."""
    first_edge: Indices
    sources: Indices
    weights: Floats
    offsets: Floats
    first_use: Indices
    users: Indices
    """The nodes that each node is an input of."""
    use_weights: Floats
    table: Floats
    senses: Indices
    """What each root stands for."""
    movable: Indices
    whole: Flags


class Values(NamedTuple):
    """The value of each node, with what is needed to undo a move."""

    current: Floats
    previous: Floats
    is_changed: Flags
    changed: Indices
    shifts: Floats
    """What a waiting sum is about to gain."""
    is_waiting: Flags
    heap: Indices
    counts: Indices
    """Of the changed nodes, the waiting ones, and the edges followed so far."""

    @classmethod
    def at(cls, graph: Graph, point: Floats) -> "Values":
        numbers, flags = np.zeros((3, len(graph.kinds))), np.zeros((2, len(graph.kinds)), bool)
        lists, counts = np.zeros((2, len(graph.kinds)), np.int64), np.zeros(3, np.int64)
        values = cls(
            numbers[0], numbers[1], flags[0], lists[0], numbers[2], flags[1], lists[1], counts
        )
        values.current[: len(point)] = point
        _compute_all(graph, values.current)
        return values


CHANGED, _WAITING, WORK = range(3)


@inner_kernel
def assign(graph: Graph, values: Values, variable: int, value: float) -> None:
    """Change a variable, and then each node that depends on it, in order."""
    _set(graph, values, variable, value)
    while values.counts[_WAITING]:
        node = _pop(values)
        value = values.current[node] + values.shifts[node]
        if graph.kinds[node] != SUM or not np.isfinite(value):
            value = _compute(graph, values.current, node)
            values.counts[WORK] += graph.first_edge[node + 1] - graph.first_edge[node]
        values.shifts[node], values.is_waiting[node] = 0.0, False
        if value != values.current[node]:
            _set(graph, values, node, value)


@inner_inline_kernel
def end_move(values: Values, keep: bool) -> None:
    for at in range(values.counts[CHANGED]):
        node = values.changed[at]
        values.is_changed[node] = False
        if not keep:
            values.current[node] = values.previous[node]
    values.counts[CHANGED] = 0


@inner_inline_kernel
def along(graph: Graph, current: Floats, edge: int) -> float:
    """Return the number that an edge gives."""
    return graph.offsets[edge] + graph.weights[edge] * current[graph.sources[edge]]


@inner_inline_kernel
def _set(graph: Graph, values: Values, node: int, value: float) -> None:
    if not values.is_changed[node]:
        values.is_changed[node], values.previous[node] = True, values.current[node]
        values.changed[values.counts[CHANGED]] = node
        values.counts[CHANGED] += 1
    shift, values.current[node] = value - values.current[node], value
    for use in range(graph.first_use[node], graph.first_use[node + 1]):
        user = graph.users[use]
        values.shifts[user] += shift * graph.use_weights[use]
        if not values.is_waiting[user]:
            values.is_waiting[user] = True
            _push(values, user)
    values.counts[WORK] += 1 + graph.first_use[node + 1] - graph.first_use[node]


@inner_inline_kernel
def _push(values: Values, node: int) -> None:
    heap, at = values.heap, values.counts[_WAITING]
    values.counts[_WAITING] += 1
    while at and heap[(at - 1) >> 1] > node:
        heap[at], at = heap[(at - 1) >> 1], (at - 1) >> 1
    heap[at] = node


@inner_inline_kernel
def _pop(values: Values) -> int:
    values.counts[_WAITING] -= 1
    heap, size = values.heap, values.counts[_WAITING]
    first, last, at = heap[0], heap[size], 0
    while 2 * at + 1 < size:
        child = 2 * at + 1
        child += child + 1 < size and heap[child + 1] < heap[child]
        if heap[child] > last:
            break
        heap[at], at = heap[child], child
    heap[at] = last
    return first


@lean_kernel
def _compute_all(graph: Graph, current: Floats) -> None:
    for node in range(len(graph.whole), len(current)):
        current[node] = _compute(graph, current, node)


@inner_inline_kernel
def _compute(graph: Graph, current: Floats, node: int) -> float:
    kind, first, end = graph.kinds[node], graph.first_edge[node], graph.first_edge[node + 1]
    a = along(graph, current, first)
    if kind <= MAXIMUM:
        for edge in range(first + 1, end):
            b = along(graph, current, edge)
            a = a + b if kind == SUM else a * b if kind == PRODUCT else np.maximum(a, b)
        return a
    b = along(graph, current, end - 1)
    if kind <= EQUAL:
        return 1.0 * ((a - b if kind == AT_MOST else abs(a - b)) <= _TIE * (abs(a) + abs(b)))
    if kind == CHOICE:
        return along(graph, current, first + 1) if abs(a) > _TIE else b
    if kind == LOOKUP:
        return graph.table[int(a + 0.5)] if -0.5 < a < len(graph.table) - 0.5 else np.nan
    return _function(kind, a, b)


@inner_inline_kernel
def _function(kind: int, a: float, b: float) -> float:
    if kind == QUOTIENT:
        return a / b
    if kind == POWER:
        return a * a if b == 2 else a**b
    if kind == ABS:
        return abs(a)
    if kind == FLOOR:
        return np.floor(a + _TIE * abs(a))
    return np.exp(a) if kind == EXP else np.log(a) if kind == LOG else np.sin(a)
