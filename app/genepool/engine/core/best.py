"""The best that a run has ever seen: one incumbent, or a front for several objectives."""

import moocore
import numpy as np

from genepool.engine.arrays import Genes, Scores
from genepool.engine.core.population import (
    COST,
    ID,
    VIOLATION,
    Population,
    beats,
    best_member,
    copy_member,
)
from genepool.engine.jit.kernel import inline_kernel, lean_kernel

_FEW = 8


def no_incumbent(empty: Population) -> Population:
    """Return a placeholder for the incumbent: a failure, which any score beats."""
    genes = np.zeros((1, empty.genes.shape[1]), empty.genes.dtype)
    return Population(genes, np.full((len(empty.scores), 1), np.inf))


@lean_kernel
def challenge(genes: Genes, scores: Scores, best_genes: Genes, best_scores: Scores) -> bool:
    """Replace the incumbent in place if a member is better, and return whether one was."""
    contender = best_member(scores)
    violation, cost = scores[VIOLATION, contender], scores[COST, contender]
    held_violation, held_cost = best_scores[VIOLATION, 0], best_scores[COST, 0]
    better = beats(violation, cost, held_violation, held_cost)
    # The older candidate wins a tie, whichever result arrived first.
    tied = violation == held_violation and cost == held_cost
    if better or (tied and scores[ID, contender] < best_scores[ID, 0]):
        copy_member(genes, scores, contender, best_genes, best_scores, 0)
    return better


@inline_kernel
def reaches(best_scores: Scores, target: float) -> bool:
    """Whether the incumbent is feasible and costs no more than the target."""
    return bool(best_scores[COST, 0] <= target and best_scores[VIOLATION, 0] == 0)


def best_members(population: Population) -> Population:
    """Return the feasible members that none dominates, or else the least violating one.

    With one objective that is the best member. The order does not depend on the input's.
    """
    scores = population.scores
    order = np.lexsort((scores[ID], *scores[: VIOLATION - 1 : -1]))
    feasible = order[scores[VIOLATION, order] == 0]
    if not len(feasible) or len(scores) == COST + 1:
        return population.take(order[np.isfinite(scores[VIOLATION, order])][:1])
    costs = population.costs[feasible]
    feasible = feasible[np.append(True, (costs[1:] != costs[:-1]).any(axis=1))]
    return population.take(feasible[moocore.is_nondominated(population.costs[feasible])])


def widen(front: Population, scored: Population) -> Population:
    """Return the best of both, in no set order. A few newcomers cost one pass over `front`."""
    if len(scored) > _FEW or front.violation[0] > 0:
        return best_members(front.join(scored)) or front
    for member in np.flatnonzero(scored.violation == 0):
        newcomer = scored.take(np.array([member]))
        held, offered = front.scores[COST:], newcomer.scores[COST:]
        covering, covered = (held <= offered).all(axis=0), (held >= offered).all(axis=0)
        # The older candidate wins a tie, whichever result arrived first.
        if not (covering & (~covered | (front.scores[ID] <= newcomer.scores[ID]))).any():
            front = front.take(np.flatnonzero(~covered)).join(newcomer)
    return front


def thinned(front: Population, size: int) -> Population:
    """Return the best member in each objective, and as many of the newest as make up the size."""
    priority = front.scores[ID].copy()
    priority[front.costs.argmin(axis=0)] = np.inf
    return front.take(np.argsort(priority, kind="stable")[-size:])
