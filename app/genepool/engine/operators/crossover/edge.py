"""Edge recombination (Whitley, Starkweather and Fuquay, 1989), with common edges first."""

from typing import ClassVar, Literal

import numpy as np

from genepool.engine.arrays import Flags, Genes, Indices, Rng
from genepool.engine.core.genome import Genome
from genepool.engine.core.operators import Crossover, Vary
from genepool.engine.jit.kernel import kernel, lean_kernel
from genepool.engine.jit.rng import draw_index, draw_word

_USED = 2**62


class Edge(Crossover):
    """Edge recombination: each item is followed by one of its neighbours in either parent.

    A neighbour in both comes first, then the one with the fewest neighbours left. If all are
    used, a random item follows. A parent's last item is a neighbour of its first.
    """

    type: Literal["edge"] = "edge"
    fits: ClassVar[frozenset[str]] = frozenset({"permutation"})

    def bind(self, genome: Genome) -> Vary:
        return _recombine


@kernel
def _recombine(genes: Genes, rng: Rng) -> None:
    length = genes.shape[1]
    neighbours, shared = np.empty((length, 4), np.uint16), np.empty((length, 4), np.bool_)
    place_of, unused = np.empty(length, np.int64), np.empty(length, np.int64)
    for row in range(0, len(genes), 2):
        _list_neighbours(genes, row, neighbours, shared)
        for side in range(2):
            _walk(genes[row + side], neighbours, shared, place_of, unused, rng)


@lean_kernel
def _list_neighbours(genes: Genes, row: int, neighbours: Genes, shared: Flags) -> None:
    """List a neighbour in both parents once, as `shared`. The item itself fills the other slot."""
    for side in range(2):
        before = genes[row + side, -1]
        for item in genes[row + side]:
            neighbours[item, 2 * side], neighbours[before, 2 * side + 1] = before, item
            before = item
    for item in range(len(neighbours)):
        left, right = neighbours[item, 0], neighbours[item, 1]
        others = neighbours[item, 2], neighbours[item, 3]
        for side in range(2):
            own, other = right if side else left, others[side]
            shared[item, side] = (own == others[0]) | (own == others[1])
            shared[item, 2 + side] = False
            neighbours[item, 2 + side] = item if (other == left) | (other == right) else other


@lean_kernel
def _walk(
    child: Genes, neighbours: Genes, shared: Flags, place_of: Indices, unused: Indices, rng: Rng
) -> None:
    """Reorder the child from its first item on. The unused items are those not yet passed."""
    for locus in range(len(child)):
        place_of[child[locus]] = locus
        unused[locus] = 4 - shared[locus, 0] - shared[locus, 1]
    for locus in range(1, len(child)):
        latest, random_bits, least = child[locus - 1], np.int64(draw_word(rng)), _USED
        for slot in range(4):
            # An option's key is its rank, then random bits that break ties, then the item itself.
            item = neighbours[latest, slot]
            unused[item] -= 1
            rank = 0 if shared[latest, slot] else 1 + unused[item]
            key = rank << 32 | (random_bits >> 16 * slot & 0xFFFF) << 16 | item
            least = min(least, key if place_of[item] >= locus else _USED)
        if least < _USED:
            source = place_of[least & 0xFFFF]
        else:
            source = locus + draw_index(rng, len(child) - locus)
        child[locus], child[source] = child[source], child[locus]
        place_of[child[source]], place_of[child[locus]] = source, locus
