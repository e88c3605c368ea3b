"""Chooses a variable and its new value: at random, or so as to mend a constraint."""

import numpy as np

from genepool.engine.arrays import Floats, Rng
from genepool.engine.jit.kernel import inner_inline_kernel, inner_kernel
from genepool.engine.jit.rng import draw_index, draw_unit
from genepool.formulas.search.annealing.graph import (
    ABS,
    AT_MOST,
    EQUAL,
    MAXIMUM,
    POWER,
    PRODUCT,
    SUM,
    VARIABLE,
    WORK,
    Graph,
    Values,
    along,
)

_FEW_LEVELS = 8
_NUDGE = 1e-6
"""A wish for the least change in some direction."""


@inner_inline_kernel
def other_value(graph: Graph, current: Floats, variable: int, rng: Rng) -> float:
    """Draw any other of a few values, or else a step whose every order of size is as likely."""
    low, high, value = graph.low[variable], graph.high[variable], current[variable]
    if graph.whole[variable] and high - low < _FEW_LEVELS:
        drawn = low + draw_index(rng, int(high - low))
        return drawn + (drawn >= value)
    share = draw_unit(rng) ** 2
    step = np.floor((high - low) ** share) if graph.whole[variable] else (high - low) * 1e-6**share
    goes_up = value <= low or (value < high and draw_unit(rng) < 0.5)
    return min(value + step, high) if goes_up else max(value - step, low)


@inner_kernel
def mending(graph: Graph, values: Values, node: int, wish: float, rng: Rng) -> tuple[int, float]:
    """Return a variable and a value that may change a node by `wish`, or -1 if none is found.

    It follows inputs down at random, among those that can move the right way. A wish of 0 is for
    any change. The variable jumps straight to the value wished for (Luteberget and Sartor,
    Feasibility Jump, 2023).
    """
    current = values.current
    while graph.kinds[node] != VARIABLE:
        first, count = graph.first_edge[node], graph.first_edge[node + 1] - graph.first_edge[node]
        start, found, passed_on = draw_index(rng, count), -1, 0.0
        for tried in range(count):
            edge = first + (start + tried if start + tried < count else start + tried - count)
            source = graph.sources[edge]
            values.counts[WORK] += 1
            if graph.weights[edge] == 0 or (
                graph.kinds[source] == VARIABLE and values.is_changed[source]
            ):
                continue
            passed_on = _wish_for_input(graph, current, node, edge, wish) / graph.weights[edge]
            can_rise, can_fall = (
                current[source] < graph.high[source],
                current[source] > graph.low[source],
            )
            if (passed_on >= 0 and can_rise) or (passed_on <= 0 and can_fall):
                found = source
                break
        if found < 0:
            return -1, 0.0
        node, wish = found, passed_on
    if wish == 0:
        return node, other_value(graph, current, node, rng)
    if graph.whole[node]:
        wish = np.sign(wish) * np.ceil(abs(wish) * (1 - 1e-9))
    return node, min(max(current[node] + wish, graph.low[node]), graph.high[node])


@inner_inline_kernel
def _wish_for_input(graph: Graph, current: Floats, node: int, edge: int, wish: float) -> float:
    """Return how the number along an edge should change: 0 for anyhow, or NaN if it cannot help."""
    kind, first = graph.kinds[node], graph.first_edge[node]
    if kind == SUM or wish == 0:
        return wish
    own = along(graph, current, edge)
    if kind == MAXIMUM:
        return current[node] + wish - own if wish > 0 or own == current[node] else np.nan
    if kind == ABS:
        return wish if own >= 0 else -wish
    if graph.first_edge[node + 1] - first != 2:
        return 0.0
    other = along(graph, current, 2 * first + 1 - edge)
    if kind == PRODUCT:
        return wish / other if other != 0 else np.nan
    if kind == POWER and other == 2 and edge == first:
        return np.sign(own) * (np.sqrt(max(own * own + wish, 0.0)) - abs(own))
    if kind == EQUAL:
        return other - own if wish > 0 else 0.0
    if kind == AT_MOST:
        return other - own + (0.0 if wish > 0 else _NUDGE if edge == first else -_NUDGE)
    return 0.0
