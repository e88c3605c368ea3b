"""Finds unseen candidates for a search that keeps proposing ones already scored."""

from collections.abc import Callable

import numpy as np

from genepool.engine.arrays import Genes, Rng
from genepool.engine.core.duplicates import first_occurrences
from genepool.engine.core.scoring import free_violation
from genepool.engine.core.task import Task
from genepool.engine.operators.defaults import default_mutation

STALE_STREAK = 200
"""After this many proposals in a row that need no evaluation, the search gets help."""

_MUTATION_ROUNDS = 4
_SURVEY = 100_000


def find_unseen(task: Task, genes: Genes, rng: Rng, unseen: Callable[[Genes], Genes]) -> Genes:
    """Return at most `len(genes)` feasible, unseen rows: near the given ones, or else anywhere."""
    mutation, mutants, trials = default_mutation(task.genome), genes.copy(), []
    for _ in range(_MUTATION_ROUNDS):
        mutation.apply(mutants, task.genome, rng)
        task.encoding.repair(mutants, rng)
        trials.append(mutants.copy())
    pool = np.concatenate((*trials, _sample(task, _MUTATION_ROUNDS * len(genes), rng)))
    found = unseen(_feasible(task, pool))
    if not len(found) and is_surveyable(task):
        pool = _sample(task, _SURVEY, rng)
        found = unseen(_feasible(task, pool[first_occurrences(pool)]))
    return found[: len(genes)]


def is_surveyable(task: Task) -> bool:
    """Whether the space is so small that `find_unseen` misses nothing."""
    is_small = task.encoding.count_candidates() <= _SURVEY // 100
    return is_small and task.row_bytes <= 256


def patience(space: int) -> int:
    """Return how many proposals must find nothing new to show that nothing is left."""
    return max(20_000, 4 * space if space < 1_000_000 else 0)


def _sample(task: Task, count: int, rng: Rng) -> Genes:
    genes = task.encoding.sample(count, rng)
    task.encoding.repair(genes, rng)
    return genes


def _feasible(task: Task, genes: Genes) -> Genes:
    return genes[free_violation(task, genes) == 0]
