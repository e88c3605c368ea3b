"""Mutations that change a sequence's length, within its bounds."""

from functools import partial
from typing import ClassVar, Literal

from genepool.engine.arrays import Genes, Rng
from genepool.engine.core.genome import Genome
from genepool.engine.core.operators import Vary
from genepool.engine.encodings.genomes import VariableLength
from genepool.engine.jit.kernel import inline_kernel, kernel
from genepool.engine.jit.loci import VACANT, get_gene, set_gene, used_length
from genepool.engine.jit.rng import draw_index, draw_unit
from genepool.engine.operators.mutation.reordering import SegmentMutation, draw_segment


class Deletion(SegmentMutation):
    """A sequence loses a segment. At its `min_length`, and so at fixed length, nothing happens."""

    type: Literal["deletion"] = "deletion"
    fits: ClassVar[frozenset[str]] = frozenset({"sequence"})

    def bind(self, genome: VariableLength) -> Vary:
        return partial(_delete, genome.shortest, self.longest)


class Duplication(SegmentMutation):
    """A segment of a sequence is repeated right after itself. At its `max_length`, and so at
    fixed length, nothing happens."""

    type: Literal["duplication"] = "duplication"
    fits: ClassVar[frozenset[str]] = frozenset({"sequence"})

    def bind(self, genome: VariableLength) -> Vary:
        return partial(_duplicate, self.longest)


class Translocation(SegmentMutation):
    """A segment moves to a random place in another child of the same batch, if there is one.

    Where the bounds forbid that, as at fixed length, the two trade segments of equal size.
    """

    type: Literal["translocation"] = "translocation"
    fits: ClassVar[frozenset[str]] = frozenset({"bits", "real", "integer", "sequence"})

    def bind(self, genome: Genome) -> Vary:
        return self.replace(probability=1.0).bind_by_chance(genome)

    def bind_by_chance(self, genome: Genome) -> Vary:
        # The receiver can be any child, not only one that was picked to give.
        shortest = genome.shortest if isinstance(genome, VariableLength) else genome.length
        return partial(_translocate, shortest, genome.length, self.longest, self.probability)


@inline_kernel
def _cut_out(genes: Genes, row: int, used: int, start: int, size: int) -> None:
    for locus in range(start, used):
        genes[row, locus] = genes[row, locus + size] if locus + size < used else VACANT


@inline_kernel
def _open_gap(genes: Genes, row: int, used: int, start: int, size: int) -> None:
    """Move the genes from `start` on back by `size`. The gap keeps what it held."""
    for locus in range(used - 1, start - 1, -1):
        genes[row, locus + size] = genes[row, locus]


@kernel
def _delete(shortest: int, longest: int, genes: Genes, rng: Rng) -> None:
    for row in range(len(genes)):
        used = used_length(genes, row, genes.shape[1])
        if used > shortest:
            start, size = draw_segment(rng, used, min(longest, used - shortest))
            _cut_out(genes, row, used, start, size)


@kernel
def _duplicate(longest: int, genes: Genes, rng: Rng) -> None:
    for row in range(len(genes)):
        used = used_length(genes, row, genes.shape[1])
        most = min(longest, used, genes.shape[1] - used)
        if most > 0:
            start, size = draw_segment(rng, used, most)
            _open_gap(genes, row, used, start, size)


@kernel
def _translocate(
    shortest: int, length: int, longest: int, chance: float, genes: Genes, rng: Rng
) -> None:
    for giver in range(len(genes) if len(genes) > 1 else 0):
        if draw_unit(rng) >= chance:
            continue
        taker = draw_index(rng, len(genes) - 1)
        taker += taker >= giver
        gives, takes = used_length(genes, giver, length), used_length(genes, taker, length)
        movable = min(longest, gives - shortest, length - takes)
        most = movable if movable > 0 else min(longest, gives, takes)
        if most == 0:
            continue
        start, size = draw_segment(rng, gives, most)
        target = draw_index(rng, takes + 1 if movable > 0 else takes - size + 1)
        if movable > 0:
            _open_gap(genes, taker, takes, target, size)
        for offset in range(size):
            gene = get_gene(genes, giver, start + offset)
            set_gene(genes, giver, start + offset, get_gene(genes, taker, target + offset))
            set_gene(genes, taker, target + offset, gene)
        if movable > 0:
            _cut_out(genes, giver, gives, start, size)
