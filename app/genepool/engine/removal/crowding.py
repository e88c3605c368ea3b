from typing import Literal

import numpy as np
from pydantic import Field

from genepool.engine.arrays import Floats, Genes, Indices, Rng
from genepool.engine.genomes import Genome
from genepool.engine.kernel import inline_kernel, kernel
from genepool.engine.loci import gene_distance
from genepool.engine.operators import Removal
from genepool.engine.population import Population, is_better
from genepool.engine.rng import draw_index


class MostSimilar(Removal):
    """Crowding: a child replaces the member most like it, so that several niches can last.

    Where members go without a successor, a random one meets the one most like it, and the worse
    of the two goes.
    """

    type: Literal["most_similar"] = "most_similar"
    window: int = Field(20, ge=1, le=1000)
    """The crowding factor: how many random members are compared."""

    def choose(
        self, members: Population, count: int, spared: Indices, genome: Genome, rng: Rng
    ) -> Indices:
        pool = _all_but(spared, len(members))
        _thin(members.genes, members.scores, pool, count, genome.scales, self.window, rng)
        return pool[len(pool) - count :]

    def make_room(
        self, members: Population, arrivals: Population, spared: Indices, genome: Genome, rng: Rng
    ) -> Indices:
        pool = _all_but(spared, len(members))
        return _crowd(members.genes, arrivals.genes, pool, genome.scales, self.window, rng)


def _all_but(spared: Indices, size: int) -> Indices:
    return np.delete(np.arange(size), spared) if len(spared) else np.arange(size)


@inline_kernel
def _move_nearest_last(
    genes: Genes, probe: Genes, pool: Indices, scales: Floats, window: int, rng: Rng
) -> None:
    nearest, least = 0, np.inf
    for seen in range(min(window, len(pool))):
        drawn = seen + draw_index(rng, len(pool) - seen)
        pool[seen], pool[drawn] = pool[drawn], pool[seen]
        distance = gene_distance(genes, pool[seen], probe, scales)
        if distance < least:
            nearest, least = seen, distance
    pool[nearest], pool[-1] = pool[-1], pool[nearest]


@kernel
def _crowd(
    genes: Genes, arrivals: Genes, pool: Indices, scales: Floats, window: int, rng: Rng
) -> Indices:
    places = np.empty(len(arrivals), np.int64)
    for row in range(len(arrivals)):
        left = len(pool) - row
        _move_nearest_last(genes, arrivals[row], pool[:left], scales, window, rng)
        places[row] = pool[left - 1]
    return places


@kernel
def _thin(
    genes: Genes, scores: Floats, pool: Indices, count: int, scales: Floats, window: int, rng: Rng
) -> None:
    """Gather those that go at the end of the pool."""
    for last in range(len(pool) - 1, max(len(pool) - 1 - count, 0), -1):
        drawn = draw_index(rng, last + 1)
        pool[drawn], pool[last] = pool[last], pool[drawn]
        _move_nearest_last(genes, genes[pool[last]], pool[:last], scales, window, rng)
        if is_better(scores, pool[last], pool[last - 1]):
            pool[last - 1], pool[last] = pool[last], pool[last - 1]
