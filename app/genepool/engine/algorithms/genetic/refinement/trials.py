"""Refinement by trials: neighbours of scored children are evaluated, and the best one stays."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from genepool.engine.algorithms.genetic.refinement.wrapper import Wrapper
from genepool.engine.arrays import Floats, Genes, Indices, Rng
from genepool.engine.core.population import COST, VIOLATION, Population, beats, copy_member
from genepool.engine.core.state import State
from genepool.engine.core.task import Task
from genepool.engine.jit.kernel import kernel
from genepool.engine.jit.rng import draw_units


class Trials(Protocol):
    @property
    def probability(self) -> float:
        """The chance that a child is refined."""

    def propose(
        self, first: Genes, best: Genes, turn: int, task: Task, rng: Rng
    ) -> tuple[Indices, Genes] | None:
        """Return one turn's neighbours and the row that each is for, or None after the last.

        `first` has the children as they were before turn 0, and `best` what they are by now.
        """


@dataclass(slots=True)
class HeldChildren(State):
    """Scored children that the algorithm has not been told of yet."""

    children: Population
    stage: int
    chosen: Indices
    first: Genes
    turn: int = 0
    owners: Indices | None = None
    """The child that each trial under way is for."""


@dataclass(slots=True)
class TrialState(State):
    inner: Any
    held: HeldChildren | None = None
    is_initialized: bool = False


@dataclass(frozen=True)
class TrialSearch(Wrapper[TrialState]):
    stages: list[Trials]

    def start(self, task: Task, rng: Rng) -> TrialState:
        return TrialState(self.inner.start(task, rng))

    def ask(self, state: TrialState, task: Task, rng: Rng, count: int | None) -> Genes:
        if (held := state.held) is None:
            return self.inner.ask(state.inner, task, rng, None)
        best = held.children.genes.take(held.chosen, 0)
        proposal = self.stages[held.stage].propose(held.first, best, held.turn, task, rng)
        if proposal is None:
            held.owners = None
            return task.genome.empty()
        rows, trials = proposal
        if self.protection:
            self.protection.restore(best[rows], trials, rng)
        held.owners, held.turn = held.chosen[rows], held.turn + 1
        return trials

    def tell(self, state: TrialState, task: Task, rng: Rng, scored: Population) -> bool:
        held = state.held
        if held is not None and held.owners is not None:
            children = held.children
            _keep_better(children.genes, children.scores, scored.genes, scored.scores, held.owners)
            return False
        children, stage = (scored, 0) if held is None else (held.children, held.stage + 1)
        state.held = self._begin(children, stage, rng) if state.is_initialized else None
        if state.held is not None:
            return False
        completes = self.inner.tell(state.inner, task, rng, children)
        state.is_initialized |= completes
        return completes

    def _begin(self, children: Population, first_stage: int, rng: Rng) -> HeldChildren | None:
        for stage in range(first_stage, len(self.stages)):
            chosen = np.flatnonzero(draw_units(rng, len(children)) < self.stages[stage].probability)
            if len(chosen):
                return HeldChildren(children, stage, chosen, children.genes.take(chosen, 0))
        return None


@kernel
def _keep_better(genes: Genes, scores: Floats, trials: Genes, new: Floats, owners: Indices) -> None:
    for trial, owner in enumerate(owners):
        violation, cost = scores[VIOLATION, owner], scores[COST, owner]
        if beats(new[VIOLATION, trial], new[COST, trial], violation, cost):
            copy_member(trials, new, trial, genes, scores, owner)
