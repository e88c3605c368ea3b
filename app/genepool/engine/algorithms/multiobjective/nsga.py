"""NSGA-II (Deb, Pratap, Agarwal and Meyarivan, 2002) and NSGA-III (Deb and Jain, 2014).

With `hypervolume` pruning, NSGA-II selects as SMS-EMOA does (Beume, Naujoks and Emmerich, 2007).
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, Literal, Self

import numpy as np

from genepool.engine.algorithms.multiobjective.base import ParetoAlgorithm
from genepool.engine.algorithms.multiobjective.crowding import least_crowded
from genepool.engine.algorithms.multiobjective.fronts import sort_into_fronts, sweep_into_fronts
from genepool.engine.algorithms.multiobjective.hypervolume import (
    MOST_THINNED,
    greatest_contributors,
)
from genepool.engine.algorithms.multiobjective.niching import fill_niches
from genepool.engine.algorithms.multiobjective.survival import Survivors
from genepool.engine.arrays import Indices, Rng, Scores
from genepool.engine.core.task import Task
from genepool.engine.jit.closure import glue
from genepool.engine.jit.rng import draw_units
from genepool.engine.operators.crossover.arithmetic import Sbx
from genepool.engine.operators.mutation.numeric import Polynomial, Reset

_FEW_VARIABLES, _FEWEST_VARIABLES = 6, 3


class Nsga2(ParetoAlgorithm):
    """NSGA-II, for several objectives: the best fronts survive, and the last is thinned to fit."""

    type: Literal["nsga2"] = "nsga2"
    pruning: Literal["crowding", "hypervolume"] = "crowding"
    """Which member leaves the last front, one at a time: the one with the least `crowding`
    distance, or the one that adds the least `hypervolume`. From three objectives on that volume is
    an estimate, and a front of more than 1,000 members is thinned by crowding. With
    `hypervolume`, the default operators for real numbers mix short and long steps."""

    def resolve(self, task: Task) -> Self:
        is_tuned = self.pruning == "hypervolume" and task.genome.kind == "real"
        filled = self.with_defaults(**_real_operators(task.genome.length)) if is_tuned else self
        return super(Nsga2, filled).resolve(task)

    def default_batch(self, task: Task) -> int:
        if self.pruning == "crowding" or task.asynchronous:
            return super().default_batch(task)
        # Good children become parents sooner, in batches that still fill every slot.
        rounds = math.ceil(self.size / (5 * task.concurrency))
        return min(rounds * task.concurrency, self.size)

    def bind_survivors(self, objectives: int) -> Survivors:
        by_volume = self.pruning == "hypervolume"
        if objectives == 2:
            return partial(_sort_and_prune, sweep_into_fronts, partial(least_crowded, by_volume))
        sort = _fronts_cut_by_volume if by_volume else sort_into_fronts
        return partial(_sort_and_prune, sort, partial(least_crowded, False))


class Nsga3(ParetoAlgorithm):
    """NSGA-III, for many objectives: the best fronts survive, and the last is spread over evenly
    spaced reference directions, of which there are at most as many as members."""

    type: Literal["nsga3"] = "nsga3"

    def bind_survivors(self, objectives: int) -> Survivors:
        return _spread_over_directions


@glue
def _sort_and_prune(
    sort: Callable[[Scores, int], tuple[Indices, Indices]],
    prune: Callable[[Scores, Indices, Indices, int], Indices],
    scores: Scores,
    size: int,
    rng: Rng,
) -> Indices:
    order, ends = sort(scores, size)
    return prune(scores, order, ends, size)


def _fronts_cut_by_volume(scores: Scores, size: int) -> tuple[Indices, Indices]:
    order, ends = sort_into_fronts(scores, size)
    start, end = _last_front(ends)
    if size < end <= start + MOST_THINNED:
        order[start:size] = greatest_contributors(scores, order[start:end], size - start)
        ends[-1] = size
    return order, ends


def _spread_over_directions(scores: Scores, size: int, rng: Rng) -> Indices:
    order, ends = sort_into_fronts(scores, size)
    start, end = _last_front(ends)
    if end > size:
        order[start:size] = fill_niches(scores, order[:end], start, size, rng)
    # Within a front no member is preferred as a parent.
    fronts = ends.searchsorted(np.arange(size), "right")
    return order[(fronts + draw_units(rng, size)).argsort()]


def _real_operators(length: int) -> dict[str, Any]:
    """Long steps win back a part of the front that the early generations lost."""
    rate = 1 / max(2, length)
    if length > _FEW_VARIABLES:
        return {"mutation": [Polynomial(rate=0.8 * rate), Polynomial(eta=2, rate=0.2 * rate)]}
    # Crossing half of so few genes would often give a copy, or a move along one axis only.
    steps = [Polynomial(eta=eta, rate=0.3 * rate) for eta in (20, 200)]
    if length <= _FEWEST_VARIABLES:
        long_steps = Polynomial(eta=0, rate=0.3 * rate)
        return {"crossover": Sbx(probability=1, rate=1), "mutation": [long_steps, *steps]}
    # An uncrossed child can take one gene far and keep the others on their constraints.
    crossover = Sbx(probability=0.7, rate=1, eta=10)
    return {"crossover": crossover, "mutation": [Reset(rate=0.3 * rate), *steps]}


def _last_front(ends: Indices) -> tuple[int, int]:
    return int(ends[-2]) if len(ends) > 1 else 0, int(ends[-1])
