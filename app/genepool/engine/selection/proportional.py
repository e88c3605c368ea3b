"""Selection by a wheel on which each member has a share."""

from abc import abstractmethod
from typing import Literal

import numpy as np
from pydantic import Field

from genepool.engine.arrays import Floats, Indices, Rng
from genepool.engine.operators import Selection
from genepool.engine.population import COST, VIOLATION, ranking
from genepool.engine.rng import draw_units


class Wheel(Selection):
    @abstractmethod
    def weights(self, scores: Floats) -> Floats:
        """Return each member's share in any unit. At least one is positive."""

    def probabilities(self, scores: Floats) -> Floats:
        weights = self.weights(scores)
        return weights / float(weights.sum())

    def select(self, scores: Floats, count: int, rng: Rng) -> Indices:
        edges = self.weights(scores).cumsum()
        return edges.searchsorted(draw_units(rng, count) * edges[-1], side="right")


class Roulette(Wheel):
    """A member's chance is its share of the total fitness.

    That needs positive fitness to maximize. Otherwise a member weighs its distance from the
    worst one, plus the spread over the population's size, so that the worst keeps a chance.
    Infeasible members weigh nothing, unless all are; then less violation weighs more.
    """

    type: Literal["roulette"] = "roulette"

    def weights(self, scores: Floats) -> Floats:
        return scaled_fitness(scores)


class Rank(Wheel):
    """A member's chance falls linearly with its rank. Equal members share their ranks."""

    type: Literal["rank"] = "rank"
    pressure: float = Field(2.0, ge=1, le=2)
    """The expected copies of the best member."""

    def weights(self, scores: Floats) -> Floats:
        order = ranking(scores)
        ranked = scores[VIOLATION : COST + 1, order]
        tie = np.concatenate(([0], (ranked[:, 1:] != ranked[:, :-1]).any(axis=0).cumsum()))
        by_rank = np.linspace(self.pressure, 2 - self.pressure, len(order))
        weights = np.empty(len(order))
        weights[order] = (np.bincount(tie, by_rank) / np.bincount(tie))[tie]
        return weights


def scaled_fitness(scores: Floats) -> Floats:
    """Return the weights that `Roulette` describes."""
    eligible, fitness = scores[VIOLATION] == 0, -scores[COST]
    if not eligible.any():
        eligible, fitness = np.isfinite(scores[VIOLATION]), -scores[VIOLATION]
    if not eligible.any():
        return np.ones(len(eligible))
    values = fitness[eligible]
    values /= np.abs(values).max() or 1.0  # sums of huge values would overflow
    worst, best = values.min(), values.max()
    if worst < 0 or best == 0:
        values += ((best - worst) / len(values) or 1.0) - worst
    weights = np.zeros(len(eligible))
    weights[eligible] = values
    return weights
