"""Gathers what a run has scored, for a search that starts from it.

What was scored is the truth, and a search's state is a cache of it. So a new run with `evaluated`
results and a run whose search has been discarded, after an upgrade, a correction or a change of
space, start in the same way.
"""

from collections import deque
from collections.abc import Iterable
from functools import reduce
from itertools import islice

import numpy as np
import orjson

from genepool.engine.arrays import Genes
from genepool.engine.core.best import best_members
from genepool.engine.core.duplicates import novel_rows
from genepool.engine.core.population import FOREIGN, ID, VIOLATION, Population
from genepool.engine.core.scoring import free_violation, score_outcomes
from genepool.engine.core.task import Outcome, Task
from genepool.engine.encodings.placement import place

_BATCH = 1000
_STAND_INS = 20
_MOST_BYTES = 64_000_000
"""Of a longer ledger, a search gets the best results and this much of the latest."""


def given_members(task: Task) -> Population:
    return _members(task, task.evaluated)


def ledger_members(task: Task, results: Iterable[tuple[bytes, Outcome]]) -> Population:
    """Turn a black box's results, with their candidates as JSON text, into members."""
    latest: deque[Population] = deque()
    best, remaining = task.empty_population(), iter(results)
    while batch := list(islice(remaining, _BATCH)):
        placed = (place(task, orjson.loads(text), outcome) for text, outcome in batch)
        latest.append(_members(task, list(filter(None, placed))))
        if (len(latest) - 1) * _BATCH * task.row_bytes > _MOST_BYTES:
            best = best_members(best.join(latest.popleft()))
    return reduce(Population.join, latest, best)


def judged_anew(task: Task, members: Population) -> Population:
    """Return a copy whose violations are those of the task's constraints as they are now."""
    judged = Population(members.genes, members.scores.copy())
    has_verdict = np.isfinite(judged.violation)
    judged.scores[VIOLATION, has_verdict] = free_violation(task, judged.genes)[has_verdict]
    judged.scores[ID] = FOREIGN
    # One that was turned away unscored, and would now be let in, has yet to be scored.
    return judged.take(np.flatnonzero((judged.violation > 0) | np.isfinite(judged.cost)))


def stand_ins(task: Task, known: Population, size: int | None) -> Population:
    """Choose a population: the best, or under noise, where those are partly luck, the latest."""
    size = size or _STAND_INS
    if task.noisy:
        return known.take(np.arange(len(known))[-size:])
    return known.fittest(size) if task.objectives == 1 else best_members(known)


def with_novel(known: Population, others: Population) -> Population:
    """Add those of `others` that repeat no known member, and no earlier one of their own."""
    return known.join(others.take(novel_rows(known.genes, others.genes))) if others else known


def _members(task: Task, results: list[tuple[Genes, Outcome]]) -> Population:
    if not results:
        return task.empty_population()
    rows, outcomes = zip(*results, strict=True)
    return score_outcomes(task, np.concatenate(rows), list(outcomes))
