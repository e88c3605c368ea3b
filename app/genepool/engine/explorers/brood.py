"""The samples of one generation of CMA-ES, while their results trickle in."""

from dataclasses import dataclass

import numpy as np

from genepool.engine.arrays import Flags, Floats
from genepool.engine.explorers.explorer import Subspace
from genepool.engine.population import COST, TICKET, VIOLATION, ranking
from genepool.engine.state import State

Ranked = tuple[Floats, Floats, Flags]
"""Points, their ranks, and which of them are foreign."""


@dataclass(slots=True)
class Brood(State):
    points: Floats
    """As drawn, before rounding and clipping. Those sent come first, in the order of tickets."""
    scores: Floats
    """A cost is NaN until it is known."""
    foreign: Flags
    late_points: Floats
    """Results of earlier generations that came in during this one."""
    late_scores: Floats
    sent: int = 0

    @classmethod
    def of(cls, points: Floats) -> "Brood":
        scores = np.zeros((COST + 1, len(points)))
        scores[COST] = np.nan
        return cls(points, scores, np.zeros(len(points), bool), points[:0], scores[:, :0])

    @property
    def unsent(self) -> int:
        return len(self.points) - self.sent

    @property
    def violation(self) -> Floats:
        return self.scores[VIOLATION]

    def count_known(self) -> int:
        return int(np.count_nonzero(~np.isnan(self.scores[COST]))) + len(self.late_points)

    def is_complete(self) -> bool:
        return not np.isnan(self.scores[COST]).any()

    def extend(self, points: Floats) -> None:
        more = Brood.of(points)
        self.points = np.concatenate((self.points, points))
        self.scores = np.concatenate((self.scores, more.scores), axis=1)
        self.foreign = np.concatenate((self.foreign, more.foreign))

    def prefer(self, predicted: Floats) -> None:
        """Queue the unsent samples by their promise."""
        unsent = slice(self.sent, None)
        order = self.sent + np.lexsort((predicted[unsent], self.violation[unsent]))
        self.points[unsent], self.foreign[unsent] = self.points[order], self.foreign[order]
        self.violation[unsent] = self.violation[order]

    def send(self, most: int, ticket: int) -> Floats:
        first, self.sent = self.sent, min(self.sent + most, len(self.points))
        self.scores[TICKET, first : self.sent] = np.arange(ticket, ticket + self.sent - first)
        return self.points[first : self.sent]

    def receive(self, points: Floats, scores: Floats, space: Subspace | None) -> None:
        """Take results. With a space, check whether the run scored other points instead."""
        rows = (scores[TICKET] - self.scores[TICKET, 0]).astype(np.int64)
        if rows.min() < 0:
            self.add_late(points[rows < 0], scores[:, rows < 0])
            points, scores, rows = points[rows >= 0], scores[:, rows >= 0], rows[rows >= 0]
        self.scores[:, rows] = scores
        if space and (replaced := (space.nearest(self.points[rows]) != points).any(axis=1)).any():
            self.points[rows[replaced]], self.foreign[rows[replaced]] = points[replaced], True

    def add_late(self, points: Floats, scores: Floats) -> None:
        self.late_points = np.concatenate((self.late_points, points))
        self.late_scores = np.concatenate((self.late_scores, scores), axis=1)

    def by_result(self) -> Ranked:
        points, scores, foreign = self.points, self.scores, self.foreign
        if len(self.late_points) or not self.is_complete():
            known = ~np.isnan(scores[COST])
            points = np.concatenate((points[known], self.late_points))
            scores = np.concatenate((scores[:, known], self.late_scores), axis=1)
            foreign = np.append(foreign[known], np.ones(len(self.late_points), bool))
        return points, _ranks(scores), foreign

    def by_prediction(self, predicted: Floats) -> Ranked:
        return self.points, _ranks(np.vstack((self.scores[:COST], predicted))), self.foreign


def _ranks(scores: Floats) -> Floats:
    return ranking(scores).argsort().astype(float)
