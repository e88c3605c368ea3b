"""CMA-ES from one start, which can be asked for any number of candidates at any time.

With a surrogate it follows lq-CMA-ES (Hansen, 2019).
"""

import math
from dataclasses import dataclass

import numpy as np

from genepool.engine.algorithms.continuous.cma_es.bounds import (
    confine,
    least_deviation,
    penalized_ranks,
)
from genepool.engine.algorithms.continuous.cma_es.distribution import (
    MAX_AXIS_RATIO,
    SearchDistribution,
)
from genepool.engine.algorithms.continuous.cma_es.offspring import Offspring, Ranked
from genepool.engine.algorithms.continuous.progress import ScoreTrend
from genepool.engine.algorithms.continuous.solver import Solver
from genepool.engine.arrays import Floats, Genes, Rng
from genepool.engine.core.population import Population
from genepool.engine.core.scoring import free_violation
from genepool.engine.core.task import Task
from genepool.engine.encodings.subspace import Subspace
from genepool.engine.surrogates.quadratic import CostArchive, Quadratic

TRUSTED_CORRELATION = 0.8
LOOKAHEAD = 2
"""How many generations a trusted model may run ahead of the results."""


def usual_size(n: int) -> int:
    return 4 + int(3 * math.log(n))


@dataclass(slots=True)
class CmaSolver(Solver):
    """While its model ranks recent results well, only a generation's best samples are scored."""

    space: Subspace
    distribution: SearchDistribution
    size: int
    trend: ScoreTrend
    archive: CostArchive | None
    """What the model is fitted to, if there is one."""
    offspring: Offspring
    outstanding: int = 0
    rank_correlation: float = 0.0
    optimum_due: int = 0
    """How many results must come before the model's optimum is tried again. Tries at nearly the
    same point would crowd out the samples that show the model its errors."""
    has_collapsed: bool = False

    @classmethod
    def start(
        cls, space: Subspace, distribution: SearchDistribution, size: int, surrogate: bool
    ) -> "CmaSolver":
        n = len(space)
        distribution.deviations = np.maximum(
            distribution.deviations, 1.5 * least_deviation(n) * space.whole + 1e-300
        )
        trend = ScoreTrend(size, memory=3 + 5 * n // size, patience=15 + 30 * n // size)
        archive = CostArchive.empty(n, size) if surrogate else None
        return cls(space, distribution, size, trend, archive, Offspring.of(np.empty((0, n)), 0))

    def propose(self, task: Task, rng: Rng, count: int | None, first_id: int) -> Genes:
        count, parts = count or self.size, []
        quota = math.ceil((self.outstanding + count) / LOOKAHEAD)
        model = self._refit(task, count)
        trusted = model if self.rank_correlation >= TRUSTED_CORRELATION else None
        while count:
            if not self.offspring.unsent or (trusted and self.offspring.sent >= quota):
                if self._close_generation(task, trusted):
                    size = max(self.size, 2 * quota if trusted else count)
                    self.offspring = Offspring.of(self.distribution.sample(size, rng), first_id)
                    if model:
                        self._screen(task, model)
                else:
                    self.offspring.extend(self.distribution.sample(count, rng))
            wanted = min(count, max(quota - self.offspring.sent, 1)) if trusted else count
            parts.append(self.offspring.send(wanted))
            count, first_id = count - len(parts[-1]), first_id + len(parts[-1])
            self.outstanding += len(parts[-1])
        return self.space.genes(np.concatenate(parts) if len(parts) > 1 else parts[0])

    def learn(self, task: Task, rng: Rng, scored: Population) -> None:
        self.outstanding -= len(scored.genes)
        self.optimum_due -= len(scored.genes)
        self.trend.update(scored.scores)
        # A black box's run replaces repeats by unseen candidates. A projection, like rounding,
        # is only the way from a sample to its candidate.
        self.offspring.receive(scored, self.space, task.is_black_box and not task.project)
        if self.archive:
            self.archive.add(self.space.points(scored.genes), scored)

    def adopt(self, task: Task, immigrants: Population) -> None:
        inside = immigrants.take(np.flatnonzero(self.space.contains(task, immigrants.genes))[::-1])
        if self.archive:
            self.archive.add(self.space.points(inside.genes), inside)
        if self.offspring.sent and len(inside):
            self.offspring.add_late(inside.fittest(1), self.space)

    def is_done(self, incumbent: Population) -> bool:
        return self.has_collapsed or self.trend.is_over(incumbent)

    def centre(self) -> Genes:
        return self.space.genes(self.distribution.mean[None])

    def _refit(self, task: Task, count: int) -> Quadratic | None:
        """Fit the model, though ever less often within a generation that it keeps misjudging."""
        archive, offspring = self.archive, self.offspring
        if archive is None or archive.cooldown:
            return None
        is_early = offspring.unsent >= count and 2 * archive.unfitted < offspring.sent
        if is_early and self.rank_correlation < TRUSTED_CORRELATION:
            return None
        model = archive.fit(self.distribution.snapshot)
        recent = min(int(1.2 * offspring.sent), 3 * self.size // 4, 100)
        self.rank_correlation = archive.rank_correlation(model, recent) if model else 0.0
        if model and offspring.unsent and self.rank_correlation < TRUSTED_CORRELATION:
            offspring.prefer(self._predict(task, model))
        return model

    def _close_generation(self, task: Task, trusted: Quadratic | None) -> bool:
        """Update the distribution if enough is known, and return whether a generation may start."""
        offspring = self.offspring
        if trusted and offspring.sent and not offspring.is_complete():
            self._update(offspring.by_prediction(self._predict(task, trusted)))
        elif offspring.count_known() >= max(0.6 * self.size, 2 * self.outstanding, 2):
            self._update(offspring.by_result())
        elif offspring.sent:
            return False
        return True

    def _screen(self, task: Task, model: Quadratic) -> None:
        """Queue new offspring by predicted cost, with the model's optimum among them if due."""
        offspring = self.offspring
        if self.optimum_due <= 0:
            offspring.points[0] = model.optimum(radius=3 if self.rank_correlation > 0.97 else 1)
            offspring.injected[0], self.optimum_due = True, self.outstanding + 2
        if task.formulas:
            offspring.violation[:] = free_violation(task, self._candidates(task))
        offspring.prefer(self._predict(task, model))

    def _candidates(self, task: Task) -> Genes:
        genes = self.space.genes(self.offspring.points)
        if task.project:
            task.project(genes)
        return genes

    def _predict(self, task: Task, model: Quadratic) -> Floats:
        return model.predict(self.space.points(self._candidates(task)))

    def _update(self, ranked: Ranked) -> None:
        points, order, injected = ranked
        distribution, space = self.distribution, self.space
        ranks = penalized_ranks(
            points, order, space.low, space.high, space.whole, distribution.deviations
        )
        if len(ranks):
            order = order[ranks.argsort(kind="stable")]
        distribution.update(points, order, injected)
        can_move = confine(
            distribution.deviations, distribution.mean, space.low, space.high, space.whole
        )
        self.has_collapsed = not can_move or distribution.axis_ratio > MAX_AXIS_RATIO
