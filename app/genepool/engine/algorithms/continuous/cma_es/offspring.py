"""The samples of one generation of CMA-ES, whose results may come in any order."""

from dataclasses import dataclass

import numpy as np

from genepool.engine.arrays import Flags, Floats, Indices
from genepool.engine.core.population import COST, ID, VIOLATION, Population, ranking
from genepool.engine.core.state import State
from genepool.engine.encodings.subspace import Subspace
from genepool.engine.jit.kernel import lean_kernel

Ranked = tuple[Floats, Indices, Flags]
"""Points, their order from the best, and which of them are injected rather than sampled."""

_IS_SCORED = ID
"""The row of the offspring's scores that ids would take, were they not known from the order."""


@dataclass(slots=True)
class Offspring(State):
    points: Floats
    """As drawn, before rounding and clipping. Those sent come first, in the order of ids."""
    scores: Floats
    """Until a result has come, `_IS_SCORED` is 0 and the violation is the one foreseen."""
    injected: Flags
    first_id: int
    late: Population | None = None
    """Points of earlier generations whose results came in during this one."""
    sent: int = 0
    received: int = 0

    @classmethod
    def of(cls, points: Floats, first_id: int) -> "Offspring":
        count = len(points)
        return cls(points, np.zeros((COST + 1, count)), np.zeros(count, bool), first_id)

    @property
    def unsent(self) -> int:
        return len(self.points) - self.sent

    @property
    def violation(self) -> Floats:
        return self.scores[VIOLATION]

    def count_known(self) -> int:
        return self.received + len(self.late or ())

    def is_complete(self) -> bool:
        return self.received == len(self.points)

    def extend(self, points: Floats) -> None:
        more = Offspring.of(points, 0)
        self.points = np.concatenate((self.points, points))
        self.scores = np.concatenate((self.scores, more.scores), axis=1)
        self.injected = np.concatenate((self.injected, more.injected))

    def prefer(self, predicted: Floats) -> None:
        """Queue the unsent samples by their predicted cost."""
        unsent = slice(self.sent, None)
        order = self.sent + np.lexsort((predicted[unsent], self.violation[unsent]))
        self.points[unsent], self.injected[unsent] = self.points[order], self.injected[order]
        self.violation[unsent] = self.violation[order]

    def send(self, most: int) -> Floats:
        points = self.points[self.sent : self.sent + most]
        self.sent += len(points)
        return points

    def receive(self, scored: Population, space: Subspace, may_differ: bool) -> None:
        """Take results, which if they `may_differ` can be for other points than were sent."""
        entered = _enter(scored.scores, self.first_id, self.scores)
        self.received += entered
        if entered < len(scored.genes):
            self.add_late(scored.take(np.flatnonzero(scored.ids < self.first_id)), space)
            scored = scored.take(np.flatnonzero(scored.ids >= self.first_id))
        if may_differ:
            rows = scored.ids - self.first_id
            points, sent = space.points(scored.genes), space.nearest(self.points[rows])
            replaced = (sent != points).any(axis=1)
            self.points[rows[replaced]], self.injected[rows[replaced]] = points[replaced], True

    def add_late(self, scored: Population, space: Subspace) -> None:
        late = Population(space.points(scored.genes), scored.scores.copy())
        self.late = self.late.join(late) if self.late else late

    def by_result(self) -> Ranked:
        if self.late is None and self.is_complete():
            return self.points, ranking(self.scores), self.injected
        rows = np.flatnonzero(self.scores[_IS_SCORED])
        known = Population(self.points, self.scores).take(rows)
        known = known.join(self.late) if self.late else known
        injected = np.append(self.injected[rows], np.ones(len(known) - len(rows), bool))
        return known.genes, ranking(known.scores), injected

    def by_prediction(self, predicted: Floats) -> Ranked:
        return self.points, np.lexsort((predicted, self.violation)), self.injected


@lean_kernel
def _enter(results: Floats, first_id: int, scores: Floats) -> int:
    """Enter the results that belong to this generation, and return how many do."""
    entered = 0
    for result in range(results.shape[1]):
        row = int(results[ID, result]) - first_id
        if row >= 0:
            scores[_IS_SCORED, row], scores[VIOLATION, row] = 1.0, results[VIOLATION, result]
            scores[COST, row] = results[COST, result]
            entered += 1
    return entered
