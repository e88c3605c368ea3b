"""Which jobs must come before which."""

from dataclasses import dataclass
from functools import cached_property, partial
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np

from genepool.engine.arrays import Flags, Genes, Indices
from genepool.engine.core.genome import Repair
from genepool.engine.core.parts import FieldError
from genepool.engine.jit.kernel import kernel


@dataclass(eq=False)
class Precedences:
    names: list[Any]
    pairs: Indices
    """Rows of an earlier job and a later one."""

    def __post_init__(self) -> None:
        self._earlier: dict[int, list[int]] = {job: [] for job in range(len(self.names))}
        for earlier, later in self.pairs.tolist():
            self._earlier[later].append(earlier)
        try:
            self._possible_order = list(TopologicalSorter(self._earlier).static_order())
        except CycleError as error:
            cycle = " -> ".join(str(self.names[job]) for job in error.args[1])
            raise FieldError(f"These form a cycle: {cycle}") from None

    @cached_property
    def closure(self) -> Flags:
        """Whether one job must precede another, directly or not. Empty if none must."""
        size = len(self.names) if len(self.pairs) else 0
        follows = np.zeros((size, size), bool)
        for job in self._possible_order[:size]:
            follows[job] = follows[self._earlier[job]].any(axis=0)
            follows[job, self._earlier[job]] = True
        return np.ascontiguousarray(follows.T)

    def check(self, order: Genes) -> None:
        places = order.argsort()[self.pairs]
        for earlier, later in self.pairs[places[:, 0] > places[:, 1]].tolist():
            raise FieldError(f"{self.names[earlier]!r} must come before {self.names[later]!r}")

    @cached_property
    def restore(self) -> Repair:
        """Pulls the jobs that another waits for to just before it. Valid rows stay as they are."""
        lists = self._earlier.values()
        earlier = np.array([job for each in lists for job in each], np.int64)
        return partial(_pull_forward, earlier, np.cumsum([0, *map(len, lists)]))


@kernel
def _pull_forward(earlier: Indices, starts: Indices, orders: Genes) -> None:
    size = orders.shape[1]
    waiting, unchecked = np.empty(size, np.int64), np.empty(size, np.int64)
    for row in range(len(orders) if len(earlier) else 0):
        for job in range(size):
            unchecked[job] = starts[job]  # the next of its earlier jobs to look at; -1 once placed
        placed = 0
        for wanted in orders[row].copy():
            waiting[0], depth = wanted, int(unchecked[wanted] >= 0)
            while depth:
                job = waiting[depth - 1]
                if unchecked[job] == starts[job + 1]:
                    orders[row, placed], unchecked[job] = job, -1
                    placed, depth = placed + 1, depth - 1
                    continue
                needed = earlier[unchecked[job]]
                unchecked[job] += 1
                if unchecked[needed] >= 0:
                    waiting[depth], depth = needed, depth + 1
