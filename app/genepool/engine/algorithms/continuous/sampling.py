"""The first stages of a search: a random sample, and a test of additive separability."""

from dataclasses import dataclass

import numpy as np

from genepool.engine.algorithms.continuous.solver import Solver
from genepool.engine.arrays import Genes, Rng
from genepool.engine.core.population import Population
from genepool.engine.core.task import Task
from genepool.engine.encodings.subspace import numbers
from genepool.engine.jit.rng import numpy_generator


@dataclass(slots=True)
class RandomSampling(Solver):
    """Random rows, in whose place the run puts the job's `initial` candidates."""

    size: int
    members: Population

    def propose(self, task: Task, rng: Rng, count: int | None, first_id: int) -> Genes:
        return task.encoding.sample(count or self.size, rng)

    def learn(self, task: Task, rng: Rng, scored: Population) -> None:
        self.members = self.members.join(scored)

    def is_done(self, incumbent: Population) -> bool:
        return len(self.members) >= self.size

    def population(self) -> Population:
        return self.members


@dataclass(slots=True)
class InteractionTest(Solver):
    """Scores two random rows and the two children of a uniform crossover between them.

    If the cost is a sum over the variables, the children's costs add up to their parents'.
    """

    members: Population
    parent: Genes | None = None
    """Takes the place of one random row."""
    first_id: int = -1
    unsent: Genes | None = None

    def propose(self, task: Task, rng: Rng, count: int | None, first_id: int) -> Genes:
        if self.unsent is None:
            genome, parents = numbers(task), task.encoding.sample(2, rng)
            if self.parent is not None:
                parents[:1] = self.parent
            differing = numpy_generator(rng).permutation(np.flatnonzero(parents[0] != parents[1]))
            swapped = np.isin(np.arange(genome.length), differing[::2])
            self.unsent = np.concatenate((parents, np.where(swapped, parents[::-1], parents)))
            self.first_id = first_id
        count = count or 4
        genes, self.unsent = self.unsent[:count], self.unsent[count:]
        return np.concatenate((genes, task.encoding.sample(count - len(genes), rng)))

    def learn(self, task: Task, rng: Rng, scored: Population) -> None:
        self.members = self.members.join(scored)

    def is_done(self, incumbent: Population) -> bool:
        # With many slots, a slow result is not worth more than a few rounds of waiting.
        return (
            len(self._parents_and_children()) == 4
            or len(self.members) > 20 * self.members.genes.shape[1]
        )

    def population(self) -> Population:
        return self.members

    def is_additive(self) -> bool:
        four = self._parents_and_children()
        if len(four) < 4 or four.violation.any() or four.constraints:
            return False
        imbalance = abs(four.cost @ [1, 1, -1, -1])
        return bool(imbalance < 1e-6 * np.ptp(four.cost))

    def _parents_and_children(self) -> Population:
        ids = self.members.ids - self.first_id
        return self.members.take(ids.argsort()[: np.count_nonzero(ids < 4)])
