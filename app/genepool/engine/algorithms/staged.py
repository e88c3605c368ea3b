"""What the algorithms for numbers share: one explorer at a time, each until it is done."""

from abc import abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from genepool.engine.algorithm import Algorithm
from genepool.engine.arrays import Genes, Rng
from genepool.engine.explorers.explorer import Explorer
from genepool.engine.explorers.survey import Survey
from genepool.engine.genomes import NUMERIC
from genepool.engine.population import TICKET, Population
from genepool.engine.record import challenge, no_champion
from genepool.engine.state import State
from genepool.engine.task import Task

MAX_FINDS = 100
MAX_KEPT_GENES = 10_000


@dataclass(slots=True)
class SearchStage(State):
    method: str
    explorer: Explorer
    limit: int = 2**62
    """The most results that it may take."""
    first_ticket: int = 0
    told: int = 0
    best: Population | None = None


@dataclass(slots=True)
class StagedState(State):
    stage: SearchStage
    record: Population
    finds: Population
    """The best of what the user gave, of migrants, and of each earlier stage."""
    members: Population
    nursery: Population
    """The results of the generation under way."""
    asked: int = 0
    methods: list[str] = field(default_factory=list)
    stages: list[int] = field(default_factory=list)
    """How many stages each of the methods has had."""
    spent: list[int] = field(default_factory=list)
    """How many results each has taken."""
    leader: str = ""
    """The method that set the record."""
    last_centre: Genes | None = None

    def count_stages(self, method: str) -> int:
        return self.stages[self.methods.index(method)] if method in self.methods else 0

    def count_spent(self, method: str) -> int:
        return self.spent[self.methods.index(method)] if method in self.methods else 0


class Staged(Algorithm[StagedState]):
    fits: ClassVar[frozenset[str] | None] = NUMERIC
    streams: ClassVar[bool] = True

    @abstractmethod
    def next_stage(self, state: StagedState, task: Task, rng: Rng) -> SearchStage:
        """Choose what follows `state.stage`, which has ended."""

    @property
    def size(self) -> int:
        assert self.population_size is not None
        return self.population_size

    def generation_size(self, state: StagedState) -> int:
        return self.size

    def start(self, task: Task, rng: Rng) -> StagedState:
        nobody = task.nobody()
        opening = SearchStage("initial", Survey(len(task.initial), nobody))
        return StagedState(opening, no_champion(nobody), nobody, nobody, nobody)

    def ask(self, state: StagedState, task: Task, rng: Rng, count: int | None) -> Genes:
        if count is None and task.is_black_box:
            count = self._batch_size(task)
        with np.errstate(all="ignore"):
            stage = state.stage
            if stage.told >= stage.limit or stage.explorer.is_done(state.record):
                self._close_stage(state, task)
                stage = state.stage = self.next_stage(state, task, rng)
                stage.first_ticket, stage.best = state.asked, no_champion(task.nobody())
            genes = stage.explorer.propose(task, rng, count, state.asked)
        state.asked += len(genes)
        return genes

    def tell(self, state: StagedState, task: Task, rng: Rng, scored: Population) -> bool:
        stage, own = state.stage, scored
        if challenge(scored.genes, scored.scores, state.record.genes, state.record.scores):
            state.leader = stage.method
        if scored.scores[TICKET].min(initial=np.inf) < stage.first_ticket:
            own = scored.take(np.flatnonzero(scored.tickets >= stage.first_ticket))
        if len(own):
            if stage.best:
                challenge(own.genes, own.scores, stage.best.genes, stage.best.scores)
            stage.told += len(own)
            with np.errstate(all="ignore"):
                stage.explorer.learn(task, rng, own)
        return self._gather(state, scored)

    def adopt(self, state: StagedState, task: Task, rng: Rng, strangers: Population) -> None:
        strangers = strangers.fittest(max(self.size, MAX_FINDS))
        if challenge(strangers.genes, strangers.scores, state.record.genes, state.record.scores):
            state.leader = "strangers"
        self._keep(state, strangers)
        state.stage.explorer.adopt(task, strangers)

    def population(self, state: StagedState) -> Population:
        return state.members and (state.stage.explorer.population() or state.members)

    def recommend(self, state: StagedState, task: Task) -> Genes | None:
        centres = [state.stage.explorer.centre(), state.last_centre]
        return np.concatenate([task.genome.empty(), *(c for c in centres if c is not None)])

    def _batch_size(self, task: Task) -> int:
        """Return the size of a black box's batch: whole rounds of its slots."""
        rounds = 1 if is_dear(task) else -(-self.size // task.concurrency)
        return rounds * task.concurrency

    def _gather(self, state: StagedState, scored: Population) -> bool:
        """Collect results until they make a generation."""
        state.nursery = state.nursery.join(scored) if len(state.nursery) else scored
        if len(state.nursery) < self.generation_size(state):
            return False
        state.members = state.nursery
        state.nursery = Population(scored.genes[:0], scored.scores[:, :0])
        return True

    def _close_stage(self, state: StagedState, task: Task) -> None:
        stage = state.stage
        if stage.method not in state.methods:
            state.methods, state.stages, state.spent = (
                [*state.methods, stage.method],
                [*state.stages, 0],
                [*state.spent, 0],
            )
        state.stages[state.methods.index(stage.method)] += 1
        state.spent[state.methods.index(stage.method)] += stage.told
        self._keep(state, stage.explorer.population() or stage.best or task.nobody())
        if (centre := stage.explorer.centre()) is not None:
            state.last_centre = centre

    def _keep(self, state: StagedState, found: Population) -> None:
        scored = found.take(np.flatnonzero(np.isfinite(found.violation)))
        most = min(MAX_FINDS, MAX_KEPT_GENES // found.genes.shape[1])
        is_opening = state.stage.method == "initial"
        state.finds = state.finds.join(scored).fittest(max(most, self.size if is_opening else 1))


def is_dear(task: Task) -> bool:
    """Whether evaluations are so few that each is worth a model's advice."""
    return task.is_black_box and (task.stop.evaluations or 0) <= 50_000
