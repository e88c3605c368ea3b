"""The genetic algorithm with edge assembly crossover, after Nagata and Kobayashi."""

import math
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from pydantic import Field

from genepool.engine.algorithms.permutation.eax.assembly import assemble, enter_in_census
from genepool.engine.algorithms.permutation.instances import Tours, is_minimized
from genepool.engine.algorithms.permutation.or_opt import wander
from genepool.engine.algorithms.permutation.roads import to_circuits, to_genes
from genepool.engine.algorithms.permutation.survival import outdo
from genepool.engine.arrays import Genes, Indices, Rng
from genepool.engine.core.algorithm import Algorithm
from genepool.engine.core.population import Population
from genepool.engine.core.state import State
from genepool.engine.core.task import Task
from genepool.engine.jit.rng import draw_units

_MOVES_PER_CALL = 1_000_000
_MOVES_PER_TOUR = 500  # what the calls around even the smallest tour cost
_USUAL_SECONDS = 60
_NOTHING, _PROGRESS, _RECORD = range(3)
_PATIENCE = 30
_BARREN = 10
"""A generation in which no member improves counts as this many without a new best."""


@dataclass(slots=True)
class EaxState(State):
    members: Population
    founders: Population | None
    """The next population, while it is being built."""
    guests: Population
    """Immigrants, who join at the end of a generation."""
    elder: Population
    """The best of earlier populations, who joins for the block stage."""
    turns: Indices
    """The members in this generation's order. Each is crossed with the next."""
    draft: Genes | None = None
    """A founder whose local search is under way."""
    crossed: int = 0
    blocks: bool = False
    age: int = 0
    idle: int = 0
    news: int = _NOTHING
    """The most that this generation has achieved."""


class Eax(Algorithm[EaxState]):
    """Edge assembly crossover for `tsp`: children are built from their parents' edges.

    It starts again with a new population whenever one has converged.
    """

    type: Literal["eax"] = "eax"
    children: int = Field(30, ge=1, le=200)
    """How many children a pair of parents tries. One at most is scored and kept."""

    @classmethod
    def suits(cls, task: Task) -> bool:
        return is_minimized(task, Tours)

    def resolve(self, task: Task) -> Self:
        return super().resolve(task).with_defaults(population_size=_default_size(task))

    def start(self, task: Task, rng: Rng) -> EaxState:
        empty = task.empty_population()
        return EaxState(empty, empty, empty, empty, np.empty(0, np.int64))

    def ask(self, state: EaxState, task: Task, rng: Rng, count: int | None) -> Genes:
        tours = task.instance
        assert isinstance(tours, Tours)
        rows = (self._cross if state.founders is None else self._found)(state, tours, rng)
        return np.array(rows, np.uint16).reshape(len(rows), len(tours.metric))

    def tell(self, state: EaxState, task: Task, rng: Rng, scored: Population) -> bool:
        if state.founders is not None:
            state.founders = state.founders.join(scored)
            if len(state.founders) != self.size:
                return False
            state.members, state.founders = state.founders, None
        else:
            _replace_parents(state, scored)
            if state.crossed < len(state.members):
                return False
            _review_stage(state, task)
        _seat_guests(state, task)
        state.turns, state.crossed = draw_units(rng, len(state.members)).argsort(), 0
        return True

    def adopt(self, state: EaxState, task: Task, rng: Rng, immigrants: Population) -> None:
        state.guests = state.guests.join(immigrants).fittest(self.size // 2)

    def population(self, state: EaxState) -> Population:
        return state.members or state.founders or state.members

    def _found(self, state: EaxState, tours: Tours, rng: Rng) -> list[Genes]:
        assert state.founders is not None
        cities, missing = len(tours.metric), self.size - len(state.founders)
        rows: list[Genes] = []
        moves = max(_MOVES_PER_CALL, 40 * cities)
        while moves > 0 and len(rows) < missing:
            if state.draft is None:
                state.draft = to_genes(tours.roads, wander(tours.roads, rng))
            tried, finished = tours.improve(state.draft, moves, rng)
            moves -= tried + 5 * cities + _MOVES_PER_TOUR
            # The very first goes out as it is, so that even the shortest job has a fair tour.
            if finished or not (rows or self.population(state)):
                rows.append(state.draft)
                state.draft = None
        return rows

    def _cross(self, state: EaxState, tours: Tours, rng: Rng) -> list[Genes]:
        roads, circuits = tours.roads, to_circuits(tours.roads, state.members.genes)
        census = np.empty(circuits.shape[::-1], np.uint16)
        for member, circuit in enumerate(circuits):
            enter_in_census(census, member, circuit)
        rows: list[Genes] = []
        moves, turns = max(_MOVES_PER_CALL, census.size), state.turns.tolist()
        for turn in range(state.crossed, len(turns)):
            circuit, rival = circuits[turns[turn]], circuits[turns[(turn + 1) % len(turns)]]
            moves -= assemble(roads, circuit, rival, census, self.children, state.blocks, rng)
            enter_in_census(census, turns[turn], circuit)
            rows.append(to_genes(roads, circuit))
            if moves <= _MOVES_PER_TOUR * len(rows):
                break
        return rows


def _replace_parents(state: EaxState, children: Population) -> None:
    members = state.members
    parents = state.turns[state.crossed : state.crossed + len(children)]
    state.crossed += len(children)
    if len(winners := np.flatnonzero(outdo(children, members.take(parents)))):
        is_record = outdo(children, members.fittest(1)).any()
        state.news = max(state.news, _RECORD if is_record else _PROGRESS)
        members.put(parents[winners], children.take(winners))


def _review_stage(state: EaxState, task: Task) -> None:
    """Move on from single cycles to blocks, and from blocks to a new population, when stalled."""
    state.age += 1
    state.idle = 0 if state.news == _RECORD else state.idle + (1 if state.news else _BARREN)
    state.news = _NOTHING
    if state.idle < _PATIENCE + state.age // 10:
        return
    if state.blocks:
        state.elder = state.elder.join(state.members).fittest(1)
        state.founders, state.age = task.empty_population(), 0
    else:
        state.guests = state.guests.join(state.elder)
    state.blocks, state.idle = not state.blocks, 0


def _seat_guests(state: EaxState, task: Task) -> None:
    if state.guests:
        newcomers = state.guests.take(
            np.flatnonzero(~np.isin(state.guests.cost, state.members.cost))
        )
        state.members = state.members.join(newcomers).fittest(len(state.members))
        state.guests = task.empty_population()


def _default_size(task: Task) -> int:
    """Return the largest population that can be expected to converge within the budget."""
    cities, stop = task.genome.length, task.stop
    generations = 30 + cities / 10
    seconds_per_member = generations * (60 + cities / 12) * 1e-6  # twice what is usual
    affordable = min(
        (stop.seconds or _USUAL_SECONDS) / seconds_per_member,
        (stop.evaluations or math.inf) / generations,
    )
    ample = min(max(cities // 10, 100), 300)
    return max(int(min(affordable, ample, 10 + 2 * cities)), 10, len(task.initial))
