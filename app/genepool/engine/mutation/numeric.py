"""Mutations of numbers. A whole number moves by at least one, and a category is drawn again."""

import math
from abc import abstractmethod
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from genepool.engine.arrays import Flags, Floats, Genes, Indices, Rng
from genepool.engine.genomes import NUMERIC, Numbers, Strand, draw_number
from genepool.engine.kernel import lean_kernel
from genepool.engine.loci import VACANT
from genepool.engine.operators import GeneMutation
from genepool.engine.rng import (
    HITS_AT_ONCE,
    draw_hits,
    draw_index,
    draw_normal,
    draw_unit,
    gap_scale,
)
from genepool.engine.subset_genomes import IndexList


class StepMutation(GeneMutation):
    fits: ClassVar[frozenset[str]] = NUMERIC

    @abstractmethod
    def draw_steps(self, steps: Floats, rng: Rng) -> None:
        """Fill `steps` with moves, as shares of a variable's range."""

    def mutate_genes(self, genes: Genes, genome: Numbers, rate: float, rng: Rng) -> None:
        sites = draw_sites(genes.size, rate, rng)
        steps = np.empty(len(sites))
        self.draw_steps(steps, rng)
        _move(genes, sites, steps, genome.low, genome.high, genome.whole, genome.nominal, rng)


class Gaussian(StepMutation):
    """A gene moves by a normally distributed step."""

    type: Literal["gaussian"] = "gaussian"
    sigma: float = Field(0.1, gt=0, le=1e3)
    """The step's standard deviation, as a share of the variable's range."""

    def draw_steps(self, steps: Floats, rng: Rng) -> None:
        _normal_steps(steps, self.sigma, rng)


class Polynomial(StepMutation):
    """A gene moves by a step that is mostly small and at most the variable's range."""

    type: Literal["polynomial"] = "polynomial"
    eta: float = Field(20.0, ge=0, le=1e6)
    """The distribution index. A larger one gives smaller steps."""

    def draw_steps(self, steps: Floats, rng: Rng) -> None:
        _polynomial_steps(steps, self.eta, rng)


class Reset(GeneMutation):
    """A gene is drawn again, uniformly between its bounds or among the items."""

    type: Literal["reset"] = "reset"
    fits: ClassVar[frozenset[str]] = NUMERIC | {"indices", "sequence"}

    def mutate_genes(
        self, genes: Genes, genome: Numbers | Strand | IndexList, rate: float, rng: Rng
    ) -> None:
        sites = draw_sites(genes.size, rate, rng)
        if isinstance(genome, Numbers):
            _reset(genes, sites, genome.low, genome.high, genome.whole, rng)
        else:
            _reset_items(genes, sites, genome.items, rng)


def draw_sites(positions: int, rate: float, rng: Rng) -> Indices:
    """Choose each of the positions with chance `rate`."""
    sites = np.empty(positions + HITS_AT_ONCE, np.int64)
    return sites[: _fill_sites(positions, rate, rng, sites)]


@lean_kernel
def _fill_sites(positions: int, rate: float, rng: Rng, sites: Indices) -> int:
    scale, count, found = gap_scale(rate), 0, HITS_AT_ONCE
    while found == HITS_AT_ONCE:
        latest = sites[count - 1] if count else -1
        found = draw_hits(rng, scale, latest, positions, sites[count : count + HITS_AT_ONCE])
        count += found
    return count


@lean_kernel
def _normal_steps(steps: Floats, sigma: float, rng: Rng) -> None:
    for index in range(len(steps)):
        steps[index] = sigma * draw_normal(rng)


@lean_kernel
def _polynomial_steps(steps: Floats, eta: float, rng: Rng) -> None:
    for index in range(len(steps)):
        draw = 2.0 * draw_unit(rng) - 1.0
        steps[index] = math.copysign(1.0 - abs(draw) ** (1.0 / (eta + 1.0)), draw)


@lean_kernel
def _move(
    genes: Genes,
    sites: Indices,
    steps: Floats,
    low: Floats,
    high: Floats,
    whole: Flags,
    nominal: Flags,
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


@lean_kernel
def _reset(genes: Genes, sites: Indices, low: Floats, high: Floats, whole: Flags, rng: Rng) -> None:
    for site in sites:
        row, locus = divmod(site, len(low))
        genes[row, locus] = draw_number(rng, low[locus], high[locus], whole[locus])


@lean_kernel
def _reset_items(genes: Genes, sites: Indices, items: int, rng: Rng) -> None:
    for site in sites:
        row, locus = divmod(site, genes.shape[1])
        if genes[row, locus] != VACANT:
            genes[row, locus] = draw_index(rng, items)
