"""Finds unseen candidates for a search that keeps proposing ones already scored."""

from collections.abc import Callable

import numpy as np

from genepool.engine.arrays import Genes, Rng
from genepool.engine.core.scoring import free_violation
from genepool.engine.core.task import Task
from genepool.engine.operators.defaults import default_mutation

STALE_STREAK = 200
"""After this many proposals in a row that need no evaluation, the search gets help."""

_MUTATION_ROUNDS = 4


def find_unseen(task: Task, genes: Genes, rng: Rng, unseen: Callable[[Genes], Genes]) -> Genes:
    """Return at most `len(genes)` feasible, unseen rows: near the given ones, or else anywhere."""
    mutation, mutants, trials = default_mutation(task.genome), genes.copy(), []
    for _ in range(_MUTATION_ROUNDS):
        mutation.apply(mutants, task.genome, rng)
        task.encoding.repair(mutants, rng)
        trials.append(mutants.copy())
    immigrants = task.encoding.sample(_MUTATION_ROUNDS * len(genes), rng)
    task.encoding.repair(immigrants, rng)
    pool = np.concatenate((*trials, immigrants))
    return unseen(pool[free_violation(task, pool) == 0])[: len(genes)]


def is_hopeless(fruitless: int, space: int) -> bool:
    """Whether so many proposals have found nothing new that the constraints must leave nothing."""
    return fruitless >= max(20_000, 4 * space if space < 1_000_000 else 0)
