"""One run of CMA-ES that can be asked for any number of candidates at any time."""

import math
from dataclasses import dataclass

import numpy as np

from genepool.engine.arrays import Floats, Genes, Rng
from genepool.engine.explorers.brood import Brood
from genepool.engine.explorers.explorer import Explorer, Subspace
from genepool.engine.explorers.gaussian import MAX_AXIS_RATIO, SearchDistribution
from genepool.engine.explorers.progress import ScoreTrend
from genepool.engine.explorers.quadratic import CostArchive, Quadratic
from genepool.engine.gate import free_violation
from genepool.engine.population import Population
from genepool.engine.task import Task

TRUSTED_AGREEMENT = 0.85
LOOKAHEAD = 4
"""How many generations the model may run ahead of the results."""


def usual_size(n: int) -> int:
    return 4 + int(3 * math.log(n))


@dataclass(slots=True)
class CmaRun(Explorer):
    space: Subspace
    distribution: SearchDistribution
    size: int
    trend: ScoreTrend
    archive: CostArchive | None
    """What the surrogate is fitted to, if there is one."""
    brood: Brood
    outstanding: int = 0
    unfitted: int = 0
    """How many results have come since the last fit."""
    agreement: float = 0.0
    doubt: int = 0
    """How many more results must be feasible before the model, which knows only costs, decides."""

    @classmethod
    def start(
        cls, space: Subspace, distribution: SearchDistribution, size: int, surrogate: bool
    ) -> "CmaRun":
        n = len(space)
        trend = ScoreTrend(size, 3 + 5 * n // size, 15 + 30 * n // size)
        archive = CostArchive.empty(n, size) if surrogate else None
        return cls(space, distribution, size, trend, archive, Brood.of(np.empty((0, n))))

    def propose(self, task: Task, rng: Rng, count: int | None, ticket: int) -> Genes:
        count = count or self.size
        quota = max((self.outstanding + count) // LOOKAHEAD, 1)
        model = self._refit(count) if self.archive else None
        parts = []
        while count:
            trusted = model is not None and self._trusts_model()
            if (trusted and self.brood.sent >= quota) or not self.brood.unsent:
                self._renew(task, rng, model, trusted, 2 * quota if trusted else count)
            wanted = min(count, max(quota - self.brood.sent, 1)) if trusted else count
            parts.append(self.brood.send(wanted, ticket))
            count, ticket = count - len(parts[-1]), ticket + len(parts[-1])
            self.outstanding += len(parts[-1])
        return self.space.genes(self.space.nearest(np.concatenate(parts)))

    def learn(self, task: Task, rng: Rng, scored: Population) -> None:
        points = self.space.points(scored.genes)
        self.outstanding -= len(scored)
        self.trend.note(scored.scores)
        self.brood.receive(points, scored.scores, self.space if task.is_black_box else None)
        if self.archive:
            self.archive.add(points, scored.cost)
            self.unfitted += len(scored)
            self.doubt = max(self.doubt - len(scored), 0)
            if scored.violation.any():
                failed, paid = np.isinf(scored.violation), np.isfinite(scored.cost)
                self.doubt = max(
                    self.doubt, 3 * int(failed.any()), 15 * int(scored.violation[paid].any())
                )

    def adopt(self, task: Task, strangers: Population) -> None:
        others = np.delete(strangers.genes != self.space.base, self.space.loci, axis=1)
        inside = strangers.take(np.flatnonzero(~others.any(axis=1))[::-1])
        if self.archive:
            self.archive.add(self.space.points(inside.genes), inside.cost)
        if self.brood.sent and len(inside):
            best = inside.fittest(1)
            self.brood.add_late(self.space.points(best.genes), best.scores)

    def is_done(self, record: Population) -> bool:
        shape = self.distribution
        resolution = 1e-15 * np.abs(shape.mean) + 1e-20 * self.space.span
        collapsed = (shape.deviations <= resolution).all() or shape.axis_ratio > MAX_AXIS_RATIO
        return bool(collapsed) or self.trend.is_over(record)

    def centre(self) -> Genes:
        return self.space.genes(self.space.nearest(self.distribution.mean[None]))

    def _trusts_model(self) -> bool:
        return self.agreement >= TRUSTED_AGREEMENT and not self.doubt

    def _refit(self, count: int) -> Quadratic | None:
        """Fit the model, though ever less often within a generation that it keeps misjudging."""
        assert self.archive
        brood = self.brood
        if brood.unsent >= count and 2 * self.unfitted < brood.sent and not self._trusts_model():
            return None
        model = self.archive.fit(self.distribution)
        recent = min(int(1.2 * brood.sent), 3 * self.size // 4, 100)
        self.agreement = self.archive.agreement(model, recent) if model else 0.0
        if model and brood.unsent and not self._trusts_model():
            brood.prefer(model.predict(self.space.nearest(brood.points)))
        brood.has_optimum &= not self.unfitted
        self.unfitted = 0
        return model

    def _renew(
        self, task: Task, rng: Rng, model: Quadratic | None, trusted: bool, least: int
    ) -> None:
        """Close the generation if enough is known of it, and draw new samples."""
        brood, had_optimum = self.brood, self.brood.has_optimum
        known = brood.count_known()
        if model and trusted and brood.sent and not brood.is_complete():
            self._update(*brood.by_prediction(model.predict(self.space.nearest(brood.points))))
        elif known >= max(0.6 * self.size, 2 * self.outstanding, 2):
            self._update(*brood.by_result())
        elif brood.sent:
            brood.extend(self.distribution.sample(least, rng))
            return
        brood = self.brood = Brood.of(self.distribution.sample(max(self.size, least), rng))
        if model:
            if not had_optimum:
                brood.points[0], brood.foreign[0] = model.optimum(), True
            brood.has_optimum = True
            points = self.space.nearest(brood.points)
            brood.violation[:] = (
                free_violation(task, self.space.genes(points)) if task.formulas else 0
            )
            brood.prefer(model.predict(points))

    def _update(self, points: Floats, ranks: Floats, foreign: Genes) -> None:
        shape, space = self.distribution, self.space
        # A sample outside the box was scored on its surface, and loses rank for the distance.
        margin = space.whole / 2
        outside = np.maximum(space.low - margin - points, points - space.high - margin)
        if outside.max() > 0:
            excess = (outside.clip(min=0) / shape.deviations) ** 2
            ranks = ranks + 1 * len(ranks) * excess.mean(axis=1)
        order = ranks.argsort(kind="stable")
        shape.update(points[order], foreign[order])
        # A whole number must keep a chance to change.
        floor = np.where(space.whole, min(0.2, 2 / len(space)), 1e-17 * np.abs(shape.mean) + 1e-300)
        shape.deviations = np.maximum(np.minimum(shape.deviations, space.span * 0.5), floor)
