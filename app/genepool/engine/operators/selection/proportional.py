"""Fitness-proportionate selection: the roulette wheel (Holland, 1975) and stochastic universal
sampling (Baker, 1987).
"""

import math
from functools import partial
from typing import ClassVar, Literal

import numpy as np

from genepool.engine.arrays import Floats, Indices, Rng, Scores
from genepool.engine.core.operators import Select, Selection
from genepool.engine.core.population import COST, VIOLATION, exact_scale
from genepool.engine.core.top_k import LARGEST, cost_range, nth_highest
from genepool.engine.jit.closure import glue
from genepool.engine.jit.kernel import kernel
from genepool.engine.jit.rng import draw_indices, draw_unit, shuffle

_ROUNDING = 1e-12


class Wheel(Selection):
    evenly_spaced: ClassVar[bool] = False
    """Whether one spin moves a pointer for every parent."""

    def bind(self) -> Select:
        return partial(_select_by_wheel, self.evenly_spaced)

    def probabilities(self, scores: Scores) -> Floats:
        weights = scaled_fitness(scores)
        return weights / float(weights.sum())


class Roulette(Wheel):
    """A member's chance is its share of the total fitness.

    That needs fitness of at least 0 to maximize, or of at most 0 to minimize. Otherwise a member
    weighs 1 / (1 + d / m), where d is its distance from the best and m the median of the distances
    above 0. Equal members have equal chances. Infeasible members weigh nothing, unless all are;
    then less violation weighs more.
    """

    type: Literal["roulette"] = "roulette"


class StochasticUniversal(Wheel):
    """One spin of the roulette wheel with evenly spaced pointers, one for each parent.

    A member's copies are then less than one away from their expected number.
    """

    type: Literal["stochastic_universal"] = "stochastic_universal"
    evenly_spaced: ClassVar[bool] = True


class AboveMean(Selection):
    """A member above the mean fitness gets floor(fitness / mean) copies, and the others none.

    The places left are filled at random from all members. Fitness is scaled as for `roulette`.
    """

    type: Literal["above_mean"] = "above_mean"

    def bind(self) -> Select:
        return _select_above_mean

    def copies(self, scores: Scores) -> Indices:
        return _copies(scaled_fitness(scores))

    def probabilities(self, scores: Scores) -> Floats:
        copies = self.copies(scores)
        return (copies + 1 - copies.mean()) / len(copies)


@glue
def _select_by_wheel(evenly_spaced: bool, scores: Scores, count: int, rng: Rng) -> Indices:
    return _spin(scaled_fitness(scores), evenly_spaced, count, rng)


@glue
def _select_above_mean(scores: Scores, count: int, rng: Rng) -> Indices:
    return _fill_pools(_copies(scaled_fitness(scores)), count, rng)


@kernel
def _copies(weights: Floats) -> Indices:
    copies, scale = np.empty(len(weights), np.int64), len(weights) / weights.sum()
    for member in range(len(weights)):
        ratio = weights[member] * scale
        copies[member] = int(ratio * (1 + _ROUNDING)) * (ratio > 1 + _ROUNDING)
    return copies


@kernel
def _fill_pools(copies: Indices, count: int, rng: Rng) -> Indices:
    """Draw from as many mating pools as it takes, each as large as the population."""
    size = len(copies)
    pools = draw_indices(rng, size, -(-count // size) * size)
    for start in range(0, len(pools), size):
        place = start
        for member in range(size):
            for _ in range(copies[member]):
                pools[place], place = member, place + 1
    shuffle(rng, pools)
    return pools[:count]


@kernel
def _spin(weights: Floats, evenly_spaced: bool, count: int, rng: Rng) -> Indices:
    chosen = np.empty(count, np.int64)
    size, total, last = len(weights), 0.0, 0
    edges = np.empty(size)
    for member in range(size):
        total += weights[member]
        edges[member], last = total, member if weights[member] > 0.0 else last
    edges[last] = math.inf  # whatever the rounding, no pointer passes the last share
    # The wheel is cut into equal sectors, and a pointer's search starts at its sector's start.
    first_in, member, sector_size = np.empty(size, np.int64), 0, total / size
    for sector in range(size):
        while edges[member] <= sector * sector_size:
            member += 1
        first_in[sector] = member
    offset = draw_unit(rng) if evenly_spaced else 0.0
    for place in range(len(chosen)):
        turn = (place + offset) / len(chosen) if evenly_spaced else draw_unit(rng)
        member = first_in[min(int(turn * size), size - 1)]
        member += edges[member] <= turn * total  # the usual step, without a branch
        while edges[member] <= turn * total:
            member += 1
        chosen[place] = member
    if evenly_spaced:
        shuffle(rng, chosen)
    return chosen


@kernel
def scaled_fitness(scores: Scores) -> Floats:
    """Return the weights that `Roulette` describes. At least one is positive."""
    violations, weights = scores[VIOLATION], np.ones(scores.shape[1])
    costs, tolerated = scores[COST], 0.0
    best, worst = cost_range(costs, violations, tolerated)
    if best > worst:
        costs, tolerated = violations, LARGEST
        best, worst = cost_range(costs, violations, tolerated)
    if best > worst:
        return weights
    is_fitness, apart = worst <= 0.0 and best < 0.0, 0
    scale = exact_scale(best, worst)  # or sums could overflow
    for member in range(len(weights)):
        cost = costs[member] * scale
        weight = 0.0 - cost if is_fitness else cost - best * scale
        weights[member] = weight if violations[member] <= tolerated else 0.0
        apart += weights[member] > 0.0
    if not is_fitness:
        # Measured from the worst member, one outlier would make all the others look alike.
        median = nth_highest(weights, apart // 2 + 1, np.empty(len(weights))) if apart else 1.0
        for member in range(len(weights)):
            closeness = median / (median + weights[member])
            weights[member] = closeness if violations[member] <= tolerated else 0.0
    return weights
