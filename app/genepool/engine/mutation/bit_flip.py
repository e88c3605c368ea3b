from typing import ClassVar, Literal

from genepool.engine.arrays import Genes, Rng
from genepool.engine.genomes import Genome
from genepool.engine.kernel import kernel
from genepool.engine.loci import flip_bit
from genepool.engine.operators import GeneMutation
from genepool.engine.rng import draw_gap, gap_scale


class BitFlip(GeneMutation):
    """Each bit flips with chance `rate`."""

    type: Literal["bit_flip"] = "bit_flip"
    fits: ClassVar[frozenset[str]] = frozenset({"bits"})

    def mutate_genes(self, genes: Genes, genome: Genome, rate: float, rng: Rng) -> None:
        _flip(genes, genome.length, rate, rng)


@kernel
def _flip(genes: Genes, length: int, rate: float, rng: Rng) -> None:
    scale = gap_scale(rate)
    site = draw_gap(rng, scale)
    while site < len(genes) * length:
        row = int(site / length)  # exact below 2^53, and quicker than an integer division
        flip_bit(genes, row, site - row * length)
        site += 1 + draw_gap(rng, scale)
