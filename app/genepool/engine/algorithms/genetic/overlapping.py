"""The base of the genetic algorithms whose generations overlap: children join their parents."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from genepool.engine.algorithms.genetic.base import Genetic
from genepool.engine.arrays import Genes, Rng
from genepool.engine.core.population import Population
from genepool.engine.core.state import State
from genepool.engine.core.task import Task


@dataclass(slots=True)
class OverlappingState(State):
    members: Population
    drawn: int = 0
    """How many initial members have been asked for or adopted."""
    asked: int = 0
    """How many of those were asked for."""
    births: int = -1
    """The children scored since the last history row, or -1 until generation 0 is complete."""


class Overlapping(Genetic[OverlappingState]):
    streams: ClassVar[bool] = True

    @abstractmethod
    def batch_size(self) -> int:
        """Return how many children one step breeds."""

    @abstractmethod
    def admit(self, members: Population, children: Population, task: Task, rng: Rng) -> None:
        """Let at most a batch of children replace members, in place."""

    def generation_size(self) -> int:
        return self.batch_size()

    def start(self, task: Task, rng: Rng) -> OverlappingState:
        return OverlappingState(task.empty_population())

    def ask(self, state: OverlappingState, task: Task, rng: Rng, count: int | None) -> Genes:
        size = self.size
        missing = max(size - state.drawn, len(task.initial) - state.asked)
        # A slot that frees early does not wait for the slowest initial members.
        if missing <= 0 and 2 * len(state.members.genes) >= size:
            return self.breed(state.members, count or self.batch_size(), task, rng)
        genes = self.initialize(state.members, count or missing, task, rng)
        state.drawn += len(genes)
        state.asked += len(genes)
        return genes

    def tell(self, state: OverlappingState, task: Task, rng: Rng, scored: Population) -> bool:
        if state.births < 0:
            state.members = scored.join(state.members)
            if len(state.members) > self.size:
                state.members = state.members.fittest(self.size)
            if len(state.members) == self.size and state.asked >= len(task.initial):
                state.births = 0
            return state.births == 0
        born = len(scored.genes)
        if 0 < born <= self.batch_size():
            self.admit(state.members, scored, task, rng)
        else:
            for first in range(0, born, batch := self.batch_size()):
                children = scored.take(np.arange(first, min(first + batch, born)))
                self.admit(state.members, children, task, rng)
        births = state.births + born
        return self.count_births(state, born) < births

    def count_births(self, state: OverlappingState, born: int) -> int:
        state.births = (state.births + born) % self.generation_size()
        return state.births

    def adopt(self, state: OverlappingState, task: Task, rng: Rng, immigrants: Population) -> None:
        state.members = immigrants.join(state.members).fittest(self.size)
        state.drawn += len(immigrants)

    def population(self, state: OverlappingState) -> Population:
        return state.members
