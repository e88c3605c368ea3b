"""Crossovers that compute new numbers from the parents'. Categories are only exchanged.

They are SBX (Deb and Agrawal, 1995) and BLX-alpha (Eshelman and Schaffer, 1993).
"""

import math
from functools import partial
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from genepool.engine.arrays import Flags, Floats, Genes, Rng
from genepool.engine.core.operators import Crossover, Vary
from genepool.engine.core.parts import Chance
from genepool.engine.encodings.genomes import NUMERIC, Numbers
from genepool.engine.jit.fast_math import quick_power
from genepool.engine.jit.kernel import kernel, lean_kernel
from genepool.engine.jit.rng import draw_unit, reserve, to_index, to_unit, word_at


class Sbx(Crossover):
    """Simulated binary crossover: children spread around their parents' midpoint."""

    type: Literal["sbx"] = "sbx"
    fits: ClassVar[frozenset[str]] = NUMERIC
    eta: float = Field(15.0, ge=0, le=1e6)
    """The distribution index. A larger one keeps children closer to their parents."""
    rate: Chance = 0.5
    """The chance that a gene takes part."""

    def bind(self, genome: Numbers) -> Vary:
        return partial(_sbx, genome.nominal, self.eta, self.rate)


class Blend(Crossover):
    """Blend crossover: each gene is uniform on the parents' interval, widened at both ends."""

    type: Literal["blend"] = "blend"
    fits: ClassVar[frozenset[str]] = NUMERIC
    alpha: float = Field(0.5, ge=0, le=10)
    """How far a child can lie outside its parents, as a share of their distance."""

    def bind(self, genome: Numbers) -> Vary:
        return partial(_blend, genome.nominal, self.alpha)


@kernel
def _sbx(nominal: Flags, eta: float, rate: float, genes: Genes, rng: Rng) -> None:
    length = len(nominal)
    spreads = np.empty(len(genes) // 2 * length)
    _draw_spreads(1.0 / (eta + 1.0), rate, spreads, rng)
    for pair in range(len(genes) // 2):
        mother, father, own = genes[2 * pair], genes[2 * pair + 1], spreads[pair * length :]
        for locus in range(length):
            spread = math.copysign(1.0, own[locus]) if nominal[locus] else own[locus]
            shift = 0.5 * (1.0 - spread) * (father[locus] - mother[locus])
            mother[locus] += shift
            father[locus] -= shift


@lean_kernel
def _draw_spreads(exponent: float, rate: float, spreads: Floats, rng: Rng) -> None:
    block = reserve(rng, len(spreads))
    for index in range(len(spreads)):
        word = word_at(block, index)
        doubled = (to_index(word, 2**31) + 0.5) * 2.0**-30
        base, power = (doubled, exponent) if doubled < 1.0 else (2.0 - doubled, -exponent)
        spread, draw = quick_power(base, power), to_unit(word)
        # Half of the genes that take part go to the other child.
        signed = -spread if 2.0 * draw < rate else spread
        spreads[index] = signed if draw < rate else 1.0


@lean_kernel
def _blend(nominal: Flags, alpha: float, genes: Genes, rng: Rng) -> None:
    for row in range(0, len(genes), 2):
        for locus in range(genes.shape[1]):
            start, distance = genes[row, locus], genes[row + 1, locus] - genes[row, locus]
            for child in range(row, row + 2):
                draw = draw_unit(rng)
                share = np.rint(draw) if nominal[locus] else draw * (1.0 + 2.0 * alpha) - alpha
                genes[child, locus] = start + share * distance
