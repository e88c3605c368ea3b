"""Brent-STEP (Baudiš and Pošík, 2015): interleaved global line searches, for separable costs.

Each variable is searched by a parabola where one promises a gain, and otherwise by halving the
interval in which a better point would need the least curvature.
"""

from dataclasses import dataclass

import numpy as np

from genepool.engine.algorithms.continuous.line_search.steps import (
    Lines,
    choose_steps,
    record_steps,
)
from genepool.engine.algorithms.continuous.progress import RESOLUTION
from genepool.engine.algorithms.continuous.solver import Solver
from genepool.engine.arrays import Flags, Floats, Genes, Indices, Rng
from genepool.engine.core.population import ID, Population
from genepool.engine.core.task import Task
from genepool.engine.encodings.subspace import Subspace

_LINE, _OFFSET = 1, 3
_PATIENCE = 100
_MAX_STORED = 20_000


@dataclass(slots=True)
class LineSearch(Solver):
    space: Subspace
    """Its base is the row from which single variables are changed."""
    cost: float
    positions: Floats
    """For each line, the positions tried so far, in rising order."""
    deltas: Floats
    """What each position adds to the base's cost. NaN while it is awaited."""
    sizes: Indices
    stagnation: Indices
    """For each line, the results since its last gain."""
    trials: Floats
    """For each step under way: its id, line and position, and what turns its cost into a delta."""
    turn: int = 0
    unmerged: int = 0
    """How many results have come since the best positions were last tried together."""
    merge_id: int = -1
    merge_deltas: Floats | None = None
    is_exhausted: bool = False
    has_met_interaction: bool = False

    @classmethod
    def start(cls, task: Task, base: Population) -> "LineSearch":
        space = Subspace.of(task, base.genes)
        n, positions = len(space), space.points(base.genes).T.copy()
        sizes, stagnation = np.ones(n, np.int64), np.zeros(n, np.int64)
        cost = float(base.cost[0])
        return cls(space, cost, positions, np.zeros((n, 1)), sizes, stagnation, np.empty((4, 0)))

    def propose(self, task: Task, rng: Rng, count: int | None, first_id: int) -> Genes:
        count = count or min(len(self.space), 200, 2_000_000 // self.space.base.size) + 1
        merged = self._merge(first_id)
        steps = self._step(task, count - len(merged), first_id + len(merged))
        missing = count - len(merged) - len(steps)
        self.is_exhausted = missing > 0 and not self.trials.size and self.merge_id < 0
        return np.concatenate((merged, steps, task.encoding.sample(missing, rng)))

    def learn(self, task: Task, rng: Rng, scored: Population) -> None:
        costs, ids = np.where(scored.violation > 0, np.inf, scored.cost), scored.scores[ID]
        # A constraint ties variables together.
        self.has_met_interaction |= bool(scored.violation[np.isfinite(scored.violation)].any())
        _, columns, rows = np.intersect1d(self.trials[ID], ids, True, return_indices=True)
        _, lines, positions, offsets = self.trials.take(columns, 1)
        record_steps(
            self.positions, self.deltas, self.stagnation, lines, positions, costs[rows] + offsets
        )
        self.trials = np.delete(self.trials, columns, axis=1)
        self.unmerged += len(rows)
        for row in np.flatnonzero(ids == self.merge_id):
            self._move_base(scored.genes[row : row + 1], float(costs[row]))

    def is_done(self, incumbent: Population) -> bool:
        return self.is_exhausted or self.has_met_interaction

    def _open_lines(self, task: Task) -> Flags:
        most = max(_MAX_STORED // len(self.space), 8) if task.is_black_box else 1000
        return (self.stagnation < _PATIENCE) & (self.sizes < most)

    def _step(self, task: Task, count: int, first_id: int) -> Genes:
        space, n = self.space, len(self.space)
        if (growth := self.sizes.max() + count // n + 2 - self.positions.shape[1]) > 0:
            padding = np.full((n, growth + self.positions.shape[1] // 4), np.nan)
            self.positions = np.hstack((self.positions, padding))
            self.deltas = np.hstack((self.deltas, padding))
        tried = Lines(self.positions, self.deltas, self.sizes, space.low, space.high, space.whole)
        least_gain = RESOLUTION / 100 * abs(self.cost)
        lines, positions = choose_steps(tried, self._open_lines(task), least_gain, self.turn, count)
        found = len(lines)
        self.turn = int(lines[-1]) + 1 if found else 0
        trials = [first_id + np.arange(found), lines, positions, np.full(found, -self.cost)]
        self.trials = np.concatenate((self.trials, trials), axis=1)
        genes = space.base.repeat(found, 0)
        genes[np.arange(found), space.loci[lines]] = positions
        return genes

    def _merge(self, first_id: int) -> Genes:
        """Return the row with every line's best position, when it is due."""
        nothing = self.space.base[:0]
        if self.merge_id >= 0 or (self.unmerged < max(len(self.space), 8) and self.turn):
            return nothing
        lines, best = np.arange(len(self.space)), np.nanargmin(self.deltas, axis=1)
        self.unmerged = 0
        if not (self.deltas[lines, best] < 0).any():
            return nothing
        self.merge_id, self.merge_deltas = first_id, self.deltas[lines, best]
        return self.space.genes(self.positions[lines, best][None])

    def _move_base(self, genes: Genes, cost: float) -> None:
        assert self.merge_deltas is not None
        promised = -float(self.merge_deltas.sum())
        rounding = 1e-9 * max(abs(self.cost), np.abs(self.merge_deltas).max())
        self.has_met_interaction |= not self.cost - cost >= promised / 2 - rounding
        # Measuring deltas from the new base keeps their digits for the small gains to come.
        self.deltas -= self.merge_deltas[:, None]
        self.trials[_OFFSET] -= self.merge_deltas[self.trials[_LINE].astype(np.int64)]
        self.space.base, self.cost, self.merge_id = genes.copy(), cost, -1
