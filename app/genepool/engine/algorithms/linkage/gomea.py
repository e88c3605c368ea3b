"""GOMEA (Thierens and Bosman, 2011) on a population pyramid (Goldman and Punch, 2014)."""

import math
from dataclasses import dataclass
from typing import ClassVar, Literal, Self

import numpy as np

from genepool.engine.algorithms.linkage.climbers import (
    CURSOR,
    FREE,
    IMPROVED,
    INCUMBENT,
    NEW,
    PLATEAU,
    STAGE,
    SWEEPING,
    Climbers,
    GenePool,
    accept,
    begin_stage,
    idle_climbers,
    propose,
)
from genepool.engine.algorithms.linkage.pyramid import Pyramid
from genepool.engine.arrays import Genes, Indices, Rng
from genepool.engine.core.algorithm import Algorithm
from genepool.engine.core.population import VIOLATION, Population, python_beats
from genepool.engine.core.state import State
from genepool.engine.core.task import Task

_GENERATION_TRIALS = 100
_CLIMBS_PER_CLIMBER = 8
_LEAST_KNOWN = 8


@dataclass(slots=True)
class GomeaState(State):
    members: Population
    """The climbers' strings, and before they start, the best scored so far."""
    merged: Genes
    progress: Indices
    trials: Indices
    bases: Population
    """For each row of `trials`, the string that it varies."""
    pyramid: Pyramid
    asked: int = 0
    told: int = 0
    first_trial: int = -1
    """The first id after the random start, once that is over."""
    climbs: int = 0
    """How many strings have been through the whole pyramid."""
    is_warm: bool = False
    """Whether known results take the place of the random start."""

    def climbers(self) -> Climbers:
        own = self.members.genes, self.members.scores, self.merged, self.progress
        return Climbers(*own, self.trials, self.bases.genes, self.bases.scores)


class Gomea(Algorithm[GomeaState]):
    """Gene-pool optimal mixing, for bit strings: it learns which bits belong together, and moves
    such groups between hill-climbed strings. The gene pool is a pyramid that grows as needed, so
    there is nothing to tune. `population_size` is how many trials make a batch, and how many
    strings can improve side by side. A generation is 100 trials, rounded up to whole batches."""

    type: Literal["gomea"] = "gomea"
    fits: ClassVar[frozenset[str]] = frozenset({"bits"})
    streams: ClassVar[bool] = True

    def resolve(self, task: Task) -> Self:
        # Trials in one batch cannot learn from each other, so expensive ones come in small batches.
        least = max(8 if task.is_black_box else 64, len(task.initial))
        size = _round_up(least, task.concurrency)
        return super().resolve(task).with_defaults(population_size=size)

    def start(self, task: Task, rng: Rng) -> GomeaState:
        progress, trials = np.zeros((self.size, PLATEAU + 1), np.int64), np.empty((0, 3), np.int64)
        pyramid = Pyramid.empty(task.genome)
        return GomeaState(
            task.empty_population(),
            task.genome.empty(),
            progress,
            trials,
            task.empty_population(),
            pyramid,
        )

    def ask(self, state: GomeaState, task: Task, rng: Rng, count: int | None) -> Genes:
        if state.first_trial < 0 and state.is_warm:
            if state.asked >= len(task.initial):
                self._start_climbers(state, task, rng)
            else:
                count = count or len(task.initial)
        count, first_id = count or self.size, state.asked
        state.asked += count
        if state.first_trial < 0:
            return task.encoding.sample(count, rng)
        if (missing := state.asked - state.told - len(state.trials)) > 0:
            state.trials = np.vstack((state.trials, np.full((missing, 3), FREE)))
            state.bases = state.bases.join(state.members.take(np.zeros(missing, np.int64)))
        # Few climbers at first, so that each can learn from those before it.
        active = 1 + state.climbs // _CLIMBS_PER_CLIMBER
        depth = math.ceil(len(state.trials) / active)
        genes, pyramid = task.genome.empty(count), state.pyramid
        pool = GenePool(pyramid.genes, pyramid.levels, pyramid.loci, pyramid.spans)
        propose(state.climbers(), pool, task.genome.length, depth, first_id, rng, genes)
        return genes

    def tell(self, state: GomeaState, task: Task, rng: Rng, scored: Population) -> bool:
        before, state.told = state.told, state.told + len(scored.genes)
        if state.first_trial < 0:
            state.members = state.members.join(scored).fittest(self.size)
            if state.told >= self.size:
                self._start_climbers(state, task, rng)
            return state.told >= self.size
        if task.asynchronous and (is_late := scored.ids < state.first_trial).any():
            self._offer_incumbent(
                state, task, rng, scored.take(np.flatnonzero(is_late)).fittest(1), 0
            )
            scored = scored.take(np.flatnonzero(~is_late))
        accept(state.climbers(), scored.genes, scored.scores)
        genes, levels = state.members.genes, state.pyramid.levels
        idle = idle_climbers(genes, state.merged, state.progress, levels, task.genome.length)
        for climber in idle.tolist():
            self._next_stage(state, task, rng, climber)
        period = _round_up(_GENERATION_TRIALS, self.size)
        return (state.told - self.size) // period > (before - self.size) // period

    def adopt(self, state: GomeaState, task: Task, rng: Rng, immigrants: Population) -> None:
        if state.first_trial < 0:
            state.members = state.members.join(immigrants).fittest(self.size)
            state.is_warm = len(state.members) >= min(self.size, _LEAST_KNOWN)
            return
        best = immigrants.fittest(self.size)
        for immigrant, row in enumerate(best.genes):
            self._offer_incumbent(state, task, rng, best, immigrant)
            state.pyramid.add(row, 0, task.genome.length, rng)

    def population(self, state: GomeaState) -> Population:
        if state.first_trial < 0:
            return state.members
        has_score = state.progress[:, STAGE] != NEW
        return state.members if has_score.all() else state.members.take(np.flatnonzero(has_score))

    def _start_climbers(self, state: GomeaState, task: Task, rng: Rng) -> None:
        state.members = state.members.take(np.arange(self.size) % len(state.members))
        state.first_trial, state.merged = state.asked, state.members.genes.copy()
        for climber in range(self.size):
            begin_stage(state.progress, climber, SWEEPING, task.genome.length, rng)
        state.progress[INCUMBENT, IMPROVED] = 1

    def _next_stage(self, state: GomeaState, task: Task, rng: Rng, climber: int) -> None:
        """Store a climber's string if its stage improved it, and give it the next."""
        pyramid, length = state.pyramid, task.genome.length
        stage = int(state.progress[climber, STAGE]) + 1
        if stage == 0 or (stage > 0 and state.progress[climber, IMPROVED]):
            pyramid.add(state.members.genes[climber], stage, length, rng)
            self._offer_incumbent(state, task, rng, state.members, climber)
        if stage == len(pyramid.levels):
            stage = self._restart(state, task, rng, climber)
        begin_stage(state.progress, climber, stage, length, rng)

    def _restart(self, state: GomeaState, task: Task, rng: Rng, climber: int) -> int:
        """Give a climber a random string, or the incumbent's if that has improved by itself."""
        state.climbs += 1
        incumbent, members = state.progress[INCUMBENT], state.members
        if incumbent[IMPROVED] and incumbent[CURSOR] >= task.genome.length:
            incumbent[IMPROVED] = 0
            _assign(state, climber, members, INCUMBENT)
            state.pyramid.add(members.genes[climber], 0, task.genome.length, rng)
            return 0
        state.merged[climber] = task.encoding.sample(1, rng)
        members.scores[VIOLATION:, climber] = np.inf
        return NEW

    def _offer_incumbent(
        self, state: GomeaState, task: Task, rng: Rng, source: Population, row: int
    ) -> None:
        offered, held = source.scores[VIOLATION:, row], state.members.scores[VIOLATION:, INCUMBENT]
        if python_beats(*offered.tolist(), *held.tolist()):
            _assign(state, INCUMBENT, source, row)
            begin_stage(state.progress, INCUMBENT, SWEEPING, task.genome.length, rng)


def _round_up(count: int, multiple: int) -> int:
    return count + -count % multiple


def _assign(state: GomeaState, climber: int, source: Population, row: int) -> None:
    state.members.genes[climber] = state.merged[climber] = source.genes[row]
    state.members.scores[:, climber] = source.scores[:, row]
