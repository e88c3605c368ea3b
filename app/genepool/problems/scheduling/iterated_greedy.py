"""Iterated greedy (Ruiz and Stützle, 2007): remove some jobs, and insert each where it is best.

A move is one place tried for one job.
"""

import math
from typing import Any

import numpy as np

from genepool.engine.arrays import Genes, Rng
from genepool.engine.core.instance import ROUNDING
from genepool.engine.jit.kernel import chooses_code_for, inline_kernel, kernel
from genepool.engine.jit.loci import copy_into
from genepool.engine.jit.rng import draw_index, draw_unit
from genepool.problems.scheduling.makespan import FlowShopTables, place_in_shop
from genepool.problems.scheduling.tardiness import SingleMachine, place_on_machine

Shop = FlowShopTables | SingleMachine

_FEWEST_REMOVED, _MOST_REMOVED = 2, 6


def best_place(shop: Shop, order: Genes, count: int, job: int) -> tuple[int, float]:
    raise NotImplementedError("It exists only in kernels, where the shop's type picks the code")


@chooses_code_for(best_place)
def _choose(shop: Any, order: Any, count: Any, job: Any) -> Any:
    place: Any = place_in_shop if shop.instance_class is FlowShopTables else place_on_machine
    return lambda shop, order, count, job: place(shop, order, count, job)


@kernel
def insert_greedily(shop: Shop, order: Genes, placed: int) -> float:
    """Insert the jobs after the first `placed` one by one, and return the cost."""
    cost = 0.0
    for count in range(placed, len(order)):
        place, cost = best_place(shop, order, count, order[count])
        _shift(order, count, place)
    return cost


@kernel
def descend(shop: Shop, order: Genes, moves: int, rng: Rng) -> tuple[int, bool, float]:
    """Move each job in turn to its best place, until none gains or `moves` are spent.

    Return the moves tried, whether no job gains, and the cost.
    """
    size, jobs = len(order), order.copy()
    tried, unimproved, cost, turn = 0, 0, np.inf, draw_index(rng, size)
    while unimproved < size and (tried < moves or not tried):
        turn = turn + 1 if turn + 1 < size else 0
        index = 0
        while order[index] != jobs[turn]:
            index += 1
        _shift(order, index, size - 1)
        place, found = best_place(shop, order, size - 1, jobs[turn])
        _shift(order, size - 1, place)
        unimproved = 1 if found < cost * (1.0 - ROUNDING) else unimproved + 1
        tried, cost = tried + size, found
    return tried, unimproved >= size, cost


@kernel
def iterate(
    shop: Shop, order: Genes, best: Genes, costs: Genes, temperature: float, moves: int, rng: Rng
) -> None:
    """Search on from an order and keep the best that is met. `costs` are those of the two."""
    size, trial = len(order), order.copy()
    cost, least = costs[0], costs[1]
    while moves > 0:
        copy_into(trial, order)
        removed = min(_FEWEST_REMOVED + draw_index(rng, _MOST_REMOVED - _FEWEST_REMOVED + 1), size)
        # Jobs that are tied by set-ups or precedences move only if they come out together.
        together = draw_unit(rng) < 0.5
        removed = min(removed + together * removed, size)
        start = draw_index(rng, size - removed + 1)
        for taken in range(removed):
            _shift(trial, start if together else draw_index(rng, size - taken), size - 1)
        insert_greedily(shop, trial, size - removed)
        tried, _, found = descend(shop, trial, moves, rng)
        moves -= tried + removed * size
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
