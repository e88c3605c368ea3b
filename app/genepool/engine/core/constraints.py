"""What a black box reported for each of its constraints, for the searches that model them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from genepool.engine.arrays import Floats, Indices
from genepool.engine.core.state import State


@dataclass(slots=True)
class Constraints(State):
    """A row per member. Replies may differ in length, and NaN stands where one gave no value."""

    inequalities: Floats
    """Each holds at 0 or less."""
    equalities: Floats
    """Each holds within the task's `tolerance` of 0."""

    @classmethod
    def unknown(cls, members: int) -> "Constraints":
        return cls(np.empty((members, 0)), np.empty((members, 0)))

    def take(self, members: Indices) -> "Constraints":
        return Constraints(self.inequalities.take(members, 0), self.equalities.take(members, 0))

    def join(self, other: "Constraints") -> "Constraints":
        return Constraints(
            _stack(self.inequalities, other.inequalities), _stack(self.equalities, other.equalities)
        )

    def excess(self, tolerance: float) -> Floats:
        """Return a column for each of both kinds that holds at 0 or less."""
        return np.hstack((self.inequalities, abs(self.equalities) - tolerance))


def padded(rows: Sequence[Sequence[float] | None]) -> Floats:
    table = np.full((len(rows), max((len(row or ()) for row in rows), default=0)), np.nan)
    for index, row in enumerate(rows):
        if row:
            table[index, : len(row)] = row
    return table


def _stack(upper: Floats, lower: Floats) -> Floats:
    table = np.full((len(upper) + len(lower), max(upper.shape[1], lower.shape[1])), np.nan)
    table[: len(upper), : upper.shape[1]] = upper
    table[len(upper) :, : lower.shape[1]] = lower
    return table
