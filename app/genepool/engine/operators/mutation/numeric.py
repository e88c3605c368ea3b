"""Mutations of numbers: Gaussian, polynomial (Deb and Goyal, 1996) and uniform reset.

A whole number moves by at least one, and a category is drawn again.
"""

import math
from abc import abstractmethod
from collections.abc import Callable
from functools import partial
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from genepool.engine.arrays import Flags, Floats, Genes, Indices, Rng
from genepool.engine.core.operators import GeneMutation, Vary
from genepool.engine.encodings.genomes import NUMERIC, Numbers, VariableLength, draw_number
from genepool.engine.encodings.subset_genomes import IndexList
from genepool.engine.jit.closure import glue
from genepool.engine.jit.fast_math import quick_power
from genepool.engine.jit.kernel import kernel, lean_kernel
from genepool.engine.jit.loci import VACANT
from genepool.engine.jit.rng import draw_index, draw_normal, draw_sites, reserve, to_unit, word_at

DrawSteps = Callable[[int, Rng], Floats]
"""From `(count, rng)` to that many moves, as shares of a variable's range."""


class StepMutation(GeneMutation):
    fits: ClassVar[frozenset[str]] = NUMERIC

    @abstractmethod
    def bind_steps(self) -> DrawSteps: ...

    def bind(self, genome: Numbers) -> Vary:
        bounds = genome.low, genome.high, genome.whole, genome.nominal
        return partial(_move_some, self.bind_steps(), partial(_move, *bounds), self.resolved_rate)


class Gaussian(StepMutation):
    """A gene moves by a normally distributed step."""

    type: Literal["gaussian"] = "gaussian"
    sigma: float = Field(0.1, gt=0, le=1e3)
    """The step's standard deviation, as a share of the variable's range."""

    def bind_steps(self) -> DrawSteps:
        return partial(_normal_steps, self.sigma)


class Polynomial(StepMutation):
    """A gene moves by a step that is mostly small and at most the variable's range."""

    type: Literal["polynomial"] = "polynomial"
    eta: float = Field(20.0, ge=0, le=1e6)
    """The distribution index. A larger one gives smaller steps."""

    def bind_steps(self) -> DrawSteps:
        return partial(_polynomial_steps, self.eta)


class Reset(GeneMutation):
    """A gene is drawn again, uniformly between its bounds or among the items."""

    type: Literal["reset"] = "reset"
    fits: ClassVar[frozenset[str]] = NUMERIC | {"indices", "sequence"}

    def bind(self, genome: Numbers | VariableLength | IndexList) -> Vary:
        if isinstance(genome, Numbers):
            return partial(_reset, genome.low, genome.high, genome.whole, self.resolved_rate)
        return partial(_reset_items, genome.items, self.resolved_rate)


@glue
def _move_some(
    draw_steps: DrawSteps, move: Callable[..., None], rate: float, genes: Genes, rng: Rng
) -> None:
    sites = draw_sites(rng, genes.size, rate)
    move(genes, sites, draw_steps(len(sites), rng), rng)


@kernel
def _normal_steps(sigma: float, count: int, rng: Rng) -> Floats:
    steps = np.empty(count)
    for index in range(count):
        steps[index] = sigma * draw_normal(rng)
    return steps


@kernel
def _polynomial_steps(eta: float, count: int, rng: Rng) -> Floats:
    steps, block = np.empty(count), reserve(rng, count)
    for index in range(count):
        draw = 2.0 * to_unit(word_at(block, index)) - 1.0 + 2.0**-53  # never 0
        steps[index] = math.copysign(1.0 - quick_power(abs(draw), 1.0 / (eta + 1.0)), draw)
    return steps


@lean_kernel
def _move(
    low: Floats,
    high: Floats,
    whole: Flags,
    nominal: Flags,
    genes: Genes,
    sites: Indices,
    steps: Floats,
    rng: Rng,
) -> None:
    for index in range(len(sites)):
        row, locus = divmod(sites[index], len(low))
        step = steps[index] * (high[locus] - low[locus])
        if nominal[locus]:
            genes[row, locus] = draw_number(rng, low[locus], high[locus], True)
        elif whole[locus]:
            genes[row, locus] += math.copysign(max(1.0, abs(step)), step)
        else:
            genes[row, locus] += step


@kernel
def _reset(low: Floats, high: Floats, whole: Flags, rate: float, genes: Genes, rng: Rng) -> None:
    for site in draw_sites(rng, genes.size, rate):
        row, locus = divmod(site, len(low))
        genes[row, locus] = draw_number(rng, low[locus], high[locus], whole[locus])


@kernel
def _reset_items(items: int, rate: float, genes: Genes, rng: Rng) -> None:
    for site in draw_sites(rng, genes.size, rate):
        row, locus = divmod(site, genes.shape[1])
        if genes[row, locus] != VACANT:
            genes[row, locus] = draw_index(rng, items)
