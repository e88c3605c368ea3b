"""When the local methods run, and where they start.

Each may do some work at the outset, and then about as much as the evolution does. Work is counted,
never timed, so that a run can be repeated.
"""

from dataclasses import dataclass

import numpy as np

from genepool.engine.arrays import Floats, Genes, Rng
from genepool.engine.core.population import VIOLATION, Population
from genepool.engine.core.state import State
from genepool.engine.core.task import Task
from genepool.engine.encodings.subspace import Subspace
from genepool.engine.jit.rng import draw_index, draw_units
from genepool.formulas.search.annealing.annealer import Cooling
from genepool.formulas.search.annealing.graph import Graph
from genepool.formulas.search.methods import Methods
from genepool.formulas.search.sqp.descent import SqpDescent
from genepool.formulas.search.sqp.margins import Margins

_HOTTEST = 0.6
_FIRST_STEPS = 500
_EVALUATIONS_PER_STEP = 200


@dataclass(slots=True)
class SqpRestarts(State):
    current: SqpDescent | None = None
    started: int = 0
    work: float = 0.0
    """In steps of a small problem."""
    polished: list[float] | None = None
    """The violation and the cost of the leader after the last descent."""

    def is_due(self, space: Subspace, evolved: int) -> bool:
        # While discrete variables are unsettled, most descents would be spent on poor ones.
        first_steps = _FIRST_STEPS if len(space) == space.base.size else 0
        return (
            self.current is not None or self.work <= first_steps + evolved / _EVALUATIONS_PER_STEP
        )

    def propose(self, methods: Methods, members: Population, rng: Rng) -> Genes:
        if self.current is None:
            assert methods.continuous is not None
            genes = self._start(methods.evolution_task, members, rng)
            with np.errstate(all="ignore"):
                piece = methods.margins.piece_at(genes) if draw_index(rng, 3) else None
            self.current = SqpDescent.start(methods.continuous, genes, piece)
            self.started += 1
        return self.current.propose()

    def learn(self, scored: Population, margins: Margins, members: Population) -> None:
        assert self.current is not None
        self.current.learn(scored, margins)
        self.work += 0.5 + (len(self.current.space) / 40) ** 2
        if self.current.is_done:
            self.current, self.polished = None, members.scores[VIOLATION:, 0].tolist()

    def _start(self, task: Task, members: Population, rng: Rng) -> Genes:
        """Return a new leader, or else by turns a random row and the leader, partly redrawn."""
        leader, drawn = members.genes[:1], task.encoding.sample(1, rng)
        if members.scores[VIOLATION:, 0].tolist() != self.polished:
            return leader
        if self.started % 2:
            return drawn
        ranks = draw_units(rng, leader.size).argsort()
        return np.where(ranks <= draw_index(rng, 1 + leader.size // 4), drawn, leader)


@dataclass(slots=True)
class AnnealingRestarts(State):
    current: Cooling | None = None
    started: int = 0
    work: int = 0

    def is_due(self, graph: Graph, evolved: int) -> bool:
        allowed = 10 * _first_length(graph) + evolved * (100 + len(graph.users) / 8)
        return self.current is not None or self.work <= allowed

    def advance(self, graph: Graph, leader: Floats, rng: Rng) -> Floats | None:
        """Do a stretch of work, and return the cooling's best point if that is new."""
        if self.current is None:
            length = int(_first_length(graph) * 1.4**self.started)
            heat = _HOTTEST * 0.05 ** draw_units(rng, 1)[0]
            self.current = Cooling.start(graph, leader, length, heat, rng)
            self.started, self.work = self.started + 1, self.work + length
        annealing = self.current
        has_gained = annealing.advance(graph, rng)
        self.current = None if annealing.is_done else annealing
        return annealing.best if has_gained else None


def _first_length(graph: Graph) -> int:
    return min(10_000 * len(graph.movable), 10_000_000)
