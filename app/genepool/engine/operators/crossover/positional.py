"""Crossovers that exchange the genes at some loci: at cuts, or uniformly (Syswerda, 1989).

Sequences are cut only where both parents have genes.
"""

from functools import partial
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from genepool.engine.arrays import Genes, Rng
from genepool.engine.core.genome import Genome
from genepool.engine.core.operators import Crossover, Vary
from genepool.engine.core.parts import Chance
from genepool.engine.encodings.genomes import POSITIONAL, Bits
from genepool.engine.jit.kernel import inline_kernel, kernel, lean_kernel
from genepool.engine.jit.loci import exchange_bits, exchange_segment, used_length
from genepool.engine.jit.rng import (
    draw_index,
    draw_two_indices,
    draw_word,
    reserve,
    to_unit,
    word_at,
)

_RATE_BITS = 24
_ALIGNED = POSITIONAL | {"indices", "sequence"}


class OnePoint(Crossover):
    """The parents exchange everything after one cut, drawn between two genes."""

    type: Literal["one_point"] = "one_point"
    fits: ClassVar[frozenset[str]] = _ALIGNED

    def bind(self, genome: Genome) -> Vary:
        return partial(_one_point, genome.length)


class TwoPoint(Crossover):
    """The parents exchange the segment between two different cuts."""

    type: Literal["two_point"] = "two_point"
    fits: ClassVar[frozenset[str]] = _ALIGNED

    def bind(self, genome: Genome) -> Vary:
        return partial(_two_point, genome.length)


class NPoint(Crossover):
    """The parents exchange every other segment between several different cuts."""

    type: Literal["n_point"] = "n_point"
    fits: ClassVar[frozenset[str]] = _ALIGNED
    points: int = Field(3, ge=1, le=1000)
    """The number of cuts. A chromosome with fewer gaps between its genes is cut at each."""

    def bind(self, genome: Genome) -> Vary:
        return partial(_n_point, genome.length, self.points)


class Uniform(Crossover):
    """The parents exchange each gene independently."""

    type: Literal["uniform"] = "uniform"
    fits: ClassVar[frozenset[str]] = _ALIGNED
    rate: Chance = 0.5
    """The chance that a gene is exchanged."""

    def bind(self, genome: Genome) -> Vary:
        if isinstance(genome, Bits):
            return partial(_uniform_bits, round(self.rate * 2**_RATE_BITS))
        return partial(_uniform, self.rate)


@inline_kernel
def _shared_length(genes: Genes, row: int, length: int) -> int:
    return min(used_length(genes, row, length), used_length(genes, row + 1, length))


@lean_kernel
def _one_point(length: int, genes: Genes, rng: Rng) -> None:
    for row in range(0, len(genes), 2):
        gaps = _shared_length(genes, row, length) - 1
        if gaps > 0:
            exchange_segment(genes, row, 1 + draw_index(rng, gaps), length)


@lean_kernel
def _two_point(length: int, genes: Genes, rng: Rng) -> None:
    for row in range(0, len(genes), 2):
        gaps = _shared_length(genes, row, length) - 1
        if gaps > 0:
            start, stop = draw_two_indices(rng, gaps) if gaps > 1 else (0, length - 1)
            exchange_segment(genes, row, start + 1, stop + 1)


@kernel
def _n_point(length: int, points: int, genes: Genes, rng: Rng) -> None:
    cut_in = np.zeros(length, np.int64)  # 1 + the row that was last cut before each locus
    cuts = np.empty(points + 1, np.int64)
    for row in range(0, len(genes), 2):
        gaps, count = _shared_length(genes, row, length) - 1, 0
        for last in range(max(gaps - points, 0) + 1, gaps + 1):  # Floyd's sampling, kept sorted
            cut, place = 1 + draw_index(rng, last), count
            cut = last if cut_in[cut] == row + 1 else cut
            while place and cuts[place - 1] > cut:
                cuts[place] = cuts[place - 1]
                place -= 1
            cut_in[cut], cuts[place], count = row + 1, cut, count + 1
        cuts[count] = length
        for place in range(0, count, 2):
            exchange_segment(genes, row, cuts[place], cuts[place + 1])


@lean_kernel
def _uniform(rate: float, genes: Genes, rng: Rng) -> None:
    for row in range(0, len(genes), 2):
        block = reserve(rng, genes.shape[1])
        for locus in range(_shared_length(genes, row, genes.shape[1])):
            first, second = genes[row, locus], genes[row + 1, locus]
            exchanged = to_unit(word_at(block, locus)) < rate
            genes[row, locus] = second if exchanged else first
            genes[row + 1, locus] = first if exchanged else second


@lean_kernel
def _uniform_bits(rate: int, genes: Genes, rng: Rng) -> None:
    # Each binary digit of the rate folds in one random word, which gives 64 draws at once.
    lowest = 0
    while lowest < _RATE_BITS and not rate >> lowest & 1:
        lowest += 1
    for row in range(0, len(genes), 2):
        for word in range(genes.shape[1]):
            mask = ~np.uint64(0) if rate >> _RATE_BITS else np.uint64(0)
            for digit in range(lowest, _RATE_BITS):
                mask = mask | draw_word(rng) if rate >> digit & 1 else mask & draw_word(rng)
            exchange_bits(genes, row, word, mask)
