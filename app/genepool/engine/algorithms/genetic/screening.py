"""A genetic algorithm with surrogate-assisted preselection, for expensive subsets and bit strings.

A Gaussian process ranks the offspring by lower confidence bound, as in Emmerich, Giannakoglou and
Naujoks (2006).
"""

from dataclasses import dataclass, field
from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import Field

from genepool.engine.algorithms.genetic.overlapping import Overlapping, OverlappingState
from genepool.engine.algorithms.surrogate_assisted.training_set import best_first, most_informative
from genepool.engine.arrays import Genes, Rng
from genepool.engine.core.algorithm import MAX_POPULATION
from genepool.engine.core.duplicates import first_occurrences, novel_rows
from genepool.engine.core.population import Population
from genepool.engine.core.scoring import free_violation
from genepool.engine.core.task import Task
from genepool.engine.encodings.subset_genomes import SUBSETS, as_masks
from genepool.engine.surrogates.mask_model import MaskModel

_IMMIGRANTS = 10
"""Random candidates in each pool, so that an exhausted neighbourhood is not a dead end."""
_LEAST_KNOWN = 8
"""So many known results take the place of the random start."""


@dataclass(slots=True)
class ScreeningState(OverlappingState):
    training_set: Population = field(kw_only=True)
    """The latest different candidates scored, newest first."""


class Screening(Overlapping):
    """Breeds far more children than it can afford to score, and scores the most promising.

    A Gaussian process on the recent scores judges them. That takes milliseconds a step, so it is
    for a black box. The best different candidates are the population, and a generation is as many
    children as there are members.
    """

    type: Literal["screening"] = "screening"
    fits: ClassVar[frozenset[str] | None] = SUBSETS
    children: int | None = Field(None, ge=1, le=MAX_POPULATION)
    """How many are scored in one step. By default, what the fitness can score at once."""
    pool: int = Field(200, ge=1, le=5000)
    """How many more than that are bred."""
    memory: int = Field(250, ge=2, le=1000)
    """How many of the latest scores the model learns from."""

    def resolve(self, task: Task) -> Self:
        size = max(10, task.concurrency, len(task.initial))
        sized = self.with_defaults(population_size=size, children=task.concurrency)
        return super(Screening, sized).resolve(task)

    def batch_size(self) -> int:
        assert self.children is not None
        return self.children

    def generation_size(self) -> int:
        return self.size

    def start(self, task: Task, rng: Rng) -> OverlappingState:
        return ScreeningState(task.empty_population(), training_set=task.empty_population())

    def ask(self, state: OverlappingState, task: Task, rng: Rng, count: int | None) -> Genes:
        assert isinstance(state, ScreeningState)
        is_warm = state.drawn - state.asked >= min(self.size, _LEAST_KNOWN)
        if state.births < 0 and not (is_warm and state.asked >= len(task.initial)):
            return super().ask(state, task, rng, count)
        count = count or self.batch_size()
        bred = self.breed(state.members, count + self.pool, task, rng)
        pool = np.concatenate((bred, task.encoding.sample(_IMMIGRANTS, rng)))
        task.repair(pool, rng)
        known = _distinct(
            state.members.fittest(self.memory // 2).join(state.training_set), self.memory
        )
        new = pool[novel_rows(known.genes, pool)]
        violation = free_violation(task, new)
        if np.count_nonzero(violation == 0) <= count:
            return np.concatenate((new[violation.argsort(kind="stable")], pool))[:count]
        new = new[violation == 0]
        model = MaskModel(as_masks(known.genes, task.genome), known.scores)
        return new[model.predict(as_masks(new, task.genome)).argsort(kind="stable")[:count]]

    def tell(self, state: OverlappingState, task: Task, rng: Rng, scored: Population) -> bool:
        self._learn(state, scored)
        return super().tell(state, task, rng, scored)

    def adopt(self, state: OverlappingState, task: Task, rng: Rng, immigrants: Population) -> None:
        self._learn(state, most_informative(best_first(immigrants), self.memory))
        super().adopt(state, task, rng, immigrants)

    def admit(self, members: Population, children: Population, task: Task, rng: Rng) -> None:
        survivors = _distinct(children.join(members)).fittest(self.size)
        members.put(slice(len(survivors)), survivors)

    def _learn(self, state: OverlappingState, scored: Population) -> None:
        assert isinstance(state, ScreeningState)
        state.training_set = _distinct(scored.join(state.training_set), self.memory)


def _distinct(members: Population, most: int | None = None) -> Population:
    return members.take(first_occurrences(members.genes)[:most])
