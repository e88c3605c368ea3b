"""An exact penalty function, by which the trust-region method compares results."""

from dataclasses import dataclass

import numpy as np

from genepool.engine.arrays import Floats, Indices
from genepool.engine.core.population import Population
from genepool.engine.core.state import State
from genepool.engine.surrogates.taylor.model import TaylorModel
from genepool.engine.surrogates.taylor.prediction import warp_each


def outputs_of(members: Population) -> Floats:
    """Return a row for each: the cost, the inequalities and the equalities.

    A value that a reply left out holds, and is taken to be 0.
    """
    reported = members.reported()
    constraints = np.hstack((reported.inequalities, reported.equalities))
    return np.column_stack((members.cost, np.where(np.isnan(constraints), 0.0, constraints)))


@dataclass(slots=True)
class Merit(State):
    """The objective plus the weighted excess of each constraint, all warped as in one model.

    Its terms are the objective, the inequalities, and both sides of each equality's tolerance.
    """

    origin: Floats
    units: Floats
    bends: Floats
    outputs: Indices
    """The output behind each term."""
    signs: Floats
    limits: Floats
    weights: Floats

    @classmethod
    def unweighted(
        cls, model: TaylorModel, origin: Floats, equalities: int, tolerance: float
    ) -> "Merit":
        count, bends = len(origin), model.posterior.bends
        outputs = np.append(np.arange(count), np.arange(count - equalities, count))
        signs = np.append(np.ones(count), -np.ones(equalities))
        allowed = np.where(outputs >= count - equalities, signs * tolerance, 0.0)
        allowed[0] = origin[0]
        limits = warp_each((allowed - origin[outputs]) / model.units[outputs], bends[outputs])
        return cls(origin, model.units, bends, outputs, signs, limits, np.zeros(len(outputs) - 1))

    def terms(self, changes: Floats) -> Floats:
        """Return them from a model's predictions."""
        return (changes[self.outputs] - self.limits) * self.signs

    def of_changes(self, changes: Floats) -> float:
        terms = self.terms(changes)
        return float(terms[0] + self.weights @ np.maximum(terms[1:], 0))

    def of_outputs(self, outputs: Floats) -> float:
        return self.of_changes(warp_each((outputs - self.origin) / self.units, self.bends))

    def gain(self, before: Floats, after: Floats) -> float:
        return self.of_outputs(before) - self.of_outputs(after)

    def widest_margins(self) -> Floats:
        """Return how far below 0 each constraint can be held: not far, for an equality."""
        equalities = len(self.outputs) - len(self.origin)
        widest = np.full(len(self.weights), np.inf)
        if equalities:
            upper, lower = self.limits[-2 * equalities :].reshape(2, -1)
            widest[-2 * equalities :] = np.tile(0.45 * (upper - lower), 2)
        return widest
