"""The interface of a method that runs as one stage of a search."""

from abc import ABC, abstractmethod

from genepool.engine.arrays import Genes, Rng
from genepool.engine.core.population import Population
from genepool.engine.core.state import State
from genepool.engine.core.task import Task


class Solver(State, ABC):
    """One stage of a search. Results may reach it late and in any order."""

    __slots__ = ()

    @abstractmethod
    def propose(self, task: Task, rng: Rng, count: int | None, first_id: int) -> Genes:
        """Return `count` rows, or without one a batch of its own size. Ids are consecutive."""

    @abstractmethod
    def learn(self, task: Task, rng: Rng, scored: Population) -> None:
        """Take the scores of its own proposals."""

    @abstractmethod
    def is_done(self, incumbent: Population) -> bool:
        """Whether it has nothing more to find, given the best member of the whole search."""

    def adopt(self, task: Task, immigrants: Population) -> None:
        """Take in members scored elsewhere, if it has a use for them."""

    def population(self) -> Population | None:
        """Return its members, if it keeps any."""
        return None

    def centre(self) -> Genes | None:
        """Return the row in which it has averaged out noise, if there is one."""
        return None
