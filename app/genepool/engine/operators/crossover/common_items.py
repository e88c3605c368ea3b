"""A crossover of subsets that keeps the parents' common items and their sizes."""

from typing import ClassVar, Literal

import numpy as np

from genepool.engine.arrays import Genes, Rng
from genepool.engine.core.genome import Genome
from genepool.engine.core.operators import Crossover, Vary
from genepool.engine.encodings.subset_genomes import SUBSETS, on_masks
from genepool.engine.jit.kernel import kernel
from genepool.engine.jit.loci import ONE, count_ones
from genepool.engine.jit.rng import draw_index


class CommonItems(Crossover):
    """Both children keep the items that the parents share, and the others are dealt between
    them at random. Each child is as large as its parent."""

    type: Literal["common_items"] = "common_items"
    fits: ClassVar[frozenset[str]] = SUBSETS

    def bind(self, genome: Genome) -> Vary:
        return on_masks(_deal, genome)


@kernel
def _deal(masks: Genes, rng: Rng) -> None:
    for row in range(0, len(masks), 2):
        first, second = masks[row], masks[row + 1]
        undealt = owed = 0
        for word in range(len(first)):
            undealt += count_ones(first[word] ^ second[word])
            owed += count_ones(first[word] & ~second[word])
        for word in range(len(first)):
            common, differing = first[word] & second[word], first[word] ^ second[word]
            waiting, dealt = differing, np.uint64(0)
            while waiting:
                rest = waiting & (waiting - ONE)
                to_first = draw_index(rng, undealt) < owed
                dealt |= (waiting ^ rest) * np.uint64(to_first)
                owed -= to_first
                undealt -= 1
                waiting = rest
            first[word], second[word] = common | dealt, common | (differing ^ dealt)
