"""One run of Tanabe and Fukunaga's L-SHADE, in which each trial is judged as it comes back."""

import math
from dataclasses import dataclass

import numpy as np

from genepool.engine.arrays import Flags, Floats, Genes, Indices, Rng
from genepool.engine.explorers.explorer import Explorer, numbers
from genepool.engine.explorers.progress import ScoreTrend
from genepool.engine.genomes import draw_number
from genepool.engine.kernel import inline_kernel, kernel
from genepool.engine.population import (
    COST,
    TICKET,
    VIOLATION,
    Population,
    beats,
    copy_member,
    ranking,
)
from genepool.engine.rng import draw_index, draw_normal, draw_unit, reserve, to_unit, word_at
from genepool.engine.task import Task

SMALLEST = 4
_MEMORY = 6
_ELITE_SHARE = 0.11
_TARGET, _SCALE, _RATE = 1, 2, 3
"""The rows of `trials`, after their tickets."""


def shade_size(n: int, budget: int) -> int:
    """Return L-SHADE's 18 members per variable, or fewer if they would get few generations."""
    return max(min(18 * n, int(3 * (budget / n) ** 0.5), 500_000 // n), 10)


@dataclass(slots=True)
class ShadeRun(Explorer):
    first_size: int
    horizon: int
    """The evaluations over which the population shrinks, or 0 if it does not."""
    members: Population
    replaced: Genes
    """For each place in the population, the member that last lost it: they add diversity."""
    memory: Floats
    """Scales and crossover rates that have succeeded, the newest last."""
    successes: Floats
    """The sums for this generation's weighted Lehmer means of both."""
    trials: Floats
    trend: ScoreTrend
    told: int = 0
    turn: int = 0
    in_generation: int = 0

    @classmethod
    def start(cls, task: Task, size: int, horizon: int, known: Population) -> "ShadeRun":
        trend = ScoreTrend(2, 20, 100 + 2 * task.genome.length)
        memory, members = np.full((_MEMORY, 2), 0.5), known.fittest(size)
        return cls(
            size,
            horizon,
            members,
            members.genes.copy(),
            memory,
            np.zeros((2, 2)),
            np.empty((4, 0)),
            trend,
        )

    @property
    def size(self) -> int:
        left = max(1 - self.told / self.horizon, 0) if self.horizon else 1
        return min(SMALLEST + round((self.first_size - SMALLEST) * left), self.first_size)

    def propose(self, task: Task, rng: Rng, count: int | None, ticket: int) -> Genes:
        members, genome = self.members, numbers(task)
        if len(members) < self.size:
            return task.encoding.sample(count or self.size - len(members), rng)
        trials = np.empty((4, count or len(members)))
        elite = ranking(members.scores)[: max(round(_ELITE_SHARE * len(members)), 2)]
        _plan(trials, ticket, self.turn, len(members), self.memory, rng)
        children = _breed(members.genes, self.replaced, elite, trials, genome.low, genome.high, rng)
        if genome.whole.any():
            _mend_whole(
                children,
                members.genes,
                trials,
                genome.low,
                genome.high,
                genome.whole,
                genome.nominal,
                rng,
            )
        self.turn = (self.turn + len(children)) % len(members)
        self.trials = np.concatenate((self.trials, trials), axis=1) if self.trials.size else trials
        return children

    def learn(self, task: Task, rng: Rng, scored: Population) -> None:
        members = self.members
        if not self.trials.size or scored.scores[TICKET].min() < self.trials[TICKET, 0]:
            is_trial = np.isin(scored.scores[TICKET], self.trials[TICKET])
            self.adopt(task, scored.take(np.flatnonzero(~is_trial)))
            members, scored = self.members, scored.take(np.flatnonzero(is_trial))
        columns = self.trials[TICKET].searchsorted(scored.scores[TICKET])
        _select(
            members.genes,
            members.scores,
            self.replaced,
            scored.genes,
            scored.scores,
            self.trials,
            columns,
            self.successes,
        )
        is_last = len(columns) == self.trials.shape[1]
        self.trials = np.empty((4, 0)) if is_last else np.delete(self.trials, columns, axis=1)
        self.told += len(scored)
        self.in_generation += len(scored)
        if self.in_generation >= len(members) > 1:
            self._close_generation()

    def adopt(self, task: Task, strangers: Population) -> None:
        joined = self.members.join(strangers)
        self.replaced = np.concatenate((self.replaced, strangers.genes))
        self.members = joined
        self._shrink()

    def is_done(self, record: Population) -> bool:
        return 0 < self.horizon <= self.told or self.trend.is_over(self.members)

    def population(self) -> Population:
        return self.members

    def centre(self) -> Genes | None:
        return np.median(self.members.genes, axis=0)[None] if len(self.members) else None

    def _close_generation(self) -> None:
        sums, squares = self.successes.tolist()
        if 0 < sums[0] < math.inf:
            self.memory[:-1] = self.memory[1:]
            self.memory[-1] = squares[0] / sums[0], squares[1] / sums[1] if sums[1] else 0
        self.successes[:], self.in_generation = 0, 0
        self.trend.note(self.members.scores)
        self._shrink()

    def _shrink(self) -> None:
        """Drop the worst. The last members fill their places, so most trials keep their target."""
        if len(self.members) > self.size:
            kept, places = ranking(self.members.scores)[: self.size], np.arange(self.size)
            dropped = np.ones(len(self.members), bool)
            dropped[kept] = False
            places[dropped[: self.size]] = kept[kept >= self.size]
            self.members, self.replaced = self.members.take(places), self.replaced[places]


@kernel
def _plan(trials: Floats, ticket: int, turn: int, size: int, memory: Floats, rng: Rng) -> None:
    for trial in range(trials.shape[1]):
        recalled, scale = draw_index(rng, len(memory)), 0.0
        while scale <= 0:
            scale = memory[recalled, 0] + 0.1 * math.tan(math.pi * (draw_unit(rng) - 0.5))
        trials[TICKET, trial], trials[_TARGET, trial] = ticket + trial, (turn + trial) % size
        trials[_SCALE, trial] = min(scale, 1.0)
        trials[_RATE, trial] = min(max(memory[recalled, 1] + 0.1 * draw_normal(rng), 0.0), 1.0)


@inline_kernel
def _other_than(rng: Rng, member: int, size: int) -> int:
    other = draw_index(rng, size - 1)
    return other + (other >= member)


@kernel
def _breed(
    genes: Genes,
    replaced: Genes,
    elite: Indices,
    trials: Floats,
    low: Floats,
    high: Floats,
    rng: Rng,
) -> Genes:
    """Move each target towards one of the elite and along a difference, in some of its loci."""
    size, length = genes.shape
    children = np.empty((trials.shape[1], length))
    for trial in range(len(children)):
        target, scale, rate = (
            int(trials[_TARGET, trial]),
            trials[_SCALE, trial],
            trials[_RATE, trial],
        )
        leader, first = elite[draw_index(rng, len(elite))], _other_than(rng, target, size)
        second = (replaced if draw_unit(rng) < 0.5 else genes)[_other_than(rng, first, size)]
        certain, block = draw_index(rng, length), reserve(rng, length)
        for locus in range(length):
            own = genes[target, locus]
            gene = own + scale * (genes[leader, locus] - own + genes[first, locus] - second[locus])
            bounded = min(max(gene, low[locus]), high[locus])
            # Stopping halfway to a bound keeps diversity, but the last step must get there.
            is_far = abs(own - bounded) > 1e-4 * (high[locus] - low[locus])
            gene = (own + bounded) / 2 if (gene != bounded) & is_far else bounded
            crosses = (to_unit(word_at(block, locus)) < rate) | (locus == certain)
            children[trial, locus] = gene if crosses else own
    return children


@kernel
def _mend_whole(
    children: Genes,
    genes: Genes,
    trials: Floats,
    low: Floats,
    high: Floats,
    whole: Flags,
    nominal: Flags,
    rng: Rng,
) -> None:
    """Give a moved category another member's value, and keep lost whole numbers within reach."""
    for trial in range(len(children)):
        for locus in range(len(low)):
            if (
                nominal[locus]
                and children[trial, locus] != genes[int(trials[_TARGET, trial]), locus]
            ):
                children[trial, locus] = genes[draw_index(rng, len(genes)), locus]
        locus = draw_index(rng, len(low))
        if whole[locus] and draw_unit(rng) < 0.1:
            step = children[trial, locus] + 2 * draw_index(rng, 2) - 1
            children[trial, locus] = (
                draw_number(rng, low[locus], high[locus], True) if nominal[locus] else step
            )


@kernel
def _select(
    genes: Genes,
    scores: Floats,
    replaced: Genes,
    new_genes: Genes,
    new_scores: Floats,
    trials: Floats,
    columns: Indices,
    successes: Floats,
) -> None:
    for child in range(len(columns)):
        target = int(trials[_TARGET, columns[child]]) % len(genes)
        violation, cost = scores[VIOLATION, target], scores[COST, target]
        if beats(violation, cost, new_scores[VIOLATION, child], new_scores[COST, child]):
            continue
        gain = (
            violation - new_scores[VIOLATION, child]
            if violation
            else cost - new_scores[COST, child]
        )
        if 0 < gain < math.inf:
            for setting in range(2):
                value = trials[_SCALE + setting, columns[child]]
                successes[0, setting] += gain * value
                successes[1, setting] += gain * value * value
        for locus in range(genes.shape[1]):
            replaced[target, locus] = genes[target, locus]
        copy_member(new_genes, new_scores, child, genes, scores, target)
