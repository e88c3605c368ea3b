"""The step that one fit of the models suggests."""

from typing import NamedTuple

import numpy as np

from genepool.engine.algorithms.continuous.trust_region.merit import Merit
from genepool.engine.algorithms.continuous.trust_region.region import Region
from genepool.engine.algorithms.continuous.trust_region.restrictions import Restrictions
from genepool.engine.algorithms.continuous.trust_region.subproblem import Solution, Subproblem
from genepool.engine.arrays import Floats, Genes, Rng
from genepool.engine.surrogates.taylor.model import TaylorModel

_PENALTY_FACTOR = 2.0
"""A weight above its Lagrange multiplier makes the penalty exact."""
_MARGIN_DEVIATIONS = 2.0
_MARGIN_SHARE = 0.12
"""The most that margins may cost, as a share of the gain."""
_LEAST_MARGIN = 1e-11
_RETREATS = np.append(1 - np.append(0, np.logspace(-8, -1, 8)), 0.5 ** np.arange(1, 6))[:, None]


class Plan(NamedTuple):
    genes: Genes
    step: Floats
    length: float
    gain: float
    """In merit, as predicted."""


class Planner:
    def __init__(
        self, model: TaylorModel, merit: Merit, region: Region, restrictions: Restrictions
    ) -> None:
        self.model, self.merit = model, merit
        self._region, self._restrictions = region, restrictions

    def plan(self, least_reach: int, rng: Rng) -> Plan:
        """Solve the subproblem, and set the merit's weights from its multipliers."""
        region, merit = self._region, self.merit
        problem = Subproblem(self._functions, region)
        solution = problem.solve_whole(*region.bounds(least_reach))
        least_weights = problem.scales[0] / problem.scales[1:]
        weights = np.maximum(_PENALTY_FACTOR * solution.multipliers, least_weights)
        merit.weights = weights[: len(merit.weights)]
        step = solution.step
        if len(weights):
            margins = self._margins(problem, solution)
            if (self._functions(step)[0][1:] + margins > 0).any():
                step = problem.solve(step, solution.low, solution.high, margins).step
        genes, is_allowed = self._restrictions.repaired(step[None], rng)
        if not is_allowed[0]:
            genes, is_allowed = self._restrictions.repaired(_RETREATS * step, rng)
            genes = genes[is_allowed][:1] if is_allowed.any() else region.genes(0 * step[None])
        step = region.steps(genes)[0]
        return Plan(genes, step, float(region.lengths(step)), self.gain(step))

    def gain(self, step: Floats) -> float:
        unchanged = np.zeros(len(self.merit.origin))
        return self.merit.of_changes(unchanged) - self.merit.of_changes(self.model.predict(step)[0])

    def _margins(self, problem: Subproblem, solution: Solution) -> Floats:
        """Keep inside the constraints by the models' likely error, so that results are feasible.

        The margins vanish as the steps converge, which leaves the answer on what binds.
        """
        merit, step = self.merit, solution.step
        margins, modelled = np.zeros(len(solution.multipliers)), slice(len(merit.weights))
        margins[modelled] = _MARGIN_DEVIATIONS * self.model.deviations(step)[merit.outputs[1:]]
        cost, allowed = solution.multipliers @ margins, _MARGIN_SHARE * max(self.gain(step), 0)
        if cost > allowed:
            margins *= allowed / cost
        margins += _LEAST_MARGIN * problem.scales[1:] / self._region.radius
        margins[modelled] = np.minimum(margins[modelled], merit.widest_margins())
        return margins

    def _functions(self, step: Floats) -> tuple[Floats, Floats]:
        merit = self.merit
        changes, slopes = self.model.predict(step)
        values, slopes = merit.terms(changes), slopes[merit.outputs] * merit.signs[:, None]
        if not self._restrictions.count:
            return values, slopes
        more_values, more_slopes = self._restrictions(step)
        return np.append(values, more_values), np.concatenate((slopes, more_slopes))
