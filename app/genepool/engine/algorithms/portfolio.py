from typing import Literal

import numpy as np

from genepool.engine.algorithms.cma_es import CmaRestarts
from genepool.engine.algorithms.staged import SearchStage, StagedState
from genepool.engine.arrays import Genes, Rng
from genepool.engine.explorers.explorer import Subspace, active_loci, numbers
from genepool.engine.explorers.genetic import GeneticRun
from genepool.engine.explorers.lines import LineSearch
from genepool.engine.explorers.shade import ShadeRun, shade_size
from genepool.engine.explorers.survey import InteractionTest
from genepool.engine.task import Task

_SHARES = {"wide": 6.0, "narrow": 2.0, "differential": 2.0, "genetic": 0.5}
_SHARES_WITH_CATEGORIES = {"genetic": 4.0, "differential": 2.0, "wide": 2.0}
_FIRST_COSTS = {"wide": 0, "narrow": 150, "differential": 600, "genetic": 100}
"""Per variable, the evaluations below which a method is not worth starting."""


class Portfolio(CmaRestarts):
    """CMA-ES, differential evolution, a genetic algorithm and line searches, taking turns.

    It tests whether the variables interact, and if not, searches along each. Then the methods
    share the budget, with more for the one that holds the record. Categories go first to a genetic
    algorithm whose children a model screens, and CMA-ES refines the numbers of its best.
    """

    type: Literal["portfolio"] = "portfolio"

    def next_stage(self, state: StagedState, task: Task, rng: Rng) -> SearchStage:
        ended, has_categories = state.stage, _has_categories(task)
        if (
            ended.method == "initial"
            and not (task.noisy or has_categories)
            and task.genome.length > 1
        ):
            return SearchStage("test", InteractionTest(task.nobody()))
        if self._lines_will_do(state, task):
            return SearchStage("lines", LineSearch.start(task, state.record))
        if (
            ended.method == state.leader in ("lines", "differential", "genetic")
            and ended.best
            and ended.best.cost[0] == state.record.cost[0]
        ):
            space = _around(task, state.record.genes)
            if not space.whole.all():
                return self._polish(state, task, space)
        return self._begin(self._most_owed(state, task), state, task, rng)

    def _lines_will_do(self, state: StagedState, task: Task) -> bool:
        test = state.stage.explorer
        return (
            isinstance(test, InteractionTest)
            and test.is_additive()
            and (task.stop.evaluations or 2**62) >= 10 * task.genome.length
        )

    def _most_owed(self, state: StagedState, task: Task) -> str:
        shares = _SHARES_WITH_CATEGORIES if _has_categories(task) else _SHARES
        if task.noisy:
            shares = (
                {name: shares[name] for name in ("genetic", "wide")}
                if _has_categories(task)
                else {"wide": 1}
            )

        def served(method: str) -> float:
            start = (
                0
                if method == next(iter(shares))
                else (_FIRST_COSTS[method] or 20) * task.genome.length
            )
            return (
                (state.count_spent(method) + start)
                / shares[method]
                / (1 + (method == state.leader))
            )

        return min(shares, key=served)

    def _begin(self, method: str, state: StagedState, task: Task, rng: Rng) -> SearchStage:
        n, spent = task.genome.length, sum(state.spent)
        if method == "genetic":
            modelled = bool(self.surrogate) and spent < 1000
            known = (
                state.finds
                if _has_categories(task) and not state.count_stages(method) % 2
                else task.nobody()
            )
            limit = 60 + 10 * n if modelled else max(spent // 4, 200 * n)
            return SearchStage(
                method, GeneticRun.start(task, state.finds if modelled else known, modelled), limit
            )
        if method == "differential":
            horizon = max(spent // 2, 200 * n)
            return SearchStage(
                method, ShadeRun.start(task, shade_size(task, horizon), horizon, task.nobody())
            )
        space = _around(
            task, state.record.genes if len(state.finds) else task.encoding.sample(1, rng)
        )
        return (
            self.wide_run(state, task, rng, space)
            if method == "wide"
            else self.narrow_run(task, rng, space)
        )

    def _polish(self, state: StagedState, task: Task, space: Subspace) -> SearchStage:
        """Run CMA-ES from the record, on the scale at which the last stage left off."""
        best, others = space.points(state.record.genes)[0], space.points(state.finds.genes[:10])
        spread = float(np.median(np.sqrt((((others - best) / space.span) ** 2).mean(axis=1))))
        sigma = 1e-6 if state.stage.method == "lines" else min(max(spread, 1e-6), self.sigma / 2)
        run = self.run(task, space, best, sigma, self.size)
        run.adopt(task, state.stage.explorer.population() or state.record)
        return SearchStage("polish", run)


def _has_categories(task: Task) -> bool:
    return bool(numbers(task).nominal.any())


def _around(task: Task, base: Genes) -> Subspace:
    """Return the ordered loci that count in this row."""
    chosen = active_loci(task, base)[0] & ~numbers(task).nominal
    return Subspace.of(task, base, chosen if chosen.any() else None)
