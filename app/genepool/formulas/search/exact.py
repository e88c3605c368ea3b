"""Turns a linear solver's findings into candidates, and judges its proofs."""

import math
from dataclasses import dataclass

import numpy as np

from genepool.engine.arrays import Floats, Genes
from genepool.engine.core.population import Population
from genepool.engine.core.scoring import free_violation
from genepool.engine.core.state import State
from genepool.engine.core.task import Task
from genepool.formulas.domain import Domain
from genepool.formulas.linear.highs import finding
from genepool.formulas.linear.program import Program
from genepool.formulas.rounding import shortened

_SPARE_EVALUATIONS = 100
"""With fewer left, only the solver's last solution is scored."""


@dataclass(slots=True)
class BranchAndCut(State):
    findings: int = 0
    effort: float = 0.0
    optimal_costs: list[float] | None = None
    """The range in which a feasible candidate's cost meets the solver's bound."""
    is_infeasible: bool = False

    def is_due(self, share: float) -> bool:
        """Allow an effort of 1 once that share of the usual budget is 1, and most of it early."""
        return bool(self.effort <= max(share, share ** (1 / 3)))

    def propose(self, program: Program, domain: Domain, task: Task, left: float) -> Genes:
        """Return a candidate, or none yet. `left` is what remains of the budget."""
        found = finding(program, self.findings)
        if found is None:
            return task.genome.empty()
        self.findings, self.effort = self.findings + 1, found.effort
        if found.bound is not None and program.is_well_scaled:
            self.is_infeasible = math.isinf(found.bound)
            if found.solutions:
                self.optimal_costs = program.costs_at_bound(found.bound, found.solutions[0])
        if not found.solutions or (left < _SPARE_EVALUATIONS and math.isfinite(found.effort)):
            return task.genome.empty()
        points = (np.array(found.solutions) * program.units)[:, : len(domain)]
        genes = domain.genes(_with_short_decimals(points, domain))
        return genes[[free_violation(task, genes).argmin()]]

    def proves_best(self, best: Population) -> bool:
        """Our own score decides, since the solver's holds only within its tolerances."""
        if self.optimal_costs is None or not best or best.violation[0] > 0:
            return False
        return bool(self.optimal_costs[0] <= best.cost[0] <= self.optimal_costs[1])


def _with_short_decimals(points: Floats, domain: Domain) -> Floats:
    """Put before each point its rounded form, since 2.4999999999999996 usually means 2.5."""
    is_noise = abs(points) < 1e-12 * np.minimum(domain.high - domain.low, 1.0)
    rounded = np.where(domain.whole, points, shortened(np.where(is_noise, 0.0, points)))
    return np.stack((rounded, points), axis=1).reshape(-1, len(domain))
