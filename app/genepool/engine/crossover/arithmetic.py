"""Crossovers that compute new numbers from the parents'. Categories are only exchanged."""

from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from genepool.engine.arrays import Flags, Floats, Genes, Rng
from genepool.engine.genomes import NUMERIC, Numbers
from genepool.engine.kernel import lean_kernel
from genepool.engine.operators import Crossover
from genepool.engine.parts import Chance
from genepool.engine.rng import draw_unit, reserve, to_unit, word_at


class Sbx(Crossover):
    """Simulated binary crossover: children spread around their parents' midpoint."""

    type: Literal["sbx"] = "sbx"
    fits: ClassVar[frozenset[str]] = NUMERIC
    eta: float = Field(15.0, ge=0, le=1e6)
    """The distribution index. A larger one keeps children closer to their parents."""
    rate: Chance = 0.5
    """The chance that a gene takes part."""

    def cross(self, genes: Genes, genome: Numbers, rng: Rng) -> None:
        spreads = np.empty((len(genes) // 2, genome.length))
        _draw_spread_bases(spreads.reshape(-1), rng)
        # NumPy's power uses vector instructions, which a kernel's does not.
        np.power(spreads, 1 / (self.eta + 1), out=spreads)
        _spread(genes, spreads, genome.nominal, self.rate, rng)


class Blend(Crossover):
    """Blend crossover: each gene is uniform on the parents' interval, widened at both ends."""

    type: Literal["blend"] = "blend"
    fits: ClassVar[frozenset[str]] = NUMERIC
    alpha: float = Field(0.5, ge=0, le=10)
    """How far a child can lie outside its parents, as a share of their distance."""

    def cross(self, genes: Genes, genome: Numbers, rng: Rng) -> None:
        _blend(genes, genome.nominal, self.alpha, rng)


@lean_kernel
def _draw_spread_bases(bases: Floats, rng: Rng) -> None:
    block = reserve(rng, len(bases))
    for index in range(len(bases)):
        doubled = 2.0 * to_unit(word_at(block, index))
        bases[index] = doubled if doubled <= 1.0 else 1.0 / (2.0 - doubled)


@lean_kernel
def _spread(genes: Genes, spreads: Floats, nominal: Flags, rate: float, rng: Rng) -> None:
    for pair in range(len(spreads)):
        mother, father = genes[2 * pair], genes[2 * pair + 1]
        block = reserve(rng, len(mother))
        for locus in range(len(mother)):
            draw = to_unit(word_at(block, locus))
            spread = 1.0 if nominal[locus] else spreads[pair, locus]
            # Half of the genes that take part go to the other child.
            spread = (-spread if 2.0 * draw < rate else spread) if draw < rate else 1.0
            shift = 0.5 * (1.0 - spread) * (father[locus] - mother[locus])
            mother[locus] += shift
            father[locus] -= shift


@lean_kernel
def _blend(genes: Genes, nominal: Flags, alpha: float, rng: Rng) -> None:
    for row in range(0, len(genes), 2):
        for locus in range(genes.shape[1]):
            start, distance = genes[row, locus], genes[row + 1, locus] - genes[row, locus]
            for child in range(row, row + 2):
                draw = draw_unit(rng)
                share = np.rint(draw) if nominal[locus] else draw * (1.0 + 2.0 * alpha) - alpha
                genes[child, locus] = start + share * distance
