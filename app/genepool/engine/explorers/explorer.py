from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from genepool.engine.arrays import Flags, Floats, Genes, Indices, Rng
from genepool.engine.encodings.mixed import Mixed
from genepool.engine.genomes import Numbers
from genepool.engine.kernel import kernel
from genepool.engine.loci import copy_into
from genepool.engine.population import Population
from genepool.engine.state import State
from genepool.engine.task import Task


class Explorer(State, ABC):
    """One stage of a search. Results may reach it late and in any order."""

    __slots__ = ()

    @abstractmethod
    def propose(self, task: Task, rng: Rng, count: int | None, ticket: int) -> Genes:
        """Return `count` rows, or without one a batch of its own size, from this ticket on."""

    @abstractmethod
    def learn(self, task: Task, rng: Rng, scored: Population) -> None:
        """Take the scores of its own proposals."""

    @abstractmethod
    def is_done(self, record: Population) -> bool:
        """Whether it has nothing more to find, given the best member of the whole search."""

    def adopt(self, task: Task, strangers: Population) -> None:
        """Take in members scored elsewhere, if it has a use for them."""

    def population(self) -> Population | None:
        """Return its members, if it keeps any."""
        return None

    def centre(self) -> Genes | None:
        """Return the row in which it has averaged out noise, if there is one."""
        return None


def numbers(task: Task) -> Numbers:
    assert isinstance(task.genome, Numbers)
    return task.genome


def active_loci(task: Task, genes: Genes) -> Flags:
    """Return the loci that can change each row's candidate."""
    varying = np.broadcast_to(numbers(task).low < numbers(task).high, genes.shape)
    if isinstance(task.encoding, Mixed):
        return varying & task.encoding.active_loci(genes)
    return varying


def choice_loci(task: Task) -> Flags:
    """Return the loci of categories, subsets and orders."""
    return task.encoding.choice_loci if isinstance(task.encoding, Mixed) else numbers(task).nominal


@dataclass(slots=True)
class Subspace(State):
    """The loci that an explorer varies. A point has a coordinate for each."""

    base: Genes
    """One row, which gives the other loci their genes."""
    loci: Indices
    low: Floats
    high: Floats
    whole: Flags

    @classmethod
    def of(cls, task: Task, base: Genes, chosen: Flags | None = None) -> "Subspace":
        genome = numbers(task)
        loci = np.flatnonzero(genome.low < genome.high if chosen is None else chosen)
        loci = loci if len(loci) else np.arange(1)
        return cls(base.copy(), loci, genome.low[loci], genome.high[loci], genome.whole[loci])

    def __len__(self) -> int:
        return len(self.loci)

    @property
    def span(self) -> Floats:
        return np.where(self.low < self.high, self.high - self.low + self.whole, 1.0)

    def nearest(self, points: Floats) -> Floats:
        """Return the valid points that these stand for."""
        return self.points(self.genes(points))

    def genes(self, points: Floats) -> Genes:
        """Return the valid rows that these points stand for."""
        return _nearest_rows(points, self.base, self.loci, self.low, self.high, self.whole)

    def points(self, genes: Genes) -> Floats:
        return genes.take(self.loci, 1)


@kernel
def _nearest_rows(
    points: Floats, base: Genes, loci: Indices, low: Floats, high: Floats, whole: Flags
) -> Genes:
    genes, nearest = np.empty((len(points), base.shape[1])), np.empty(len(loci))
    for row in range(len(points)):
        # Writing straight into a whole row lets the loop take vector instructions.
        target = genes[row] if len(loci) == base.shape[1] else nearest
        for axis in range(len(loci)):
            gene = np.rint(points[row, axis]) if whole[axis] else points[row, axis]
            target[axis] = min(max(gene, low[axis]), high[axis])
        if len(loci) < base.shape[1]:
            copy_into(genes[row], base[0])
            for axis in range(len(loci)):
                genes[row, loci[axis]] = nearest[axis]
    return genes
