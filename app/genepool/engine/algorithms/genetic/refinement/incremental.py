"""Refinement by a problem's own local search, before a child is scored. It spends no budget."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from genepool.engine.algorithms.genetic.refinement.wrapper import Wrapper
from genepool.engine.arrays import Genes, Indices, Rng
from genepool.engine.core.instance import LocalSearchInstance
from genepool.engine.core.population import Population
from genepool.engine.core.state import State
from genepool.engine.core.task import Task
from genepool.engine.jit.rng import draw_units

MOVES_PER_CALL = 250_000
_MOVES_TO_START = 500  # what calling the local search is counted as


@dataclass(slots=True)
class Unimproved(State):
    genes: Genes
    waiting: Indices
    """The rows that are still to be improved. The first is under way."""
    moves: int = 0


@dataclass(slots=True)
class IncrementalState(State):
    inner: Any
    unimproved: Unimproved | None = None


@dataclass(frozen=True)
class IncrementalSearch(Wrapper[IncrementalState]):
    instance: LocalSearchInstance
    probability: float
    moves: int

    def start(self, task: Task, rng: Rng) -> IncrementalState:
        return IncrementalState(self.inner.start(task, rng))

    def ask(self, state: IncrementalState, task: Task, rng: Rng, count: int | None) -> Genes:
        if state.unimproved is None:
            genes = self.inner.ask(state.inner, task, rng, None)
            task.repair(genes, rng)
            chosen = np.flatnonzero(draw_units(rng, len(genes)) < self.probability)
            state.unimproved = Unimproved(genes, chosen)
        unimproved, allowance = state.unimproved, MOVES_PER_CALL
        while len(unimproved.waiting) and allowance > 0:
            allowance -= self._improve_first(unimproved, rng) + _MOVES_TO_START
        if len(unimproved.waiting):
            return task.genome.empty()
        state.unimproved = None
        return unimproved.genes

    def tell(self, state: IncrementalState, task: Task, rng: Rng, scored: Population) -> bool:
        return state.unimproved is None and self.inner.tell(state.inner, task, rng, scored)

    def _improve_first(self, unimproved: Unimproved, rng: Rng) -> int:
        row = unimproved.genes[unimproved.waiting[0]]
        before, moves = row.copy(), min(self.moves - unimproved.moves, MOVES_PER_CALL)
        tried, is_optimal = self.instance.improve(row, moves, rng)
        if self.protection:
            self.protection.restore(before[None], row[None], rng)
        unimproved.moves += max(tried, 1)
        if is_optimal or unimproved.moves >= self.moves:
            unimproved.waiting, unimproved.moves = unimproved.waiting[1:], 0
        return tried
