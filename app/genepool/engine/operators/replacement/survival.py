"""How scored children join a population. With its settings bound, each way is an `Admit`."""

from collections.abc import Callable
from functools import partial

import numpy as np

from genepool.engine.arrays import Genes, Indices, Rng, Scores
from genepool.engine.core.operators import Choose, ChoosePlaces
from genepool.engine.core.population import COST, VIOLATION, beats, best_member, copy_member
from genepool.engine.core.top_k import all_but, top_members
from genepool.engine.jit.closure import glue
from genepool.engine.jit.kernel import kernel, lean_kernel
from genepool.engine.jit.loci import copy_block, copy_into

Elite = Callable[[Scores], Indices]
Thin = Callable[[Genes, Scores, int, Rng], Indices]


def bind_elite(count: int) -> Elite:
    """Return the call that finds so many of the best members."""
    return partial(_best_if_any if count < 2 else top_members, count)


def bind_thinning(choose: Choose, elite: Elite) -> Thin:
    """Return the call from `(genes, scores, size, rng)` to the members that a removal leaves."""
    return partial(_survivors, choose, elite)


@glue
def replace_generation(
    elite: Elite, genes: Genes, scores: Scores, new_genes: Genes, new_scores: Scores, rng: Rng
) -> None:
    """The children replace all but the elite."""
    _keep(genes, scores, elite(scores), genes, scores)
    _write(new_genes, new_scores, genes, scores, len(genes) - len(new_genes))


@glue
def join_and_thin(
    thin: Thin,
    genes: Genes,
    scores: Scores,
    new_genes: Genes,
    new_scores: Scores,
    rng: Rng,
) -> None:
    """The children join the members, and a removal rule brings them back to their number."""
    size = len(genes) + len(new_genes)
    all_genes = np.empty((size, genes.shape[1]), genes.dtype)
    all_scores = np.empty((len(scores), size))
    # Of equals the earlier one counts as the worse, so children can cross a plateau.
    _write(genes, scores, all_genes, all_scores, 0)
    _write(new_genes, new_scores, all_genes, all_scores, len(genes))
    _keep(all_genes, all_scores, thin(all_genes, all_scores, len(genes), rng), genes, scores)


@glue
def replace_members(
    choose_places: ChoosePlaces,
    elite: Elite,
    if_no_worse: bool,
    genes: Genes,
    scores: Scores,
    new_genes: Genes,
    new_scores: Scores,
    rng: Rng,
) -> None:
    """Each child takes a member's place: always, or only `if_no_worse` than that member."""
    places = choose_places(genes, scores, new_genes, new_scores, elite(scores), rng)
    _replace(genes, scores, new_genes, new_scores, places, if_no_worse)


@glue
def _survivors(
    choose: Choose, elite: Elite, genes: Genes, scores: Scores, size: int, rng: Rng
) -> Indices:
    return all_but(choose(genes, scores, len(genes) - size, elite(scores), rng), len(genes))


@kernel
def _best_if_any(count: int, scores: Scores) -> Indices:
    best = np.empty(count, np.int64)
    if count:
        best[0] = best_member(scores)
    return best


@lean_kernel
def _keep(genes: Genes, scores: Scores, kept: Indices, to_genes: Genes, to_scores: Scores) -> None:
    """Copy members to the front. In rising order, that also works within one population."""
    for place in range(len(kept)):
        copy_member(genes, scores, kept[place], to_genes, to_scores, place)


@lean_kernel
def _write(genes: Genes, scores: Scores, to_genes: Genes, to_scores: Scores, first: int) -> None:
    copy_block(to_genes[first : first + len(genes)], genes)
    for row in range(len(scores)):
        copy_into(to_scores[row, first : first + len(genes)], scores[row])


@lean_kernel
def _replace(
    genes: Genes, scores: Scores, new_genes: Genes, new: Scores, places: Indices, if_no_worse: bool
) -> None:
    for child, place in enumerate(places):
        violation, cost = scores[VIOLATION, place], scores[COST, place]
        if not (if_no_worse and beats(violation, cost, new[VIOLATION, child], new[COST, child])):
            copy_member(new_genes, new, child, genes, scores, place)
