"""Standard bit mutation, which draws the gaps between flips and not a number for each bit."""

from functools import partial
from typing import ClassVar, Literal

import numpy as np

from genepool.engine.arrays import Genes, Rng
from genepool.engine.core.genome import Genome
from genepool.engine.core.operators import GeneMutation, Vary
from genepool.engine.jit.kernel import kernel
from genepool.engine.jit.loci import flip_bit
from genepool.engine.jit.rng import HITS_AT_ONCE, draw_hits, gap_scale


class BitFlip(GeneMutation):
    """Each bit flips with chance `rate`."""

    type: Literal["bit_flip"] = "bit_flip"
    fits: ClassVar[frozenset[str]] = frozenset({"bits"})

    def bind(self, genome: Genome) -> Vary:
        return partial(_flip, genome.length, self.resolved_rate)


@kernel
def _flip(length: int, rate: float, genes: Genes, rng: Rng) -> None:
    scale, sites = gap_scale(rate), np.empty(HITS_AT_ONCE, np.int64)
    count, sites[-1], reciprocal = len(sites), -1, 1.0 / length
    while count == len(sites):
        count = draw_hits(rng, scale, sites[-1], len(genes) * length, sites)
        for index in range(count):
            row = int((sites[index] + 0.5) * reciprocal)  # a division would be slower
            flip_bit(genes, row, sites[index] - row * length)
