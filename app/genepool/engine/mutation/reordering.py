"""Mutations that move genes to other loci, once per individual."""

from typing import ClassVar, Literal

from genepool.engine.arrays import Genes, Rng
from genepool.engine.genomes import Genome
from genepool.engine.kernel import kernel
from genepool.engine.loci import reverse_segment, swap_genes
from genepool.engine.operators import Mutation
from genepool.engine.rng import draw_two_indices

REORDERABLE = frozenset({"bits", "real", "integer", "permutation"})


class Swap(Mutation):
    """Two random loci exchange their genes."""

    type: Literal["swap"] = "swap"
    fits: ClassVar[frozenset[str]] = REORDERABLE

    def mutate(self, genes: Genes, genome: Genome, rng: Rng) -> None:
        if genome.length > 1:
            _swap(genes, genome.length, rng)


class Inversion(Mutation):
    """The genes strictly between two random marks are reversed."""

    type: Literal["inversion"] = "inversion"
    fits: ClassVar[frozenset[str]] = REORDERABLE

    def mutate(self, genes: Genes, genome: Genome, rng: Rng) -> None:
        _invert(genes, genome.length, rng)


@kernel
def _swap(genes: Genes, length: int, rng: Rng) -> None:
    for row in range(len(genes)):
        first, second = draw_two_indices(rng, length)
        swap_genes(genes, row, first, second)


@kernel
def _invert(genes: Genes, length: int, rng: Rng) -> None:
    for row in range(len(genes)):
        # Marks run from 0 to length + 1, and mark m stands on locus m - 1.
        left, right = draw_two_indices(rng, length + 2)
        reverse_segment(genes, row, left, right - 1)
