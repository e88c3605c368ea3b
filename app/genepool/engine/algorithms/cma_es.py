from typing import Literal, Self

import numpy as np
from pydantic import Field

from genepool.engine.algorithms.staged import SearchStage, Staged, StagedState, is_dear
from genepool.engine.arrays import Floats, Rng
from genepool.engine.explorers import quadratic
from genepool.engine.explorers.cma import CmaRun, usual_size
from genepool.engine.explorers.explorer import Subspace
from genepool.engine.explorers.gaussian import SearchDistribution
from genepool.engine.parts import FieldError
from genepool.engine.rng import draw_units
from genepool.engine.task import Task

MAX_CORRELATED = 1000
_USUALLY_CORRELATED = 100


class CmaRestarts(Staged):
    """The settings of CMA-ES, and the ways to start a run of it."""

    sigma: float = Field(0.2, ge=1e-12, le=0.5)
    """The first step size, as a share of each variable's range."""
    covariance: Literal["full", "diagonal"] | None = None
    """Whether to learn how variables depend on each other, or only the scale of each. By default,
    `full` for up to 100 variables."""
    surrogate: bool | None = None
    """Whether a quadratic model of the scores spares evaluations. By default, for a black box with
    up to 100 variables and a budget of up to 50,000."""

    def resolve(self, task: Task) -> Self:
        n = task.genome.length
        size = usual_size(n) * (2 if task.noisy else 1)
        resolved = (
            super()
            .resolve(task)
            .with_defaults(
                population_size=max(int(size), len(task.initial), task.concurrency),
                covariance="full" if n <= _USUALLY_CORRELATED else "diagonal",
                surrogate=is_dear(task) and n <= quadratic.MAX_VARIABLES,
            )
        )
        if resolved.covariance == "full" and n > MAX_CORRELATED:
            raise FieldError(f"'full' allows up to {MAX_CORRELATED} variables", "covariance")
        if resolved.surrogate and n > quadratic.MAX_VARIABLES:
            raise FieldError(f"Allows up to {quadratic.MAX_VARIABLES} variables", "surrogate")
        return resolved

    def wide_run(self, state: StagedState, task: Task, rng: Rng, space: Subspace) -> SearchStage:
        """Search the whole box, with twice as many samples as the last time."""
        earlier = state.count_stages("wide")
        mean = _near_middle(space, rng)
        if task.noisy and state.last_centre is not None:
            mean = space.points(state.last_centre)[0]
        elif not earlier and len(state.finds) and (task.initial or task.evaluated):
            mean = space.points(state.finds.genes)[0]
        size = int(self.size * 2 ** min(earlier, 10))
        most = (20_000 if task.is_black_box else 200_000) // max(len(space), 40)
        run = self.run(task, space, mean, self.sigma, max(min(size, most), self.size))
        if not earlier:
            run.adopt(task, state.finds)
        return SearchStage("wide", run)

    def narrow_run(self, task: Task, rng: Rng, space: Subspace) -> SearchStage:
        """Search one basin, somewhere."""
        shrink, *shares = draw_units(rng, len(space) + 1)
        mean = space.low + (0.1 + 0.8 * np.array(shares)) * (space.high - space.low)
        return SearchStage(
            "narrow", self.run(task, space, mean, self.sigma * 0.03**shrink, self.size)
        )

    def run(self, task: Task, space: Subspace, mean: Floats, sigma: float, size: int) -> CmaRun:
        deviations = np.maximum(sigma * space.span, space.whole * min(0.3, 3 / len(space)))
        shape = SearchDistribution.around(mean, deviations, self.covariance == "full")
        return CmaRun.start(space, shape, size, bool(self.surrogate))


def _near_middle(space: Subspace, rng: Rng) -> Floats:
    return space.low + (0.5 + 0.4 * (draw_units(rng, len(space)) - 0.5)) * (space.high - space.low)


class CmaEs(CmaRestarts):
    """The covariance matrix adaptation evolution strategy, with restarts.

    It learns the scales of the variables and how they depend on each other. When a run has
    converged, ever larger runs over the whole box alternate with small local ones.
    """

    type: Literal["cma_es"] = "cma_es"

    def next_stage(self, state: StagedState, task: Task, rng: Rng) -> SearchStage:
        space = Subspace.of(task, task.encoding.sample(1, rng))
        if (
            task.noisy
            or state.count_spent("wide") <= 3 * state.count_spent("narrow")
            or state.count_stages("wide") < 2
        ):
            return self.wide_run(state, task, rng, space)
        return self.narrow_run(task, rng, space)
