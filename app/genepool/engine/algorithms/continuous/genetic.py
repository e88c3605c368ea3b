"""A steady-state genetic algorithm, with surrogate-assisted preselection for expensive evaluations.

A Gaussian process picks the offspring worth scoring, as in Emmerich, Giannakoglou and Naujoks
(2006).
"""

import math
from dataclasses import dataclass

import numpy as np

from genepool.engine.algorithms.continuous.solver import Solver
from genepool.engine.arrays import Floats, Genes, Rng
from genepool.engine.core.population import COST, ID, VIOLATION, Population, ranking
from genepool.engine.core.scoring import free_violation
from genepool.engine.core.task import Task
from genepool.engine.encodings.subspace import numbers
from genepool.engine.jit.rng import draw_units
from genepool.engine.operators.crossover.arithmetic import Sbx
from genepool.engine.operators.mutation.numeric import Gaussian
from genepool.engine.surrogates.gaussian_process import GaussianProcess, Hyperparameters

_SIZE = 100
_POOL = 150
_MAX_SCREENED = 100
_MAX_PENDING = 12
_CROSSOVER = Sbx(eta=3, probability=0.5)
_SIGMAS = (0.3, 0.08, 0.015)


@dataclass(slots=True)
class GeneticSolver(Solver):
    members: Population
    """The best first."""
    hyperparameters: Hyperparameters | None
    """The model's settings, if there is a model."""
    pending: Genes
    """The latest rows under way, which the model keeps away from."""
    pending_ids: Floats
    patience: int
    stagnation: int = 0
    """How many results have come since one was clearly better than all before."""
    typical_cost: float = math.nan
    """The median of its first members, against which gains are measured."""
    predicted_best: Genes | None = None
    """The member that the model holds to be the best."""

    @classmethod
    def start(cls, task: Task, known: Population, modelled: bool) -> "GeneticSolver":
        length = task.genome.length
        hyperparameters = Hyperparameters.isotropic(length, task.noisy) if modelled else None
        patience = 20 + length if hyperparameters else _SIZE * (10 + length)
        return cls(
            known.fittest(_SIZE), hyperparameters, task.genome.empty(), np.empty(0), patience
        )

    def propose(self, task: Task, rng: Rng, count: int | None, first_id: int) -> Genes:
        count = count or _SIZE
        initial_size = min(task.genome.length + 10, 20) if self.hyperparameters else _SIZE // 2
        if len(self.members) < initial_size:
            return task.encoding.sample(count, rng)
        if not self.hyperparameters:
            return self._breed(task, rng, count)
        screened = self._screen(task, rng, min(count, _MAX_SCREENED))
        ids = np.arange(first_id, first_id + len(screened), dtype=np.float64)
        self.pending = np.concatenate((self.pending, screened))[-_MAX_PENDING:]
        self.pending_ids = np.append(self.pending_ids, ids)[-_MAX_PENDING:]
        if count == len(screened):
            return screened
        return np.concatenate((screened, self._breed(task, rng, count - len(screened))))

    def learn(self, task: Task, rng: Rng, scored: Population) -> None:
        waiting = (self.pending_ids[:, None] != scored.scores[ID]).all(axis=1)
        self.pending, self.pending_ids = self.pending[waiting], self.pending_ids[waiting]
        before = self.members.scores[:, 0] if self.members else np.full(COST + 1, np.inf)
        self.adopt(task, scored)
        if not math.isfinite(self.typical_cost) or len(self.members) <= 20:
            self.typical_cost = float(self.members.cost[len(self.members) // 2])
        best = self.members.scores[:, 0]
        least_gain = 0.003 * abs(self.typical_cost - before[COST])
        gained = (
            best[VIOLATION] < 0.99 * before[VIOLATION] or best[COST] < before[COST] - least_gain
        )
        self.stagnation = 0 if gained else self.stagnation + len(scored)

    def adopt(self, task: Task, immigrants: Population) -> None:
        joined = immigrants.join(self.members)  # newcomers win ties, to cross plateaus
        order = ranking(joined.scores)
        if self.hyperparameters and len(order) > _SIZE:
            # The model must remember recent bad results, or it would propose them again.
            best, rest = np.split(order, [_SIZE // 2])
            newest = (-joined.ids[rest]).argsort(kind="stable")[: _SIZE // 2]
            order = np.append(best, rest[np.sort(newest)])
        self.members = joined.take(order[:_SIZE])

    def is_done(self, incumbent: Population) -> bool:
        return self.stagnation >= self.patience

    def population(self) -> Population:
        return self.members

    def centre(self) -> Genes | None:
        return self.predicted_best

    def _breed(self, task: Task, rng: Rng, count: int) -> Genes:
        genome = numbers(task)
        # A model discards the bad children, so it can afford more mutation.
        pressure, mutations = (3, 1.0) if self.hyperparameters else (2, 0.4)
        ranks = draw_units(rng, count + count % 2) ** pressure * len(self.members)
        children = self.members.genes[ranks.astype(np.int64)]
        _CROSSOVER.apply(children, genome, rng)
        rate = min(mutations / genome.length, 0.375)
        for sigma in _SIGMAS:
            Gaussian(sigma=sigma, rate=rate).apply(children, genome, rng)
        return children[:count]

    def _screen(self, task: Task, rng: Rng, count: int) -> Genes:
        assert self.hyperparameters
        pool = self._breed(task, rng, _POOL + 2 * count)
        pool[::10] = task.encoding.sample(len(pool[::10]), rng)
        task.repair(pool, rng)
        if task.formulas:
            violation = free_violation(task, pool)
            pool = pool[violation <= np.sort(violation)[count - 1]]
        model = GaussianProcess(task, self.members, self.hyperparameters)
        self.hyperparameters.ascend(model.likelihood_gradient())
        by_estimate = np.lexsort((model.smoothed(), self.members.violation))
        self.predicted_best = self.members.genes[by_estimate[:1]]
        pool = np.concatenate((self.pending, pool))
        return pool[model.choose(pool, len(self.pending), count)]
