"""A fleet as the engine sees it: rows of genes, their costs, and what they break."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from genepool.engine.arrays import Floats, Genes
from genepool.engine.core.instance import ProblemInstance
from genepool.engine.core.stop import Stop
from genepool.problems.routing.fleet.search.genes import load
from genepool.problems.routing.fleet.search.layout import Plan
from genepool.problems.routing.fleet.search.solver import Solver, working_copy

PACE = 120_000_000
"""Roughly how many moves take a second. It sizes the work, and is never measured."""
MOVES_A_CALL = PACE // 20


def timetabled(plan: Plan) -> Plan:
    """Return a copy that works out each visit's time, even if no cost depends on it."""
    plan = working_copy(plan)
    plan.terms["timed"] = plan.terms["detailed"] = True
    return plan


@dataclass(eq=False)
class Fleet(ProblemInstance):
    template: Plan
    no_road: float

    @property
    def stops(self) -> int:
        return int(self.template.terms["stops"][0])

    @cached_property
    def solver(self) -> Solver:
        return Solver(self.template, self.no_road)

    @cached_property
    def _plan(self) -> Plan:
        return working_copy(self.template)

    def evaluate(self, values: Genes) -> Floats:
        return self._measure(values)[:, 0]

    def constraints(self, values: Genes) -> Floats:
        """The required stops left out, and a far larger number if a route breaks a rule."""
        return np.ascontiguousarray(self._measure(values)[:, 1:])

    def rows_at_once(self) -> int:
        return max(200_000 // self.encoding.dimensions, 1)

    def default_stop(self) -> Stop:
        return Stop(generations=min(max(2 * self.stops, 40), 1200))

    def _measure(self, rows: Genes) -> Floats:
        plan, measured = self._plan, np.empty((len(rows), 3))
        routes, terms = plan.routes, plan.terms[0]
        for index, row in enumerate(rows):
            misfits = load(plan, row, False)
            broken = misfits + routes["violation"].sum()
            cost = (
                terms["cost"] + terms["forgone"] + terms["balance_weight"] * routes["extent"].max()
            )
            measured[index] = cost, terms["missing"], broken and (self.stops + 1) * (1 + broken)
        return measured
