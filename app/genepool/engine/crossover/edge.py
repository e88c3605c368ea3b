from typing import ClassVar, Literal

import numpy as np

from genepool.engine.arrays import Genes, Indices, Rng
from genepool.engine.genomes import Genome
from genepool.engine.kernel import inline_kernel, kernel
from genepool.engine.operators import Crossover
from genepool.engine.rng import draw_index


class Edge(Crossover):
    """Edge recombination: each item is followed by one of its neighbours in either parent.

    A neighbour in both comes first, then the one with the fewest neighbours left. If all are
    used, a random item follows. A parent's last item is a neighbour of its first.
    """

    type: Literal["edge"] = "edge"
    fits: ClassVar[frozenset[str]] = frozenset({"permutation"})

    def cross(self, genes: Genes, genome: Genome, rng: Rng) -> None:
        _recombine(genes, rng)


@kernel
def _recombine(genes: Genes, rng: Rng) -> None:
    length = genes.shape[1]
    neighbours, place_of = np.empty((length, 4), np.int64), np.empty(length, np.int64)
    for row in range(0, len(genes), 2):
        for side in range(2):
            parent = genes[row + side]
            for locus in range(length):
                neighbours[parent[locus], 2 * side] = parent[locus - 1]
                neighbours[parent[locus - 1], 2 * side + 1] = parent[locus]
        for side in range(2):
            _walk(genes[row + side], neighbours, place_of, rng)


@kernel
def _walk(child: Genes, neighbours: Indices, place_of: Indices, rng: Rng) -> None:
    """Reorder the child from its first item on. The unused items are those not yet passed."""
    for locus in range(len(child)):
        place_of[child[locus]] = locus
    for locus in range(1, len(child)):
        options, least, ties = neighbours[child[locus - 1]], 5, 0
        source = locus + draw_index(rng, len(child) - locus)
        for slot in range(4):
            item = options[slot]
            if place_of[item] < locus:
                continue
            rank = -1 if _recurs(options, slot) else _unused(neighbours[item], place_of, locus)
            ties = 1 if rank < least else ties + (rank == least)
            if rank < least or (rank == least and draw_index(rng, ties) == 0):
                source, least = place_of[item], rank
        child[locus], child[source] = child[source], child[locus]
        place_of[child[source]], place_of[child[locus]] = source, locus


@inline_kernel
def _recurs(options: Indices, slot: int) -> bool:
    return slot < 2 and (options[slot] == options[2] or options[slot] == options[3])


@inline_kernel
def _unused(options: Indices, place_of: Indices, locus: int) -> int:
    count = 0
    for slot in range(4):
        count += place_of[options[slot]] >= locus and not _recurs(options, slot)
    return count
