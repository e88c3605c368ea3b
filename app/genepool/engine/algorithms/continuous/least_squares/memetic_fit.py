"""A memetic algorithm for fits: multi-start Levenberg-Marquardt and differential evolution."""

from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import Field

from genepool.engine.algorithms.continuous.differential_evolution.shade import ShadeSolver
from genepool.engine.algorithms.continuous.least_squares.multi_start import MultiStart
from genepool.engine.algorithms.continuous.staged import SearchStage, Staged, StagedState
from genepool.engine.arrays import Genes, Rng
from genepool.engine.core.parts import Chance
from genepool.engine.core.population import Population
from genepool.engine.core.regression import RESIDUALS_AT_ONCE, Regression
from genepool.engine.core.task import Task
from genepool.engine.encodings.genomes import Numbers
from genepool.engine.encodings.subspace import numbers
from genepool.engine.jit.rng import numpy_generator

_STARTS_PER_DESCENT = 8
_USUAL_ITERATIONS = 25


class MemeticFit(Staged):
    """Fits a model: rounds of bounded Levenberg-Marquardt descents, bred from earlier optima.

    A descent starts from a random point, or from an earlier optimum in which some parameters are
    drawn anew. Between rounds, differential evolution recombines the optima, which also carries a
    fit over the kinks of a robust loss or a constraint. Only for `curve_fit`.
    """

    type: Literal["memetic_fit"] = "memetic_fit"
    descents: int | None = Field(None, ge=1, le=1000)
    """How many descents a round has. By default up to 48, as the budget and the data allow."""
    evolution_share: Chance | None = None
    """The share of evaluations for differential evolution. By default 0.1, or 0.5 with
    constraints or a loss that has kinks."""

    streams: ClassVar[bool] = False

    @classmethod
    def suits(cls, task: Task) -> bool:
        is_continuous = isinstance(task.genome, Numbers) and not task.genome.whole.any()
        is_fit = isinstance(task.instance, Regression) and task.signs[0] > 0
        return bool(is_continuous and is_fit)

    def resolve(self, task: Task) -> Self:
        resolved, length = super().resolve(task), task.genome.length
        affordable = (task.stop.evaluations or 2**53) // (4 * _USUAL_ITERATIONS * (length + 5))
        is_smooth = _regression(task).is_smooth and task.formulas is None
        return resolved.with_defaults(
            population_size=max(min(10 + 5 * length, 60), len(task.initial)),
            descents=min(max(affordable, 2), 48, _most_descents(task)),
            evolution_share=0.1 if is_smooth else 0.5,
        )

    def next_stage(self, state: StagedState, task: Task, rng: Rng) -> SearchStage:
        assert self.descents is not None and self.evolution_share is not None
        optima = _distinct(state.archive)
        evolution_budget = int(self.evolution_share * sum(state.spent)) - state.count_spent(
            "differential"
        )
        if (
            state.stage.method == "descents"
            and evolution_budget > (20 + 10 * task.genome.length) * self.size
        ):
            return SearchStage(
                "differential", ShadeSolver.start(task, self.size, evolution_budget, optima)
            )
        count = min(self.descents, _most_descents(task))
        starts = _starting_points(task, count, optima, numpy_generator(rng))
        if not state.count_stages("descents"):
            starts[: len(optima)] = optima.genes[:count, None]  # the user's own guesses
        elif optima and (count > 1 or state.count_stages("descents") % 2):
            starts[0] = state.best.genes  # it may have been cut short, or not yet polished
        return SearchStage("descents", MultiStart.start(task, starts, state.best))


def _regression(task: Task) -> Regression:
    assert isinstance(task.instance, Regression)
    return task.instance


def _most_descents(task: Task) -> int:
    probes = task.genome.length + 1
    return max(1, RESIDUALS_AT_ONCE // (probes * max(_regression(task).observations, 4 * probes)))


def _distinct(archive: Population) -> Population:
    """Keep one of each optimum. The archive is sorted, best first."""
    is_new = np.diff(archive.cost, prepend=-np.inf) > 1e-6 * archive.cost
    return archive.take(np.flatnonzero(is_new | (archive.violation > 0)))


def _starting_points(
    task: Task, count: int, optima: Population, random: np.random.Generator
) -> Genes:
    """Return the rows from which each descent picks its start."""
    length = task.genome.length
    rows = _draw_across_scales(numbers(task), (count, _STARTS_PER_DESCENT, length), random)
    if optima:
        parents = optima.genes[(len(optima) * random.random(count) ** 3).astype(int)]
        kept_share = random.uniform(0.3, 0.9, (count, 1)) * (random.random((count, 1)) < 0.6)
        kept = random.random((count, length)) < kept_share
        kept[np.arange(count), random.integers(length, size=count)] = False
        rows = np.where(kept[:, None], parents[:, None], rows)
    return rows


def _draw_across_scales(
    genome: Numbers, shape: tuple[int, int, int], random: np.random.Generator
) -> Genes:
    """Draw some genes evenly, and some nearer to zero by orders of magnitude.

    Bounds are often generous, so that the answer is far smaller than they are.
    """
    even = random.uniform(genome.low, genome.high, shape)
    origin = np.clip(0.0, genome.low, genome.high)
    decades = np.maximum(np.log10(genome.high - genome.low) + 2, 5.0)
    depth = random.random((shape[0], 1, 1)) * random.random(shape) ** 2
    shrunk = origin + (even - origin) * 10.0 ** (-decades * depth)
    return np.where(random.random((shape[0], 1, 1)) < 0.25, even, shrunk)
