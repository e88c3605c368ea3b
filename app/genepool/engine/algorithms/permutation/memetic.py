"""A memetic algorithm (Moscato, 1989): every child is improved by the problem's own search."""

import math
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from pydantic import Field

from genepool.engine.algorithms.permutation.instances import MemeticInstance, is_minimized
from genepool.engine.arrays import Floats, Genes, Rng
from genepool.engine.core.algorithm import Algorithm
from genepool.engine.core.population import (
    COST,
    VIOLATION,
    Population,
    beats,
    best_member,
    copy_member,
    is_better,
)
from genepool.engine.core.state import State
from genepool.engine.core.task import Task
from genepool.engine.jit.kernel import lean_kernel
from genepool.engine.jit.rng import draw_two_indices

_CALLS_PER_SECOND = 25
_CHILDREN_PER_CALL = 100
_USUAL_SECONDS = 20
_FEWEST_GENERATIONS = 30
_PATIENCE = 20
_BEST_EVERY = 4
"""Where children get few moves for the problem, one in so many starts from the best member."""
_SIMILAR_SHARE = 0.1
"""Orders that differ in at most this share of their places compete with each other."""


@dataclass(slots=True)
class Trajectory(State):
    """The search on one child, which may take several calls."""

    row: Genes
    best: Genes
    moves_left: int


@dataclass(slots=True)
class MemeticState(State):
    members: Population
    trajectory: Trajectory | None = None
    born: int = 0
    """How many children this generation has had."""
    is_initializing: bool = True
    """Whether this generation is built from nothing, and not bred."""
    stagnation: int = 0
    is_interim: bool = False
    """Whether the row last asked for only shows how far a long trajectory has come."""


class Memetic(Algorithm[MemeticState]):
    """Crossover and local search together, for `flow_shop`, `schedule` and `qap`.

    Each child is improved by iterated greedy or tabu search, on incremental costs. A population
    that has stalled is replaced by a new one.
    """

    type: Literal["memetic"] = "memetic"
    moves: int | None = Field(None, ge=1, le=10**12)
    """How many incremental moves each child gets. The default depends on the problem's size and
    the budget."""

    @classmethod
    def suits(cls, task: Task) -> bool:
        return is_minimized(task, MemeticInstance)

    def resolve(self, task: Task) -> Self:
        sized = super().resolve(task).with_defaults(population_size=max(8, len(task.initial)))
        return sized.with_defaults(moves=_default_moves(task, sized.size))

    def start(self, task: Task, rng: Rng) -> MemeticState:
        return MemeticState(task.empty_population())

    def ask(self, state: MemeticState, task: Task, rng: Rng, count: int | None) -> Genes:
        instance = _instance(task)
        allowance, rows = instance.moves_per_second // _CALLS_PER_SECOND, list[Genes]()
        while allowance > 0 and len(rows) < min(self.size - state.born, _CHILDREN_PER_CALL):
            if state.trajectory is None:
                state.trajectory = self._start_child(state, instance, state.born + len(rows), rng)
                allowance -= instance.encoding.dimensions**2  # building a row, or its tables
            trajectory = state.trajectory
            moves = min(trajectory.moves_left, instance.moves_per_second // _CALLS_PER_SECOND)
            instance.explore(trajectory.row, trajectory.best, moves, rng)
            trajectory.moves_left -= moves
            allowance -= moves
            if not trajectory.moves_left:
                rows.append(trajectory.best)
                state.trajectory = None
        state.is_interim = not rows
        if state.trajectory and not rows:
            rows.append(state.trajectory.best)
        return np.array(rows, np.uint16).reshape(len(rows), task.genome.length)

    def tell(self, state: MemeticState, task: Task, rng: Rng, scored: Population) -> bool:
        if state.is_interim:
            return False
        if state.is_initializing and not state.born and state.stagnation:
            state.members = task.empty_population()
        if not state.members or scored.beats(_best(state.members)).any():
            state.stagnation = 0
        self.adopt(state, task, rng, scored)
        state.born += len(scored)
        if state.born < self.size:
            return False
        state.born, state.stagnation = 0, state.stagnation + 1
        state.is_initializing = state.stagnation > _PATIENCE
        return True

    def adopt(self, state: MemeticState, task: Task, rng: Rng, immigrants: Population) -> None:
        arrivals, vacant = immigrants.fittest(self.size), self.size - len(state.members)
        if vacant:
            state.members = state.members.join(arrivals.fittest(vacant))
        _replace_similar(
            state.members.genes, state.members.scores, arrivals.genes, arrivals.scores, vacant
        )

    def population(self, state: MemeticState) -> Population:
        return state.members

    def _start_child(
        self, state: MemeticState, instance: MemeticInstance, index: int, rng: Rng
    ) -> Trajectory:
        assert self.moves is not None
        if state.is_initializing:
            row = instance.construct(index > 0, rng)
            # An initial member gets one call at most, so that the shortest job has a result.
            return Trajectory(
                row, row.copy(), min(self.moves, instance.moves_per_second // _CALLS_PER_SECOND)
            )
        parents = state.members.genes
        mother, father = draw_two_indices(rng, len(parents))
        if index % 2 == 0:
            mother, father = father, mother
        if 2 * self.moves < instance.moves_per_child and index % _BEST_EVERY == _BEST_EVERY - 1:
            row = _best(state.members).genes[0]
        else:
            row = instance.combine(parents[mother], parents[father], rng)
        return Trajectory(row, row.copy(), self.moves)


def _best(members: Population) -> Population:
    return members.take(np.array([best_member(members.scores)]))


@lean_kernel
def _replace_similar(
    genes: Genes, scores: Floats, new_genes: Genes, new: Floats, first: int
) -> None:
    """Put each child in place of a similar member, or else of the worst, unless it is worse."""
    for child in range(first, len(new_genes)):
        worst, nearest, fewest = 0, 0, genes.shape[1]
        for member in range(len(genes)):
            differing = 0
            for locus in range(genes.shape[1]):
                differing += genes[member, locus] != new_genes[child, locus]
            if differing < fewest:
                nearest, fewest = member, differing
            if not is_better(scores, member, worst):
                worst = member
        replaced = nearest if fewest / genes.shape[1] <= _SIMILAR_SHARE else worst
        violation, cost = scores[VIOLATION, replaced], scores[COST, replaced]
        if not beats(violation, cost, new[VIOLATION, child], new[COST, child]):
            copy_member(new_genes, new, child, genes, scores, replaced)


def _instance(task: Task) -> MemeticInstance:
    assert isinstance(task.instance, MemeticInstance)
    return task.instance


def _default_moves(task: Task, size: int) -> int:
    """Return the problem's own number, or fewer where the budget asks for many children."""
    instance, stop = _instance(task), task.stop
    generations = math.inf if stop.generations is None else stop.generations + 1
    children = min(stop.evaluations or math.inf, generations * size)
    if stop.seconds:
        children = min(children, _FEWEST_GENERATIONS * size)
    affordable = (stop.seconds or _USUAL_SECONDS) * instance.moves_per_second / children
    return max(int(min(instance.moves_per_child, affordable)), 10 * task.genome.length)
