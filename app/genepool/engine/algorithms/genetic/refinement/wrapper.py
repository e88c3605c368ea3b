"""The base of the searches that refine another search's children."""

from dataclasses import dataclass
from typing import Any

from genepool.engine.algorithms.genetic.schemata import Protection
from genepool.engine.arrays import Floats, Rng
from genepool.engine.core.algorithm import Search, SearchState
from genepool.engine.core.population import Population
from genepool.engine.core.task import Task


@dataclass(frozen=True)
class Wrapper(Search[SearchState]):
    """Stands between a run and another search, whose state it keeps as its own state's `inner`."""

    inner: Search[Any]
    protection: Protection | None

    def adopt(self, state: Any, task: Task, rng: Rng, immigrants: Population) -> None:
        self.inner.adopt(state.inner, task, rng, immigrants)

    def population(self, state: Any) -> Population:
        return self.inner.population(state.inner)

    def columns(self, task: Task) -> list[str]:
        return self.inner.columns(task)

    def measure(self, state: Any, task: Task) -> Floats | list[float]:
        return self.inner.measure(state.inner, task)
