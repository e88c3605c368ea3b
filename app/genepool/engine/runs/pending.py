"""Candidates that have been asked for and not yet told."""

from dataclasses import dataclass

import numpy as np

from genepool.engine.arrays import Floats, Genes, Indices
from genepool.engine.core.constraints import Constraints
from genepool.engine.core.population import ID, VIOLATION, Population

UNISSUED, SCORED = -1, -2


@dataclass(slots=True)
class Pending:
    members: Population
    awaited: Indices
    """For each member: the number of the evaluation that it waits for, `UNISSUED` or `SCORED`."""

    @classmethod
    def of(cls, scored: Population) -> "Pending":
        return cls(scored, np.full(len(scored), SCORED))

    def __len__(self) -> int:
        return len(self.awaited)

    def add(self, genes: Genes, first_id: int) -> None:
        scores = np.full((len(self.members.scores), len(genes)), np.inf)
        scores[ID] = first_id + np.arange(len(genes))
        self.extend(Pending(Population(genes, scores), np.full(len(genes), UNISSUED)))

    def take(self, rows: Indices) -> "Pending":
        return Pending(self.members.take(rows), self.awaited[rows])

    def extend(self, other: "Pending") -> None:
        self.members = self.members.join(other.members)
        self.awaited = np.concatenate((self.awaited, other.awaited))

    def unissued(self) -> Indices:
        return np.flatnonzero(self.awaited == UNISSUED)

    def fill(
        self, rows: Indices, scores: Floats, constraints: Constraints | None = None
    ) -> Population:
        """Give these rows their scores, and return them with their own ids."""
        if constraints:
            sources = np.arange(len(self))
            sources[rows] = len(self) + np.arange(len(rows))
            self.members.constraints = self.members.reported().join(constraints).take(sources)
        self.members.scores[VIOLATION:, rows] = scores[VIOLATION:]
        self.awaited[rows] = SCORED
        return self.members.take(rows)

    def is_complete(self) -> bool:
        return bool((self.awaited == SCORED).all())

    def scored(self) -> Population:
        return self.members.take(np.flatnonzero(self.awaited == SCORED))

    def pop_scored(self) -> Population:
        scored, rest = self.scored(), np.flatnonzero(self.awaited != SCORED)
        self.members, self.awaited = self.members.take(rest), self.awaited[rest]
        return scored
