"""(μ + λ) survival: members and offspring form one pool, whose best stay, from best to worst."""

from collections.abc import Callable

import numpy as np

from genepool.engine.arrays import Genes, Indices, Rng, Scores
from genepool.engine.jit.closure import glue
from genepool.engine.jit.kernel import kernel
from genepool.engine.jit.loci import copy_block

Survivors = Callable[[Scores, int, Rng], Indices]
"""From `(scores, size, rng)` to that many members, from best to worst."""


@glue
def select_survivors(
    survivors: Survivors,
    size: int,
    genes: Genes,
    scores: Scores,
    new_genes: Genes,
    new_scores: Scores,
    rng: Rng,
) -> tuple[Genes, Scores]:
    # Offspring come first and so win ties, which lets the population cross a plateau.
    pool = _side_by_side(new_scores, scores)
    return _gather(new_genes, genes, pool, survivors(pool, min(size, pool.shape[1]), rng))


@kernel
def in_place(
    select: Callable[..., tuple[Genes, Scores]],
    genes: Genes,
    scores: Scores,
    new_genes: Genes,
    new_scores: Scores,
    rng: Rng,
) -> None:
    kept_genes, kept_scores = select(genes, scores, new_genes, new_scores, rng)
    copy_block(genes, kept_genes)
    copy_block(scores, kept_scores)


@kernel
def _side_by_side(first: Scores, second: Scores) -> Scores:
    joined = np.empty((len(first), first.shape[1] + second.shape[1]))
    for row in range(len(joined)):
        copy_block(joined[row, : first.shape[1]], first[row])
        copy_block(joined[row, first.shape[1] :], second[row])
    return joined


@kernel
def _gather(first: Genes, second: Genes, pool: Scores, kept: Indices) -> tuple[Genes, Scores]:
    """Take genes as if from both arrays joined, which for long genomes would be most of a step."""
    genes = np.empty((len(kept), first.shape[1]), first.dtype)
    scores = np.empty((len(pool), len(kept)))
    for place, member in enumerate(kept):
        is_first = member < len(first)
        copy_block(genes[place], first[member] if is_first else second[member - len(first)])
        for row in range(len(pool)):
            scores[row, place] = pool[row, member]
    return genes, scores
