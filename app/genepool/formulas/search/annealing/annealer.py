"""Simulated annealing with a weight for each constraint, which grows while it is broken (Wah and
Wang, constrained simulated annealing, 1999).

A move changes one variable. While that is refused and has broken a constraint, further changes try
to mend it: an ejection chain (Glover, 1996). So swaps and cycles need no moves of their own.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from genepool.engine.arrays import Floats, Rng
from genepool.engine.core.state import State
from genepool.engine.jit.kernel import inner_inline_kernel, lean_kernel
from genepool.engine.jit.rng import draw_index, draw_unit, draw_units
from genepool.formulas.search.annealing.graph import (
    CHANGED,
    EQUALITY,
    STRICT,
    WORK,
    Graph,
    Values,
    assign,
    end_move,
)
from genepool.formulas.search.annealing.moves import mending, other_value

WORK_AT_ONCE = 2_000_000
"""The edges followed in one call, which takes some 30 ms."""

_COLDEST = 0.02
_LONGEST_CHAIN = 6
_GROWTH, _DECAY = 1.1, 0.95
_CHARGE = 0.1
"""What any breach costs beyond its size, so that a near miss is not nearly free."""
_TIE = 1e-9


class Scales(NamedTuple):
    units: Floats
    """How much a random move usually changes each root."""
    weights: Floats


@dataclass(slots=True)
class Cooling(State):
    """One cooling. Temperatures and weights count in the usual change of the cost."""

    point: Floats
    units: Floats
    weights: Floats
    hottest: float
    coldest: float
    length: int
    """All the work that it is to take."""
    work: int
    best: Floats
    record: Floats
    """The breaches and the cost of `best`."""

    @classmethod
    def start(cls, graph: Graph, point: Floats, length: int, heat: float, rng: Rng) -> "Cooling":
        totals, counts = np.zeros((2, len(graph.senses)))
        moves = min(200 + 4 * len(graph.movable), 5000)
        _sample_changes(graph, Values.at(graph, point), moves, totals, counts, rng)
        units = np.exp(totals / np.maximum(counts, 1))
        coldest = _COLDEST * 0.03 ** draw_units(rng, 1)[0]
        record, weights = np.full(2, np.inf), np.ones(len(units))
        return cls(point, units, weights, heat, coldest, length, 0, point.copy(), record)

    @property
    def is_done(self) -> bool:
        return self.work >= self.length

    def advance(self, graph: Graph, rng: Rng) -> bool:
        """Do a bounded amount of work, and return whether `best` has changed."""
        values, before = Values.at(graph, self.point), self.record.copy()
        work = min(WORK_AT_ONCE, self.length - self.work)
        cooling = np.log(self.coldest / self.hottest) / self.length
        schedule = self.hottest * np.exp(cooling * self.work), cooling, work
        _anneal(
            graph, values, Scales(self.units, self.weights), schedule, self.best, self.record, rng
        )
        self.point, self.work = values.current[: len(self.point)].copy(), self.work + work
        return bool((self.record != before).any())


@lean_kernel
def _sample_changes(
    graph: Graph, values: Values, moves: int, totals: Floats, counts: Floats, rng: Rng
) -> None:
    """Add up the logarithms of the changes that random moves make to each root."""
    first_root = len(graph.kinds) - len(graph.senses)
    for move in range(moves):
        variable = graph.movable[draw_index(rng, len(graph.movable))]
        assign(graph, values, variable, other_value(graph, values.current, variable, rng))
        for at in range(values.counts[CHANGED]):
            node = values.changed[at]
            change = abs(values.current[node] - values.previous[node])
            if node >= first_root and 1e-12 * abs(values.current[node]) < change < np.inf:
                totals[node - first_root] += np.log(change)
                counts[node - first_root] += 1
        # Some roots move only far from the start, but the start says more about the cost.
        end_move(values, 2 * move > moves)
        if values.counts[WORK] > WORK_AT_ONCE:
            break


@lean_kernel
def _anneal(
    graph: Graph,
    values: Values,
    scales: Scales,
    schedule: tuple[float, float, int],
    best: Floats,
    record: Floats,
    rng: Rng,
) -> None:
    first_temperature, cooling, work = schedule
    current, first_root = values.current, len(graph.kinds) - len(graph.senses)
    while values.counts[WORK] < work:
        temperature = first_temperature * np.exp(cooling * values.counts[WORK])
        breaches = _reweigh(graph, current, scales, temperature)
        values.counts[WORK] += len(graph.senses)
        for _ in range(max(len(graph.movable) // 4, len(graph.senses) // 4, 20)):
            allowed = -temperature * np.log(draw_unit(rng))
            breaches += _try_chain(graph, values, scales, allowed, rng)
            breaches = breaches if breaches > _CHARGE / 2 else 0.0
            cost = current[first_root]
            if breaches < record[0] - _TIE or (
                breaches <= record[0] + _TIE and cost < record[1] - _TIE * scales.units[0]
            ):
                record[0], record[1] = breaches, cost
                for variable in range(len(best)):
                    best[variable] = current[variable]
                values.counts[WORK] += len(best) // 16
            if values.counts[WORK] >= work:
                break


@inner_inline_kernel
def _try_chain(graph: Graph, values: Values, scales: Scales, allowed: float, rng: Rng) -> float:
    """Make a move unless it loses more than is allowed, and return the change in the breaches."""
    current, first_root = values.current, len(graph.kinds) - len(graph.senses)
    variable = graph.movable[draw_index(rng, len(graph.movable))]
    value = other_value(graph, current, variable, rng)
    for link in range(_LONGEST_CHAIN):
        assign(graph, values, variable, value)
        loss, added, broken, rivals = 0.0, 0.0, -1, 0
        for at in range(values.counts[CHANGED]):
            node = values.changed[at]
            if node >= first_root:
                root = node - first_root
                change = _penalty(graph, scales, root, current[node])
                change -= _penalty(graph, scales, root, values.previous[node])
                loss += change * scales.weights[root]
                added += change if root else 0.0
                if root and change > 0:
                    rivals += 1
                    broken = node if rivals == 1 or draw_index(rng, rivals) == 0 else broken
        values.counts[WORK] += 4 + values.counts[CHANGED] // 2
        if loss <= allowed:
            end_move(values, True)
            return added
        if broken >= 0:
            variable, value = mending(graph, values, broken, -current[broken], rng)
        elif link == 0 and draw_unit(rng) < 0.5:  # the cost may hide a constraint of its own
            wish = values.previous[first_root] - current[first_root]
            variable, value = mending(graph, values, first_root, wish, rng)
        else:
            break
        if variable < 0:
            break
    end_move(values, False)
    return 0.0


@inner_inline_kernel
def _penalty(graph: Graph, scales: Scales, root: int, value: float) -> float:
    """Return the cost, or a constraint's breach, in its own unit."""
    size, sense = value / scales.units[root], graph.senses[root]
    if not abs(size) < np.inf:
        return 1e6 if root else 1e100
    if root == 0:
        return size
    size = abs(size) if sense == EQUALITY else size
    return size + _CHARGE if size > (-_TIE if sense == STRICT else _TIE) else 0.0


@inner_inline_kernel
def _reweigh(graph: Graph, current: Floats, scales: Scales, temperature: float) -> float:
    """Raise the weights of broken constraints, or if none is, lower all. Return the breaches."""
    first_root, weights, breaches = len(graph.kinds) - len(graph.senses), scales.weights, 0.0
    for root in range(1, len(weights)):
        breach = _penalty(graph, scales, root, current[first_root + root])
        breaches += breach
        weights[root] = min(weights[root] * _GROWTH, 1e12) if breach else weights[root]
    if not breaches:
        for root in range(1, len(weights)):
            weights[root] = max(weights[root] * _DECAY, temperature)
    return breaches
