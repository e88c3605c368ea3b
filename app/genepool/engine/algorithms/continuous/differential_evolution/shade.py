"""L-SHADE (Tanabe and Fukunaga, 2014) from one start. Each trial is judged as it comes back."""

from dataclasses import dataclass, field

import numpy as np

from genepool.engine.algorithms.continuous.differential_evolution import shade_trials
from genepool.engine.algorithms.continuous.differential_evolution.shade_trials import NO_TRIALS
from genepool.engine.algorithms.continuous.progress import ScoreTrend
from genepool.engine.algorithms.continuous.solver import Solver
from genepool.engine.arrays import Floats, Genes, Indices, Rng, Scores
from genepool.engine.core.population import ID, Population, copy_member, ranking
from genepool.engine.core.task import Task
from genepool.engine.encodings.subspace import numbers
from genepool.engine.jit.kernel import lean_kernel
from genepool.engine.jit.loci import copy_block
from genepool.engine.jit.rng import draw_indices

SMALLEST = 4
_MEMORY = 6
_P_BEST_SHARE = 0.11
_GENES_AT_ONCE = 4_000_000
"""A larger generation comes in parts, so that a job can be stopped in between."""


def shade_size(n: int, budget: int) -> int:
    """Return L-SHADE's 18 members per variable, or fewer if they would get few generations."""
    return max(min(18 * n, int(3 * (budget / n) ** 0.5), 500_000 // n), 10)


@dataclass(slots=True)
class ShadeSolver(Solver):
    first_size: int
    horizon: int
    """The evaluations over which the population shrinks, or 0 if it does not."""
    members: Population
    archive: Genes
    """For each place in the population, the parent last replaced there. They add diversity."""
    trend: ScoreTrend
    memory: Floats = field(default_factory=lambda: np.full((_MEMORY, 2), 0.5))
    successes: Floats = field(default_factory=lambda: np.zeros((2, 2)))
    trials: Floats = field(default_factory=NO_TRIALS.copy)
    """Those that are under way."""
    told: int = 0
    turn: int = 0
    in_generation: int = 0

    @classmethod
    def start(cls, task: Task, size: int, horizon: int, known: Population) -> "ShadeSolver":
        members = known.fittest(size)
        trend = ScoreTrend(window=2, memory=20, patience=100 + 2 * task.genome.length)
        return cls(size, horizon, members, members.genes.copy(), trend)

    @property
    def size(self) -> int:
        left = max(1 - self.told / self.horizon, 0) if self.horizon else 1
        return min(SMALLEST + round((self.first_size - SMALLEST) * left), self.first_size)

    def propose(self, task: Task, rng: Rng, count: int | None, first_id: int) -> Genes:
        genes, genome = self.members.genes, numbers(task)
        size, bounds = len(genes), (genome.low, genome.high)
        most = _GENES_AT_ONCE // genome.length
        if (missing := self.size - size) > 0:
            return self._initialize(task, rng, count or min(missing, most))
        count = count or min(size, most)
        trials = shade_trials.draw_settings(count, first_id, self.turn, size, self.memory, rng)
        p_best = ranking(self.members.scores)[: max(round(_P_BEST_SHARE * size), 2)]
        children = shade_trials.breed(genes, self.archive, p_best, trials, *bounds, rng)
        if genome.kind != "real" and genome.whole.any():
            kinds = genome.whole, genome.nominal
            shade_trials.mutate_discrete(children, genes, trials, *bounds, *kinds, rng)
        self.turn = (self.turn + count) % size
        self.trials = np.concatenate((self.trials, trials), axis=1) if self.trials.size else trials
        return children

    def learn(self, task: Task, rng: Rng, scored: Population) -> None:
        trials = self.trials
        if not trials.size or (task.asynchronous and scored.ids.min() < trials[ID, 0]):
            scored = self._adopt_initial(task, scored)
        columns = trials[ID].searchsorted(scored.scores[ID])
        own, told = (self.members.genes, self.members.scores, self.archive), len(columns)
        shade_trials.select(*own, scored.genes, scored.scores, trials, columns, self.successes)
        self.trials = NO_TRIALS if told == trials.shape[1] else np.delete(trials, columns, axis=1)
        self.told += told
        self.in_generation += told
        if self.in_generation >= len(self.archive) > 1:
            shade_trials.update_memory(self.successes, self.memory)
            self.in_generation = 0
            self.trend.update(self.members.scores)
            self._shrink()

    def adopt(self, task: Task, immigrants: Population) -> None:
        self.members = self.members.join(immigrants.without_constraints())
        self.archive = np.concatenate((self.archive, immigrants.genes))
        self._shrink()

    def is_done(self, incumbent: Population) -> bool:
        return 0 < self.horizon <= self.told or self.trend.is_over(self.members)

    def population(self) -> Population:
        return self.members

    def centre(self) -> Genes | None:
        return np.median(self.members.genes, axis=0)[None] if len(self.members) else None

    def _initialize(self, task: Task, rng: Rng, count: int) -> Genes:
        """Return new members: a mutant of the best for each known result, then random ones."""
        genes, known = task.encoding.sample(count, rng), np.count_nonzero(self.members.ids < 0)
        bred = min(count, 2 * int(known) - len(self.members))
        if known >= SMALLEST and bred > 0:
            ranked = self.members.fittest(len(self.members)).genes
            best = ranked[draw_indices(rng, len(ranked) // SMALLEST, bred)]
            first, second = (ranked[draw_indices(rng, len(ranked), bred)] for _ in range(2))
            genes[:bred] = np.where(numbers(task).nominal, best, best + (first - second) / 4)
        return genes

    def _adopt_initial(self, task: Task, scored: Population) -> Population:
        """Take in the results that are no trials, and return the others."""
        is_trial = np.isin(scored.scores[ID], self.trials[ID])
        self.adopt(task, scored.take(np.flatnonzero(~is_trial)))
        return scored.take(np.flatnonzero(is_trial))

    def _shrink(self) -> None:
        genes, scores, size = self.members.genes, self.members.scores, self.size
        if len(genes) > size:
            _compact(genes, scores, self.archive, np.sort(ranking(scores)[:size]))
            self.members = Population(genes[:size], scores[:, :size].copy())
            self.archive = self.archive[:size]


@lean_kernel
def _compact(genes: Genes, scores: Scores, archive: Genes, kept: Indices) -> None:
    """The last of the kept fill the places of the others, so most trials keep their target."""
    first, last = 0, len(kept) - 1
    for place in range(len(kept)):
        if kept[first] == place:
            first += 1
        else:
            copy_member(genes, scores, kept[last], genes, scores, place)
            copy_block(archive[place], archive[kept[last]])
            last -= 1
