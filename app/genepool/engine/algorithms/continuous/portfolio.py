"""An algorithm portfolio (Gomes and Selman, 2001): several solvers share one budget."""

from typing import Literal

import numpy as np

from genepool.engine.algorithms.continuous.cma_es.algorithm import CmaRestarts
from genepool.engine.algorithms.continuous.differential_evolution.shade import (
    ShadeSolver,
    shade_size,
)
from genepool.engine.algorithms.continuous.genetic import GeneticSolver
from genepool.engine.algorithms.continuous.line_search.solver import LineSearch
from genepool.engine.algorithms.continuous.sampling import InteractionTest
from genepool.engine.algorithms.continuous.staged import GIVEN, UNLIMITED, SearchStage, StagedState
from genepool.engine.algorithms.surrogate_assisted.solver import SurrogateSolver
from genepool.engine.arrays import Genes, Rng
from genepool.engine.core.task import Task
from genepool.engine.encodings.subspace import Subspace, active_loci, choice_loci, numbers
from genepool.engine.jit.rng import draw_units

# For each method: its share of the evaluations, and a handicap in evaluations per variable, which
# holds a slow starter back until the search has gone on long enough for it to pay.
_NUMBERS = {"large": (6, 0), "small": (2, 150), "differential": (2, 600), "genetic": (0.5, 100)}
_CHOICES = {"genetic": (4, 0), "large": (2, 20), "differential": (2, 600)}
_UNDER_NOISE = {False: {"large": (1, 0)}, True: {"genetic": (2, 0), "large": (2, 10)}}

_POLISHED = (GIVEN, "lines", "differential", "genetic")
"""The methods whose best results CMA-ES refines."""

_MODELLED_RESULTS = 1000


class Portfolio(CmaRestarts):
    """CMA-ES, differential evolution, a genetic algorithm and line searches, taking turns.

    It tests whether the variables interact, and if not, searches along each. Then the methods
    share the budget, with more for the one that found the best. Categories go first to a genetic
    algorithm whose children a model screens, and CMA-ES refines the numbers of its best.
    """

    type: Literal["portfolio"] = "portfolio"

    def next_stage(self, state: StagedState, task: Task, rng: Rng) -> SearchStage:
        has_choices = bool(choice_loci(task).any())
        shares = _CHOICES if has_choices else _NUMBERS
        if task.noisy:
            shares = _UNDER_NOISE[has_choices]
        if state.incumbent_method in shares:
            state.favourite = state.incumbent_method
        if state.stage.method != GIVEN:
            due = self._after_test(state, task) or self._polish(state, task)
        elif has_choices or task.noisy:
            due = None
        else:
            due = SearchStage("test", InteractionTest(task.empty_population()))

        def used_share(method: str) -> float:
            share, handicap = shares[method]
            results = state.count_spent(method) + handicap * task.genome.length
            return results / share / (2 if method == state.favourite else 1)

        return due or self._begin(min(shares, key=used_share), state, task, rng)

    def _after_test(self, state: StagedState, task: Task) -> SearchStage | None:
        test, n = state.stage.solver, task.genome.length
        if not isinstance(test, InteractionTest):
            return None
        if test.is_additive() and (task.stop.evaluations or UNLIMITED) >= 10 * n:
            return SearchStage("lines", LineSearch.start(task, state.best))
        # CMA-ES is slow on integers, and on constraints that only evaluations reveal.
        is_discontinuous = numbers(task).whole.any() or test.has_met_constraints()
        if is_discontinuous and self.surrogate and n <= 15:
            genetic = SurrogateSolver.start(task, state.archive)
            return SearchStage("genetic", genetic, limit=20 + 10 * n)
        return None

    def _polish(self, state: StagedState, task: Task) -> SearchStage | None:
        """Run CMA-ES from a new incumbent, on the scale of the archived members around it."""
        has_choices = choice_loci(task).any()
        if (
            state.incumbent_method not in _POLISHED
            or choice_loci(task).all()
            or (task.noisy and not has_choices)
        ):
            return None
        space = _around(task, state.best.genes)
        best, others = space.points(state.best.genes)[0], space.points(state.archive.genes[:10])
        spread = np.sqrt((((others - best) / space.span) ** 2).mean(axis=1))
        sigma = float(np.median(spread)) if len(spread) > 1 else self.sigma
        ended = state.stage.solver
        if isinstance(ended, LineSearch) and not ended.has_met_interaction:
            sigma = 1e-6
        elif state.incumbent_method != "differential" and not has_choices:
            sigma = max(sigma, self.sigma / 4)
        solver = self.local_solver(task, space, best, min(max(sigma, 1e-6), self.sigma / 2))
        solver.adopt(task, state.archive)
        state.incumbent_method = "polish"
        # On a small budget, other choices matter more than the last digits of this one.
        is_short = has_choices and self._is_modelling(state)
        return SearchStage("polish", solver, 10 * (len(space) + 1) if is_short else UNLIMITED)

    def _begin(self, method: str, state: StagedState, task: Task, rng: Rng) -> SearchStage:
        n, spent = task.genome.length, sum(state.spent)
        if method == "genetic":
            known = task.empty_population() if state.count_stages(method) else state.archive
            if self._is_modelling(state):
                return SearchStage(method, SurrogateSolver.start(task, known), 100 + 10 * n)
            return SearchStage(method, GeneticSolver.start(task, known), max(spent // 4, 200 * n))
        if method == "differential":
            horizon = max(spent // 2, 200 * n)
            size = max(shade_size(n, horizon), self.batch or 0)
            return SearchStage(
                method, ShadeSolver.start(task, size, horizon, task.empty_population())
            )
        space = _around(task, _neighbour(state, task, rng))
        if method == "large":
            return self.large_restart(state, task, rng, space)
        return self.small_restart(task, rng, space)

    def _is_modelling(self, state: StagedState) -> bool:
        return bool(self.surrogate) and sum(state.spent) < _MODELLED_RESULTS


def _neighbour(state: StagedState, task: Task, rng: Rng) -> Genes:
    """Return the incumbent with a choice or two drawn again: those may want other numbers."""
    row = task.encoding.sample(1, rng)
    if not state.incumbent_method:
        return row
    is_drawn = draw_units(rng, row.size) * choice_loci(task).sum() < 1.5
    return np.where(is_drawn & (not task.noisy), row, state.best.genes)


def _around(task: Task, base: Genes) -> Subspace:
    """Return the numeric loci that count in this row, or if there are none, all."""
    chosen = active_loci(task, base)[0] & ~choice_loci(task)
    return Subspace.of(task, base, chosen if chosen.any() else None)
