"""A global search along every variable at once, for costs that are a sum over the variables.

Each line is searched as in Baudiš and Pošík's Brent-STEP: by a parabola where one promises a gain,
and otherwise by halving the interval in which a better point would need the least curvature.
"""

from dataclasses import dataclass

import numpy as np

from genepool.engine.algorithms.continuous.line_search.steps import choose_steps, record_steps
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
    places: Floats
    """For each line, the places tried so far, in rising order."""
    levels: Floats
    """What each place adds to the base's cost. NaN while it is awaited."""
    sizes: Indices
    fruitless: Indices
    """For each line, the results since its last gain."""
    trials: Floats
    """For each step under way: its ticket, line and place, and what turns its cost into a level."""
    turn: int = 0
    unmerged: int = 0
    """How many results have come since the best places were last tried together."""
    merge_id: int = -1
    merge_levels: Floats | None = None
    is_spent: bool = False
    has_met_interaction: bool = False

    @classmethod
    def start(cls, task: Task, base: Population) -> "LineSearch":
        space = Subspace.of(task, base.genes)
        n, places = len(space), space.points(base.genes).T.copy()
        sizes, fruitless = np.ones(n, np.int64), np.zeros(n, np.int64)
        cost = float(base.cost[0])
        return cls(space, cost, places, np.zeros((n, 1)), sizes, fruitless, np.empty((4, 0)))

    def propose(self, task: Task, rng: Rng, count: int | None, ticket: int) -> Genes:
        count = count or min(len(self.space), 200, 2_000_000 // self.space.base.size) + 1
        merged = self._merge(ticket)
        steps = self._step(task, count - len(merged), ticket + len(merged))
        missing = count - len(merged) - len(steps)
        self.is_spent = missing > 0 and not self.trials.size and self.merge_id < 0
        return np.concatenate((merged, steps, task.encoding.sample(missing, rng)))

    def learn(self, task: Task, rng: Rng, scored: Population) -> None:
        costs, ids = np.where(scored.violation > 0, np.inf, scored.cost), scored.scores[ID]
        # A constraint ties variables together.
        self.has_met_interaction |= bool(scored.violation[np.isfinite(scored.violation)].any())
        _, columns, rows = np.intersect1d(self.trials[ID], ids, True, return_indices=True)
        _, lines, places, offsets = self.trials.take(columns, 1)
        record_steps(self.places, self.levels, self.fruitless, lines, places, costs[rows] + offsets)
        self.trials = np.delete(self.trials, columns, axis=1)
        self.unmerged += len(rows)
        for row in np.flatnonzero(ids == self.merge_id):
            self._move_base(scored.genes[row : row + 1], float(costs[row]))

    def is_done(self, record: Population) -> bool:
        return self.is_spent or self.has_met_interaction

    def _open_lines(self, task: Task) -> Flags:
        most = max(_MAX_STORED // len(self.space), 8) if task.is_black_box else 1000
        return (self.fruitless < _PATIENCE) & (self.sizes < most)

    def _step(self, task: Task, count: int, ticket: int) -> Genes:
        space, n = self.space, len(self.space)
        if (growth := self.sizes.max() + count // n + 2 - self.places.shape[1]) > 0:
            room = np.full((n, growth + self.places.shape[1] // 4), np.nan)
            self.places = np.hstack((self.places, room))
            self.levels = np.hstack((self.levels, room))
        lines, places = np.empty(count, np.int64), np.empty(count)
        found = choose_steps(
            self.places,
            self.levels,
            self.sizes,
            self._open_lines(task),
            space.low,
            space.high,
            space.whole,
            RESOLUTION / 100 * abs(self.cost),
            self.turn,
            lines,
            places,
        )
        lines, places = lines[:found], places[:found]
        self.turn = int(lines[-1]) + 1 if found else 0
        trials = [ticket + np.arange(found), lines, places, np.full(found, -self.cost)]
        self.trials = np.concatenate((self.trials, trials), axis=1)
        genes = space.base.repeat(found, 0)
        genes[np.arange(found), space.loci[lines]] = places
        return genes

    def _merge(self, ticket: int) -> Genes:
        """Return the row with every line's best place, when it is due."""
        nothing = self.space.base[:0]
        if self.merge_id >= 0 or (self.unmerged < max(len(self.space), 8) and self.turn):
            return nothing
        lines, best = np.arange(len(self.space)), np.nanargmin(self.levels, axis=1)
        self.unmerged = 0
        if not (self.levels[lines, best] < 0).any():
            return nothing
        self.merge_id, self.merge_levels = ticket, self.levels[lines, best]
        return self.space.genes(self.places[lines, best][None])

    def _move_base(self, genes: Genes, cost: float) -> None:
        assert self.merge_levels is not None
        promised = -float(self.merge_levels.sum())
        rounding = 1e-9 * max(abs(self.cost), np.abs(self.merge_levels).max())
        self.has_met_interaction |= not self.cost - cost >= promised / 2 - rounding
        # Measuring levels from the new base keeps their digits for the small gains to come.
        self.levels -= self.merge_levels[:, None]
        self.trials[_OFFSET] -= self.merge_levels[self.trials[_LINE].astype(np.int64)]
        self.space.base, self.cost, self.merge_id = genes.copy(), cost, -1
