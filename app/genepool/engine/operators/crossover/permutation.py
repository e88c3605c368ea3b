"""Crossovers whose children are permutations again.

They are OX (Davis, 1985), PMX (Goldberg and Lingle, 1985) and CX (Oliver, Smith and Holland, 1987).
"""

from typing import ClassVar, Literal

import numpy as np

from genepool.engine.arrays import Genes, Rng
from genepool.engine.core.genome import Genome
from genepool.engine.core.operators import Crossover, Vary
from genepool.engine.jit.kernel import inline_kernel, kernel
from genepool.engine.jit.loci import copy_into
from genepool.engine.jit.rng import draw_two_indices


class OrderCrossover(Crossover):
    """A child keeps one parent's segment; the other items follow it in the other's order."""

    type: Literal["order"] = "order"
    fits: ClassVar[frozenset[str]] = frozenset({"permutation"})

    def bind(self, genome: Genome) -> Vary:
        return _order


class Pmx(Crossover):
    """Partially mapped crossover: the parents exchange a segment, and swaps repair the rest."""

    type: Literal["pmx"] = "pmx"
    fits: ClassVar[frozenset[str]] = frozenset({"permutation"})

    def bind(self, genome: Genome) -> Vary:
        return _pmx


class Cycle(Crossover):
    """Every item keeps the place that it has in one parent: they exchange every second cycle."""

    type: Literal["cycle"] = "cycle"
    fits: ClassVar[frozenset[str]] = frozenset({"permutation"})

    def bind(self, genome: Genome) -> Vary:
        return _cycle


@kernel
def _order(genes: Genes, rng: Rng) -> None:
    length = genes.shape[1]
    missing = np.empty(length, np.uint8)
    fillers = np.empty((2, length + 1), np.uint16)
    for row in range(0, len(genes), 2):
        start, stop = draw_two_indices(rng, length + 1)
        for child in range(2):
            keeper, donor = genes[row + child], genes[row + 1 - child]
            missing[:] = 1
            for item in keeper[start:stop]:
                missing[item] = 0
            found = _append_missing(donor[stop:], missing, fillers[child], np.uint64(0))
            _append_missing(donor[:stop], missing, fillers[child], found)
        for child in range(2):
            copy_into(genes[row + child, stop:], fillers[child])
            copy_into(genes[row + child, :start], fillers[child, length - stop :])


@inline_kernel
def _append_missing(items: Genes, missing: Genes, filler: Genes, count: np.uint64) -> np.uint64:
    # Every item is written and only the missing ones advance: a branch would mispredict.
    for index in range(len(items)):
        item = items[index]
        filler[count] = item
        count += np.uint64(missing[item])
    return count


@kernel
def _pmx(genes: Genes, rng: Rng) -> None:
    length = genes.shape[1]
    parents = np.empty((2, length), np.uint16)
    place_of = np.empty(length, np.uint16)
    for row in range(0, len(genes), 2):
        start, stop = draw_two_indices(rng, length + 1)
        copy_into(parents[0], genes[row])
        copy_into(parents[1], genes[row + 1])
        for side in range(2):
            child, donor = genes[row + side], parents[1 - side]
            for locus in range(length):
                place_of[child[locus]] = locus
            for locus in range(start, stop):
                arriving, displaced = donor[locus], child[locus]
                vacated = place_of[arriving]
                child[vacated], child[locus] = displaced, arriving
                place_of[displaced] = vacated


@kernel
def _cycle(genes: Genes, rng: Rng) -> None:
    length = genes.shape[1]
    place_of, seen = np.empty(length, np.int64), np.zeros(length, np.int64)
    for row in range(0, len(genes), 2):
        first, second, exchanges = genes[row], genes[row + 1], False
        for locus in range(length):
            place_of[first[locus]] = locus
        for start in range(length):
            if seen[start] > row or first[start] == second[start]:
                continue
            locus = start
            while seen[locus] <= row:
                seen[locus], item = row + 1, second[locus]
                if exchanges:
                    first[locus], second[locus] = item, first[locus]
                locus = place_of[item]
            exchanges = not exchanges
