"""Scored individuals, and the one order in which they are compared.

Inside the engine every objective is a cost to minimize. The order follows the feasibility
rules (Deb, 2000): less violation first, then less cost. A failure has infinite violation and cost.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from genepool.engine.arrays import Flags, Floats, Genes, Indices, Scores
from genepool.engine.core.constraints import Constraints
from genepool.engine.core.state import State
from genepool.engine.jit.kernel import inline_kernel, nan_free_kernel

ID, VIOLATION, COST = 0, 1, 2
"""The rows of a score table, which has a column per member and a cost row per objective."""

FOREIGN = -1
"""The id of a member that this run did not propose."""


@dataclass(slots=True)
class Population(State):
    genes: Genes
    scores: Scores
    constraints: Constraints | None = None
    """A black box's own values, if it gave any. `take` and `join` keep them, but whatever changes
    members in place does not, and so starts from `without_constraints`."""

    def __len__(self) -> int:
        return len(self.genes)

    @property
    def ids(self) -> Indices:
        """How many candidates the run had asked for before each member, and so its age."""
        return self.scores[ID].astype(np.int64)

    @property
    def violation(self) -> Floats:
        return self.scores[VIOLATION, :]

    @property
    def cost(self) -> Floats:
        """The first objective."""
        return self.scores[COST, :]

    @property
    def costs(self) -> Floats:
        """Every objective, as a row per member."""
        return self.scores[COST:].T

    def take(self, members: Indices) -> "Population":
        constraints = self.constraints and self.constraints.take(members)
        return Population(self.genes.take(members, 0), self.scores.take(members, 1), constraints)

    def put(self, members: Indices | slice, newcomers: "Population") -> None:
        self.genes[members] = newcomers.genes
        self.scores[:, members] = newcomers.scores

    def join(self, other: "Population") -> "Population":
        has_constraints = self.constraints or other.constraints
        return Population(
            np.concatenate((self.genes, other.genes)),
            np.concatenate((self.scores, other.scores), axis=1),
            has_constraints and self.reported().join(other.reported()),
        )

    def reported(self) -> Constraints:
        """Return `constraints`, with no columns if there are none."""
        return self.constraints or Constraints.unknown(len(self))

    def without_constraints(self) -> "Population":
        return Population(self.genes, self.scores) if self.constraints else self

    def beats(self, others: "Population") -> Flags:
        """Return whether each member is better than its counterpart, or than the only other."""
        return python_beats(self.violation, self.cost, others.violation, others.cost)

    def fittest(self, count: int) -> "Population":
        return self.take(ranking(self.scores)[:count])


def ranking(scores: Scores, stable: bool = True) -> Indices:
    """Return the members from best to worst. If `stable`, ties keep their order."""
    if np.count_nonzero(scores[VIOLATION]):
        return np.lexsort((scores[COST], scores[VIOLATION]))
    return scores[COST, :].argsort(stable=stable)


def mean_ranks(scores: Scores) -> Floats:
    """Return each member's rank, from 0 for the best. Equal members share theirs."""
    order, ranks = ranking(scores), np.empty(scores.shape[1])
    ranked = scores[VIOLATION:].take(order, 1)
    level = np.append(0, (ranked[:, 1:] != ranked[:, :-1]).any(axis=0).cumsum())
    ties = np.bincount(level)
    ranks[order] = (ties.cumsum() - (ties + 1) / 2)[level]
    return ranks


@inline_kernel
def beats(violation: float, cost: float, other_violation: float, other_cost: float) -> bool:
    return (violation < other_violation) | ((violation == other_violation) & (cost < other_cost))


python_beats: Any = getattr(beats, "py_func", beats)
"""The same order outside kernels, for numbers or arrays, with nothing to compile."""


@inline_kernel
def is_better(scores: Scores, member: int, other: int) -> bool:
    first, second = np.uint64(member), np.uint64(other)  # unsigned indices skip a wrap-around test
    return beats(
        scores[VIOLATION, first],
        scores[COST, first],
        scores[VIOLATION, second],
        scores[COST, second],
    )


@nan_free_kernel
def best_member(scores: Scores) -> int:
    """Return the first of the best members."""
    violations, costs = scores[VIOLATION], scores[COST]
    violation = cost = np.inf
    for member in range(len(costs)):
        violation = violations[member] if violations[member] < violation else violation
    for member in range(len(costs)):
        contender = costs[member] if violations[member] == violation else np.inf
        cost = contender if contender < cost else cost
    for member in range(len(costs)):
        if (costs[member] == cost) & (violations[member] == violation):
            return member
    return 0


@inline_kernel
def exact_scale(low: float, high: float) -> float:
    """Return a power of two, which rescales without rounding, that brings a range near to 1."""
    exponent = math.frexp(-low if -low > high else high)[1]
    return math.ldexp(1.0, 1000 if exponent < -1000 else -1000 if exponent > 1000 else -exponent)


@inline_kernel
def copy_member(
    genes: Genes, scores: Scores, member: int, to_genes: Genes, to_scores: Scores, place: int
) -> None:
    for column in range(genes.shape[1]):
        to_genes[place, column] = genes[member, column]
    for row in range(len(scores)):
        to_scores[row, place] = scores[row, member]
