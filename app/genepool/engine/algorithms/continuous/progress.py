"""Restart criteria for a solver, which use its scores alone and do not depend on their scale."""

import math
from dataclasses import dataclass, field

import numpy as np

from genepool.engine.arrays import Scores
from genepool.engine.core.population import COST, VIOLATION, Population, ranking
from genepool.engine.core.state import State

RESOLUTION = 1e-13
"""Costs that differ by less than this share of their size count as equal."""


@dataclass(slots=True)
class ScoreTrend(State):
    """Follows the best and the lower quartile of each window of results."""

    window: int
    memory: int
    """How many windows are remembered."""
    patience: int
    """How many windows may pass in which neither improves."""
    buffer: Scores | None = None
    best: list[float] = field(default_factory=lambda: [math.inf, math.inf])
    best_quartile: list[float] = field(default_factory=lambda: [math.inf, math.inf])
    quartiles: list[float] = field(default_factory=list)
    stagnation: int = 0

    def update(self, scores: Scores) -> None:
        if self.buffer is not None:
            scores = np.concatenate((self.buffer, scores), axis=1)
        if scores.shape[1] < self.window:
            self.buffer = scores.copy()
            return
        self.buffer, order = None, ranking(scores, stable=False)
        first, lower = order.item(0), order.item(max(len(order) // 4, 1))
        best = [scores.item(VIOLATION, first), scores.item(COST, first)]
        quartile = [scores.item(VIOLATION, lower), scores.item(COST, lower)]
        improved = _improves(best, self.best) or _improves(quartile, self.best_quartile)
        self.stagnation = 0 if improved else self.stagnation + 1
        self.best, self.best_quartile = min(best, self.best), min(quartile, self.best_quartile)
        cost = math.inf if quartile[0] else quartile[1]
        self.quartiles = [*self.quartiles[1 - self.memory :], cost]

    def is_over(self, incumbent: Population) -> bool:
        """Whether it has stalled, has converged, or is converging far short of the incumbent."""
        if self.stagnation >= self.patience:
            return True
        if len(self.quartiles) < 3 or self.best[0]:
            return False
        cost = self.best[1]
        if max(self.quartiles[-3:]) - cost <= RESOLUTION * abs(cost):
            return True
        return 100 * (max(self.quartiles) - cost) < cost - incumbent.scores.item(COST, 0)


@dataclass(slots=True)
class Stagnation(State):
    """Counts the results since a population's best was clearly better than all before."""

    patience: int
    results: int = 0
    typical_cost: float = math.nan
    """The median of the first members, against which gains are measured."""

    def note(self, before: Population, after: Population, results: int) -> None:
        """Compare the members, the best first, before and after these results joined them."""
        if not math.isfinite(self.typical_cost) or len(after) <= 20:
            self.typical_cost = float(after.cost[len(after) // 2])
        violation, cost = (before.violation[0], before.cost[0]) if before else (np.inf, np.inf)
        least_gain = 0.003 * abs(self.typical_cost - float(cost))
        gained = after.violation[0] < 0.99 * violation or after.cost[0] < float(cost) - least_gain
        self.results = 0 if gained else self.results + results

    def is_over(self) -> bool:
        return self.results >= self.patience


def _improves(score: list[float], over: list[float]) -> bool:
    level = 0 if score[0] or over[0] else 1
    return score[level] + RESOLUTION * abs(score[level]) < over[level]
