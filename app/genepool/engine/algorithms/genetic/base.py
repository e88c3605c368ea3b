"""What every genetic algorithm for one objective can add: local search and schemata."""

from typing import Any, ClassVar, Self, cast

import numpy as np
from pydantic import Field

from genepool.engine.algorithms.genetic.breeding import Breeding
from genepool.engine.algorithms.genetic.refinement.incremental import IncrementalSearch
from genepool.engine.algorithms.genetic.refinement.local_search import LocalSearch
from genepool.engine.algorithms.genetic.refinement.trials import TrialSearch
from genepool.engine.algorithms.genetic.schemata import (
    Protected,
    Protection,
    Schema,
    check_schemata,
)
from genepool.engine.arrays import Genes, Rng
from genepool.engine.core.algorithm import Search, SearchState
from genepool.engine.core.instance import LocalSearchInstance
from genepool.engine.core.operators import Mutation
from genepool.engine.core.parts import within
from genepool.engine.core.population import Population
from genepool.engine.core.task import Task


class Genetic(Breeding[SearchState]):
    scores_trials: ClassVar[bool] = True

    local_search: LocalSearch | None = None
    """Improves children before they join the population. `{}` gives the defaults. An asynchronous
    black box then works a batch at a time."""
    schemata: list[Schema] = Field([], max_length=32)
    """Patterns of bits to follow in the history, to protect or to inject."""

    def resolve(self, task: Task) -> Self:
        resolved = super().resolve(task)
        with within("schemata"):
            check_schemata(self.schemata, task.genome)
        with within("local_search"):
            local_search = self.local_search and self.local_search.resolve(task)
        return resolved.replace(local_search=local_search)

    def mutations(self) -> list[Mutation]:
        """Return every mutation that a child undergoes, in order."""
        return list(self.mutation or ())

    def search(self, task: Task) -> Search[Any]:
        protected = [schema for schema in self.schemata if schema.protect]
        protection = Protection(protected) if protected else None
        search: Search[Any] = self._with_operators(protection)
        stages: list[Any] = [each for each in self.mutations() if each.needs_scores]
        if (local := self.local_search) and local.moves and local.probability:
            instance = cast(LocalSearchInstance, task.instance)
            search = IncrementalSearch(search, protection, instance, local.probability, local.moves)
        elif local and local.trials:
            stages.append(local)
        return TrialSearch(search, protection, stages) if stages else search

    def initialize(self, held: Population, count: int, task: Task, rng: Rng) -> Genes:
        """Return more members for the initial population, given those that it holds."""
        genes, known = task.encoding.sample(count, rng), held.take(np.flatnonzero(held.ids < 0))
        self.warm_start(genes, known, len(held) - len(known), task, rng)
        for schema in self.schemata:
            if schema.inject:
                schema.write_into_share(genes, rng)
        return genes

    def columns(self, task: Task) -> list[str]:
        kinds = ("count", "mean")
        return [f"schema_{kind}:{schema.pattern}" for schema in self.schemata for kind in kinds]

    def measure(self, state: SearchState, task: Task) -> list[float]:
        members, sign = self.population(state), float(task.signs[0])
        return [value for schema in self.schemata for value in schema.statistics(members, sign)]

    def _with_operators(self, protection: Protection | None) -> Self:
        if protection is None:
            return self.replace(mutation=self.mutations())
        assert self.crossover is not None
        return self.replace(
            crossover=Protected(self.crossover, protection),
            mutation=[Protected(mutation, protection) for mutation in self.mutations()],
        )
