"""The messy GA's chromosomes: lists of (locus, allele) pairs that a template completes.

A pair is stored as 2 * locus + allele, and a row ends in `VACANT` places.
"""

import numpy as np

from genepool.engine.arrays import Genes, Indices, Rng
from genepool.engine.jit.kernel import inline_kernel, kernel
from genepool.engine.jit.loci import VACANT, copy_into, get_gene, set_gene, used_length
from genepool.engine.jit.rng import draw_index, draw_unit


def blank_chromosomes(count: int, length: int) -> Genes:
    return np.full((count, length), VACANT, np.uint16)


@kernel
def express(chromosomes: Genes, template: Genes) -> Genes:
    """Return the bit strings. The template fills the loci that a chromosome does not name."""
    genes = np.empty((len(chromosomes), template.shape[1]), np.uint64)
    for row in range(len(chromosomes)):
        copy_into(genes[row], template[0])
        for pair in chromosomes[row, : used_length(chromosomes, row, chromosomes.shape[1])]:
            set_gene(genes, row, int(np.int64(pair >> 1)), pair & 1)
    return genes


@kernel
def transcribe(genes: Genes, template: Genes, chromosomes: Genes) -> None:
    """Fill blank chromosomes with the pairs in which the bit strings differ from the template."""
    for row in range(len(genes)):
        used = 0
        for locus in range(chromosomes.shape[1]):
            allele = get_gene(genes, row, locus)
            if allele != get_gene(template, 0, locus):
                chromosomes[row, used] = 2 * locus + np.int64(allele)
                used += 1


@kernel
def list_blocks(combination: Indices, loci: Indices, template: Genes, chromosomes: Genes) -> int:
    """Write blocks that contradict the template, from `combination` on, and return how many.

    The combination holds rising places in `loci`. After the last block, its first is -1.
    """
    order = len(combination)
    for row in range(len(chromosomes)):
        for place in range(order):
            locus = loci[combination[place]]
            chromosomes[row, place] = 2 * locus + (get_gene(template, 0, locus) == 0)
        moving = order - 1
        while moving >= 0 and combination[moving] == len(loci) - order + moving:
            moving -= 1
        if moving < 0:
            combination[0] = -1
            return row + 1
        combination[moving] += 1
        for place in range(moving + 1, order):
            combination[place] = combination[place - 1] + 1
    return len(chromosomes)


@kernel
def cut_and_splice(parents: Genes, cut_rate: float, rng: Rng, children: Genes) -> None:
    """Give each blank child the head of one parent and the tail of the next.

    An uncut parent gives all of its pairs. The first pair for a locus wins, so others are dropped.
    """
    named_by = np.zeros(parents.shape[1], np.int64)
    for row in range(len(children)):
        used = 0
        for side in range(2):
            parent = 2 * row + side
            size = used_length(parents, parent, parents.shape[1])
            start, stop = _piece(size, side == 0, cut_rate, rng)
            for pair in parents[parent, start:stop]:
                if named_by[pair >> 1] <= row:
                    named_by[pair >> 1], children[row, used] = row + 1, pair
                    used += 1


@inline_kernel
def _piece(size: int, is_head: bool, cut_rate: float, rng: Rng) -> tuple[int, int]:
    if draw_unit(rng) >= cut_rate * (size - 1):
        return 0, size
    cut = 1 + draw_index(rng, size - 1)
    return (0, cut) if is_head else (cut, size)
