"""A steady-state genetic algorithm on numbers and categories."""

from dataclasses import dataclass

import numpy as np

from genepool.engine.algorithms.continuous.progress import Stagnation
from genepool.engine.algorithms.continuous.solver import Solver
from genepool.engine.arrays import Genes, Rng
from genepool.engine.core.population import Population
from genepool.engine.core.task import Task
from genepool.engine.encodings.subspace import numbers
from genepool.engine.jit.rng import draw_units
from genepool.engine.operators.crossover.arithmetic import Sbx
from genepool.engine.operators.mutation.numeric import Gaussian

_SIZE = 100
_CROSSOVER = Sbx(eta=3, probability=0.5)
_SIGMAS = (0.3, 0.08, 0.015)


@dataclass(slots=True)
class GeneticSolver(Solver):
    members: Population
    """The best first."""
    stagnation: Stagnation

    @classmethod
    def start(cls, task: Task, known: Population) -> "GeneticSolver":
        return cls(known.fittest(_SIZE), Stagnation(_SIZE * (10 + task.genome.length)))

    def propose(self, task: Task, rng: Rng, count: int | None, first_id: int) -> Genes:
        count, genome = count or _SIZE, numbers(task)
        if len(self.members) < _SIZE // 2:
            return task.encoding.sample(count, rng)
        ranks = draw_units(rng, count + count % 2) ** 2 * len(self.members)
        children = self.members.genes[ranks.astype(np.int64)]
        _CROSSOVER.apply(children, genome, rng)
        for sigma in _SIGMAS:
            Gaussian(sigma=sigma, rate=min(0.4 / genome.length, 0.375)).apply(children, genome, rng)
        return children[:count]

    def learn(self, task: Task, rng: Rng, scored: Population) -> None:
        before = self.members
        self.adopt(task, scored)
        self.stagnation.note(before, self.members, len(scored))

    def adopt(self, task: Task, immigrants: Population) -> None:
        # Newcomers win ties, to cross plateaus.
        self.members = immigrants.join(self.members).fittest(_SIZE)

    def is_done(self, incumbent: Population) -> bool:
        return self.stagnation.is_over()

    def population(self) -> Population:
        return self.members
