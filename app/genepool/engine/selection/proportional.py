"""Selection by a wheel on which each member has a share."""

import math
from abc import abstractmethod
from typing import Literal

import numpy as np
from pydantic import Field

from genepool.engine.arrays import Floats, Indices, Rng
from genepool.engine.operators import Selection
from genepool.engine.population import COST, VIOLATION, ranking
from genepool.engine.rng import draw_units, shuffle

_ROUNDING = 1e-12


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

    That needs fitness of at least 0 to maximize, or of at most 0 to minimize. Otherwise a member
    weighs 1 / (1 + d / m), where d is its distance from the best and m the median of the distances
    above 0. Equal members have equal chances. Infeasible members weigh nothing, unless all are;
    then less violation weighs more.
    """

    type: Literal["roulette"] = "roulette"

    def weights(self, scores: Floats) -> Floats:
        return scaled_fitness(scores)


class StochasticUniversal(Wheel):
    """One spin of the roulette wheel with evenly spaced pointers, one for each parent.

    A member's copies are then less than one away from their expected number.
    """

    type: Literal["stochastic_universal"] = "stochastic_universal"

    def weights(self, scores: Floats) -> Floats:
        return scaled_fitness(scores)

    def select(self, scores: Floats, count: int, rng: Rng) -> Indices:
        edges = self.weights(scores).cumsum()
        pointers = (np.arange(count) + draw_units(rng, 1)) * (edges[-1] / count)
        chosen = edges[:-1].searchsorted(pointers, side="right")
        shuffle(rng, chosen)
        return chosen


class AboveMean(Selection):
    """A member above the mean fitness gets floor(fitness / mean) copies, and the others none.

    The places left are filled at random from all members. Fitness is scaled as for `roulette`.
    """

    type: Literal["above_mean"] = "above_mean"

    def copies(self, scores: Floats) -> Indices:
        weights = scaled_fitness(scores)
        ratios = weights * (len(weights) / weights.sum())
        return (ratios * (1 + _ROUNDING)).astype(np.int64) * (ratios > 1 + _ROUNDING)

    def probabilities(self, scores: Floats) -> Floats:
        copies = self.copies(scores)
        return (copies + 1 - copies.mean()) / len(copies)

    def select(self, scores: Floats, count: int, rng: Rng) -> Indices:
        size = scores.shape[1]
        earned = np.arange(size).repeat(self.copies(scores))
        pools = (draw_units(rng, -(-count // size) * size) * size).astype(np.int64)
        pools.reshape(-1, size)[:, : len(earned)] = earned
        shuffle(rng, pools)
        return pools[:count]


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
    worst, best = float(values.min()), float(values.max())
    values = np.ldexp(values, -math.frexp(max(-worst, best))[1])  # or sums could overflow
    weights = np.zeros(len(eligible))
    weights[eligible] = values if worst >= 0 and best > 0 else _closeness(values.max() - values)
    return weights


def _closeness(distances: Floats) -> Floats:
    # Measured from the worst member, one outlier would make all the others look alike.
    apart = np.sort(distances[distances > 0])
    median = apart[(len(apart) - 1) // 2] if len(apart) else 1.0
    return median / (median + distances)
