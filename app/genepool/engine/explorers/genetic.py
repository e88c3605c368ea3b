"""A steady-state genetic algorithm. Where evaluations are dear, a model picks its children."""

from dataclasses import dataclass

import numpy as np

from genepool.engine.arrays import Genes, Indices, Rng
from genepool.engine.crossover.arithmetic import Sbx
from genepool.engine.explorers.explorer import Explorer
from genepool.engine.explorers.kriging import Kriging, Relevance
from genepool.engine.explorers.progress import ScoreTrend
from genepool.engine.gate import free_violation
from genepool.engine.mutation.numeric import Gaussian
from genepool.engine.population import Population, ranking
from genepool.engine.rng import draw_units
from genepool.engine.task import Task

MAX_MODELLED_LOCI = 100
_SIZE = 100
_POOL = 150
_REMEMBERED_PENDING = 12
_CROSSOVER = Sbx(eta=3, probability=0.5)
_STEPS = (0.3, 0.08, 0.015)


@dataclass(slots=True)
class GeneticRun(Explorer):
    members: Population
    """The best first."""
    relevance: Relevance | None
    """The model's settings, if there is a model."""
    pending: Genes
    pending_tickets: Indices
    trend: ScoreTrend
    favourite: Genes | None = None

    @classmethod
    def start(cls, task: Task, known: Population, modelled: bool) -> "GeneticRun":
        length = task.genome.length
        relevance = Relevance.even(length) if modelled and length <= MAX_MODELLED_LOCI else None
        trend = ScoreTrend(10, 10, 4 + length) if relevance else ScoreTrend(_SIZE, 10, 10 + length)
        return cls(
            known.fittest(_SIZE), relevance, task.genome.empty(), np.empty(0, np.int64), trend
        )

    def propose(self, task: Task, rng: Rng, count: int | None, ticket: int) -> Genes:
        count = count or _SIZE
        if len(self.members) < (min(task.genome.length + 5, 20) if self.relevance else _SIZE // 2):
            return task.encoding.sample(count, rng)
        if not self.relevance:
            return self._breed(task, rng, count, 2)
        pool = self._breed(task, rng, _POOL + 2 * count, 4)
        pool[::10] = task.encoding.sample(len(pool[::10]), rng)
        task.encoding.repair(pool, rng)
        if task.formulas:
            violation = free_violation(task, pool)
            pool = pool[violation <= np.sort(violation)[count - 1]]
        genes = self._screen(task, pool, count)
        self.pending = np.concatenate((self.pending, genes))[-_REMEMBERED_PENDING:]
        self.pending_tickets = np.append(self.pending_tickets, ticket + np.arange(count))[
            -_REMEMBERED_PENDING:
        ]
        return genes

    def learn(self, task: Task, rng: Rng, scored: Population) -> None:
        waiting = (self.pending_tickets[:, None] != scored.tickets).all(axis=1)
        self.pending, self.pending_tickets = self.pending[waiting], self.pending_tickets[waiting]
        self.trend.note(scored.scores)
        self.adopt(task, scored)

    def adopt(self, task: Task, strangers: Population) -> None:
        joined = strangers.join(self.members)  # newcomers win ties, to cross plateaus
        order = ranking(joined.scores)
        if self.relevance and len(order) > _SIZE:
            # The model must remember recent disappointments, or it would repeat them.
            rest = order[_SIZE // 2 :]
            order = np.append(
                order[: _SIZE // 2],
                rest[np.sort((-joined.tickets[rest]).argsort(kind="stable")[: _SIZE // 2])],
            )
        self.members = joined.take(order[:_SIZE])

    def is_done(self, record: Population) -> bool:
        return self.trend.fruitless >= self.trend.patience

    def population(self) -> Population:
        return self.members

    def centre(self) -> Genes | None:
        return self.favourite

    def _breed(self, task: Task, rng: Rng, count: int, pressure: float) -> Genes:
        parents = (draw_units(rng, count + count % 2) ** pressure * len(self.members)).astype(
            np.int64
        )
        children = self.members.genes[parents]
        _CROSSOVER.apply(children, task.genome, rng)
        rate = min(1.5 / task.genome.length, 0.75) if self.relevance else 0.4 / task.genome.length
        for sigma in _STEPS:
            Gaussian(sigma=sigma).mutate_genes(
                children, task.genome, rate / 2 if self.relevance else rate, rng
            )
        return children[:count]

    def _screen(self, task: Task, pool: Genes, count: int) -> Genes:
        assert self.relevance
        model = Kriging(task, self.members, self.relevance)
        self.relevance.climb(model.slopes())
        self.favourite = self.members.genes[[model.smoothed().argmin()]]
        pool = np.concatenate((self.pending, pool))
        return pool[model.choose(pool, len(self.pending), count)]
