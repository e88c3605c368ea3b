"""Removal rules that put the members in an order and take them from its end."""

from typing import Literal

import numpy as np

from genepool.engine.arrays import Floats, Indices, Rng
from genepool.engine.genomes import Genome
from genepool.engine.kernel import kernel
from genepool.engine.operators import Removal
from genepool.engine.partition import NOBODY, find_highest, highest, partition
from genepool.engine.population import COST, TICKET, VIOLATION, Population, best_member, ranking
from genepool.engine.rng import draw_units
from genepool.engine.selection.proportional import scaled_fitness


class Worst(Removal):
    """The worst members go. The population improves quickly, and loses its diversity early."""

    type: Literal["worst"] = "worst"

    def choose(
        self, members: Population, count: int, spared: Indices, genome: Genome, rng: Rng
    ) -> Indices:
        return highest(members.violation, members.cost, count, spared)

    def make_room(
        self, members: Population, arrivals: Population, spared: Indices, genome: Genome, rng: Rng
    ) -> Indices:
        places = np.empty(len(arrivals.genes), np.int64)
        _pair_off(members.scores, arrivals.scores, spared, places)
        return places


class RandomRemoval(Removal):
    """Every member is as likely to go as any other."""

    type: Literal["random"] = "random"

    def choose(
        self, members: Population, count: int, spared: Indices, genome: Genome, rng: Rng
    ) -> Indices:
        lots = draw_units(rng, len(members.genes))
        return highest(lots, lots, count, spared)


class Oldest(Removal):
    """The members that were bred first go, and before them any that came from elsewhere."""

    type: Literal["oldest"] = "oldest"

    def choose(
        self, members: Population, count: int, spared: Indices, genome: Genome, rng: Rng
    ) -> Indices:
        return highest(-members.scores[TICKET], members.cost, count, spared)


class InverseFitness(Removal):
    """A member's chance to go is in proportion to one over its weight on the roulette wheel."""

    type: Literal["inverse_fitness"] = "inverse_fitness"

    def choose(
        self, members: Population, count: int, spared: Indices, genome: Genome, rng: Rng
    ) -> Indices:
        # Exponential lifetimes, each with its weight as the mean, end in just that proportion.
        lots = np.log1p(-draw_units(rng, len(members.genes)))
        return highest(lots * scaled_fitness(members.scores), lots, count, spared)


def elite(members: Population, count: int) -> Indices:
    """Return the best members in order, without sorting the others."""
    if count < 2:
        return np.array([best_member(members.scores)]) if count else NOBODY
    best = highest(-members.violation, -members.cost, count)
    return best[ranking(members.scores.take(best, 1))]


@kernel
def _pair_off(scores: Floats, new_scores: Floats, spared: Indices, places: Indices) -> None:
    """Give each arrival one of the worst members, so that contests keep the better half of both."""
    count = len(places)
    leaving, both = np.empty(count, np.int64), np.empty(2 * count, np.int64)
    find_highest(scores[VIOLATION], scores[COST], spared, leaving)
    violations, costs = np.empty(2 * count), np.empty(2 * count)
    for old, member in enumerate(leaving):
        new = count + old
        both[old], both[new] = old, new
        violations[old], violations[new] = scores[VIOLATION, member], new_scores[VIOLATION, old]
        costs[old], costs[new] = scores[COST, member], new_scores[COST, old]
    partition(violations, costs, both, count)
    # From the front come the members that lose, and from the back the arrivals that win.
    front = 0
    for back in range(2 * count - 1, -1, -1):
        if both[back] >= count:
            while both[front] >= count:
                front += 1
            places[both[back] - count] = leaving[both[front]]
            front += 1
