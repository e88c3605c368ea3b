"""Turns fitness into scores. All fitness enters here, to be checked for shape and failures."""

import math

import numpy as np

from genepool.engine.arrays import Floats, Genes, Scores
from genepool.engine.core.constraints import Constraints, padded
from genepool.engine.core.population import COST, FOREIGN, ID, VIOLATION, Population
from genepool.engine.core.task import Outcome, Task
from genepool.engine.jit.kernel import lean_kernel

INELIGIBLE = 1e30
"""The violation of an estimate. It ranks below every real result, but models learn its costs."""


def score(
    task: Task, genes: Genes, fitness: Floats, constraints: Floats, first_id: int
) -> tuple[Population, int]:
    """Return the scored members and how many of them failed."""
    signs = task.signs
    scores = np.empty((COST + len(signs), len(genes)))
    failures = fill_scores(signs, constraints, fitness, first_id, scores)
    return Population(genes, scores), failures


def score_outcomes(task: Task, genes: Genes, outcomes: list[Outcome]) -> Population:
    fitness = np.empty((len(genes), task.objectives))
    for row, outcome in enumerate(outcomes):
        fitness[row] = math.nan if outcome.fitness is None else outcome.fitness
    reported = Constraints(
        padded([each.constraints for each in outcomes]),
        padded([each.equalities for each in outcomes]),
    )
    excess = np.fmax(reported.excess(task.tolerance), 0.0)
    scored, _ = score(task, genes, fitness, excess, 0)
    scored.constraints = reported if excess.size else None
    scored.scores[VIOLATION] += free_violation(task, genes)
    scored.scores[ID] = FOREIGN
    if estimates := [row for row, each in enumerate(outcomes) if each.is_estimate]:
        scored.scores[VIOLATION, estimates] = np.maximum(scored.violation[estimates], INELIGIBLE)
    return scored


def eligible(members: Population) -> Population:
    """Return the members that are not estimates."""
    is_measured = members.violation != INELIGIBLE
    return members if is_measured.all() else members.take(np.flatnonzero(is_measured))


def free_violation(task: Task, genes: Genes) -> Floats:
    """Return how far each row breaks the constraints that cost nothing to check."""
    constraints = task.constraints(task.encoding.values(genes))
    unscored = np.zeros((len(genes), task.objectives))
    return score(task, genes, unscored, constraints, 0)[0].violation


def to_fitness(task: Task, costs: Floats) -> float | list[float] | None:
    """Turn one member's costs back into the user's sign, or None if it has no score."""
    if not np.isfinite(costs).all():
        return None
    fitness: list[float] = (costs * task.signs + 0.0).tolist()
    return fitness if task.objectives > 1 else fitness[0]


@lean_kernel
def fill_scores(
    signs: Floats, constraints: Floats, fitness: Floats, first_id: int, scores: Scores
) -> int:
    """Write a score table, and return how many of its members failed."""
    count, values = scores.shape[1], fitness.flat
    assert len(fitness) == count and fitness.size == count * len(signs)
    for member in range(count):
        scores[ID, member] = first_id + member
        scores[VIOLATION, member] = 0.0
    for column in range(constraints.shape[1]):
        for member in range(count):
            excess = constraints[member, column]
            scores[VIOLATION, member] += 0.0 if excess <= 0.0 else excess
    for objective in range(len(signs)):
        sign = signs[objective]
        for member in range(count):
            cost = values[np.uint64(member * len(signs) + objective)] * sign
            scores[COST + objective, member] = cost
            scores[VIOLATION, member] += cost - cost  # NaN unless the cost is finite
    failures = 0
    for member in range(count):
        if not scores[VIOLATION, member] < math.inf:
            failures += 1
            for row in range(VIOLATION, len(scores)):
                scores[row, member] = math.inf
    return failures
