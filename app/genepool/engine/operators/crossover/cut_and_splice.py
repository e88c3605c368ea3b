"""Cut and splice (Goldberg, Korb and Deb, 1989), for sequences of varying length."""

from functools import partial
from typing import ClassVar, Literal

import numpy as np

from genepool.engine.arrays import Genes, Rng
from genepool.engine.core.operators import Crossover, Vary
from genepool.engine.encodings.genomes import VariableLength
from genepool.engine.jit.kernel import inline_kernel, kernel
from genepool.engine.jit.loci import VACANT, copy_into, used_length
from genepool.engine.jit.rng import draw_index


class CutAndSplice(Crossover):
    """Each parent is cut at a place of its own, and they exchange tails.

    The children's lengths differ from their parents', within the bounds. At fixed length the two
    cuts coincide.
    """

    type: Literal["cut_and_splice"] = "cut_and_splice"
    fits: ClassVar[frozenset[str]] = frozenset({"sequence"})

    def bind(self, genome: VariableLength) -> Vary:
        return partial(_cut_and_splice, genome.shortest)


@kernel
def _cut_and_splice(shortest: int, genes: Genes, rng: Rng) -> None:
    longest = genes.shape[1]
    mother = np.empty(longest, np.uint16)
    for row in range(0, len(genes), 2):
        first, second = used_length(genes, row, longest), used_length(genes, row + 1, longest)
        cut = draw_index(rng, first + 1)
        # With the other cut at cut + shift, the lengths become second - shift and first + shift.
        least = max(-cut, shortest - first, second - longest)
        most = min(second - cut, longest - first, second - shortest)
        other_cut = cut + least + draw_index(rng, most - least + 1)
        copy_into(mother, genes[row])
        _replace_tail(genes[row], cut, genes[row + 1], other_cut)
        _replace_tail(genes[row + 1], other_cut, mother, cut)


@inline_kernel
def _replace_tail(child: Genes, cut: int, donor: Genes, donor_cut: int) -> None:
    for offset in range(len(child) - cut):
        source = donor_cut + offset
        child[cut + offset] = donor[source] if source < len(donor) else VACANT
