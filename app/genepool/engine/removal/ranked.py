"""Removal rules that put the members in an order and take them from its end."""

from typing import Literal

import numpy as np

from genepool.engine.arrays import Floats, Indices, Rng
from genepool.engine.genomes import Genome
from genepool.engine.kernel import inline_kernel, kernel
from genepool.engine.operators import Removal
from genepool.engine.population import COST, TICKET, VIOLATION, Population, beats
from genepool.engine.rng import draw_units
from genepool.engine.selection.proportional import scaled_fitness

NOBODY = np.empty(0, np.int64)


class Worst(Removal):
    """The worst members go. The population improves quickly, and loses its diversity early."""

    type: Literal["worst"] = "worst"

    def choose(
        self, members: Population, count: int, spared: Indices, genome: Genome, rng: Rng
    ) -> Indices:
        return _highest(members.violation, members.cost, count, spared)

    def make_room(
        self, members: Population, arrivals: Population, spared: Indices, genome: Genome, rng: Rng
    ) -> Indices:
        return _worst_for_best(members.scores, arrivals.scores, spared)


class RandomRemoval(Removal):
    """Every member is as likely to go as any other."""

    type: Literal["random"] = "random"

    def choose(
        self, members: Population, count: int, spared: Indices, genome: Genome, rng: Rng
    ) -> Indices:
        lots = draw_units(rng, len(members.genes))
        return _highest(lots, lots, count, spared)


class Oldest(Removal):
    """The members that were bred first go, and before them any that came from elsewhere."""

    type: Literal["oldest"] = "oldest"

    def choose(
        self, members: Population, count: int, spared: Indices, genome: Genome, rng: Rng
    ) -> Indices:
        return _highest(-members.scores[TICKET], members.cost, count, spared)


class InverseFitness(Removal):
    """A member's chance to go is in proportion to one over its weight on the roulette wheel."""

    type: Literal["inverse_fitness"] = "inverse_fitness"

    def choose(
        self, members: Population, count: int, spared: Indices, genome: Genome, rng: Rng
    ) -> Indices:
        # Exponential lifetimes, each with its weight as the mean, end in just that proportion.
        lots = np.log1p(-draw_units(rng, len(members.genes)))
        return _highest(lots * scaled_fitness(members.scores), lots, count, spared)


def elite(members: Population, count: int) -> Indices:
    """Return the best members, without sorting the others."""
    return _highest(-members.violation, -members.cost, count, NOBODY) if count else NOBODY


@kernel
def _highest(major: Floats, minor: Floats, count: int, spared: Indices) -> Indices:
    """Return the members with the highest keys, from the highest down."""
    eligible = np.empty(len(major), np.bool_)
    for member in range(len(major)):
        eligible[member] = True
    for member in spared:
        eligible[member] = False
    heap, filled = np.empty(count, np.int64), 0  # the lowest of those kept is on top
    for member in range(len(major) if count else 0):
        if not eligible[member]:
            continue
        if filled < count:
            filled += 1
            _sink(heap, count - filled, count, member, major, minor)
        elif beats(major[heap[0]], minor[heap[0]], major[member], minor[member]):
            _sink(heap, 0, count, member, major, minor)
    for last in range(count - 1, 0, -1):
        member, heap[last] = heap[last], heap[0]
        _sink(heap, 0, last, member, major, minor)
    return heap


@inline_kernel
def _sink(heap: Indices, hole: int, size: int, member: int, major: Floats, minor: Floats) -> None:
    while 2 * hole + 1 < size:
        child = 2 * hole + 1
        left, right = heap[child], heap[min(child + 1, size - 1)]
        goes_right = beats(major[right], minor[right], major[left], minor[left])
        lower = right if goes_right else left
        if not beats(major[lower], minor[lower], major[member], minor[member]):
            break
        heap[hole], hole = lower, child + goes_right
    heap[hole] = member


@kernel
def _worst_for_best(scores: Floats, new_scores: Floats, spared: Indices) -> Indices:
    # The best arrival meets the worst member, so contests in pairs keep the best of both groups.
    count = new_scores.shape[1]
    leaving = _highest(scores[VIOLATION], scores[COST], count, spared)
    arriving = _highest(new_scores[VIOLATION], new_scores[COST], count, spared[:0])
    places = np.empty(count, np.int64)
    for rank in range(count):
        places[arriving[count - 1 - rank]] = leaving[rank]
    return places
