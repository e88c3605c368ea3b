"""Iterated greedy search, after Ruiz and Stützle: take jobs out, and put each where it is best.

A move is one place tried for one job.
"""

import math
from typing import Any

import numpy as np

from genepool.engine.algorithms.permutation.roads import ROUNDING
from genepool.engine.arrays import Genes, Rng
from genepool.engine.jit.kernel import chooses_code_for, inline_kernel, kernel
from genepool.engine.jit.loci import copy_into
from genepool.engine.jit.rng import draw_index, draw_unit
from genepool.problems.scheduling.makespan import Shop, place_in_shop
from genepool.problems.scheduling.tardiness import Machine, place_on_machine

Plant = Shop | Machine

_FEWEST_OUT, _MOST_OUT = 2, 6


def best_place(plant: Plant, order: Genes, count: int, job: int) -> tuple[int, float]:
    raise NotImplementedError("It exists only in kernels, where the plant's type picks the code")


@chooses_code_for(best_place)
def _choose(plant: Any, order: Any, count: Any, job: Any) -> Any:
    place: Any = place_in_shop if plant.instance_class is Shop else place_on_machine
    return lambda plant, order, count, job: place(plant, order, count, job)


@kernel
def put_back(plant: Plant, order: Genes, placed: int) -> float:
    """Insert the jobs after the first `placed` one by one, and return the cost."""
    cost = 0.0
    for count in range(placed, len(order)):
        place, cost = best_place(plant, order, count, order[count])
        _shift(order, count, place)
    return cost


@kernel
def descend(plant: Plant, order: Genes, moves: int, rng: Rng) -> tuple[int, bool, float]:
    """Move each job in turn to its best place, until none gains or `moves` are spent.

    Return the moves tried, whether no job gains, and the cost.
    """
    size, jobs = len(order), order.copy()
    tried, calm, cost, turn = 0, 0, np.inf, draw_index(rng, size)
    while calm < size and (tried < moves or not tried):
        turn = turn + 1 if turn + 1 < size else 0
        index = 0
        while order[index] != jobs[turn]:
            index += 1
        _shift(order, index, size - 1)
        place, found = best_place(plant, order, size - 1, jobs[turn])
        _shift(order, size - 1, place)
        calm = 1 if found < cost * (1.0 - ROUNDING) else calm + 1
        tried, cost = tried + size, found
    return tried, calm >= size, cost


@kernel
def iterate(
    plant: Plant, order: Genes, best: Genes, costs: Genes, temperature: float, moves: int, rng: Rng
) -> None:
    """Walk on from an order and keep the best that is met. `costs` are those of the two."""
    size, trial = len(order), order.copy()
    cost, least = costs[0], costs[1]
    while moves > 0:
        copy_into(trial, order)
        out = min(_FEWEST_OUT + draw_index(rng, _MOST_OUT - _FEWEST_OUT + 1), size)
        # Jobs that are tied by set-ups or precedences move only if they come out together.
        together = draw_unit(rng) < 0.5
        out = min(out + together * out, size)
        start = draw_index(rng, size - out + 1)
        for taken in range(out):
            _shift(trial, start if together else draw_index(rng, size - taken), size - 1)
        put_back(plant, trial, size - out)
        tried, _, found = descend(plant, trial, moves, rng)
        moves -= tried + out * size
        if found <= cost - temperature * math.log(1.0 - draw_unit(rng)):
            copy_into(order, trial)
            cost = found
        if found <= least:
            copy_into(best, trial)
            least = found


@inline_kernel
def _shift(order: Genes, source: int, target: int) -> None:
    job = order[source]
    for index in range(np.uint64(source), np.uint64(target)):
        order[index] = order[index + np.uint64(1)]
    for index in range(source, target, -1):
        order[index] = order[index - 1]
    order[target] = job
