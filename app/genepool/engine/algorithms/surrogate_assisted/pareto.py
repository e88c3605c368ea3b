"""Lets models choose the first candidates of a search for several objectives."""

from dataclasses import dataclass
from typing import Any, ClassVar

from genepool.engine.algorithms.surrogate_assisted.solver import SurrogateSolver
from genepool.engine.arrays import Floats, Genes, Rng
from genepool.engine.core.algorithm import Search
from genepool.engine.core.population import Population
from genepool.engine.core.state import State
from genepool.engine.core.task import Task
from genepool.engine.encodings.genomes import NUMERIC

MODELLED = 400
"""How many candidates the models choose. The front is then too fine for them to pay their way."""
MOST_LOCI = 100


def can_model(task: Task) -> bool:
    return task.is_black_box and task.genome.kind in NUMERIC and task.genome.length <= MOST_LOCI


@dataclass(slots=True)
class AssistedState(State):
    inner: Any
    solver: SurrogateSolver | None
    """None once the inner search has taken over."""
    asked: int = 0


@dataclass(frozen=True)
class SurrogateAssisted(Search[AssistedState]):
    """The inner search is told every result, and so has a population when its turn comes."""

    streams: ClassVar[bool] = True
    models_constraints: ClassVar[bool] = True

    inner: Search[Any]

    def start(self, task: Task, rng: Rng) -> AssistedState:
        solver = SurrogateSolver.start(task, task.empty_population())
        return AssistedState(self.inner.start(task, rng), solver)

    def ask(self, state: AssistedState, task: Task, rng: Rng, count: int | None) -> Genes:
        if state.asked >= MODELLED + len(task.initial):
            state.solver = None
        if state.solver is None:
            return self.inner.ask(state.inner, task, rng, count)
        count = count or task.concurrency
        if state.asked < len(task.initial):
            genes = task.encoding.sample(count, rng)  # the run puts `initial` in their place
        else:
            genes = state.solver.propose(task, rng, count, state.asked)
        state.asked += len(genes)
        return genes

    def tell(self, state: AssistedState, task: Task, rng: Rng, scored: Population) -> bool:
        if not scored:
            return False
        if state.solver:
            state.solver.learn(task, rng, scored)
        return self.inner.tell(state.inner, task, rng, scored.without_constraints())

    def adopt(self, state: AssistedState, task: Task, rng: Rng, immigrants: Population) -> None:
        if state.solver:
            state.solver.adopt(task, immigrants)
        self.inner.adopt(state.inner, task, rng, immigrants.without_constraints())

    def population(self, state: AssistedState) -> Population:
        return self.inner.population(state.inner)

    def columns(self, task: Task) -> list[str]:
        return self.inner.columns(task)

    def measure(self, state: AssistedState, task: Task) -> Floats | list[float]:
        return self.inner.measure(state.inner, task)
