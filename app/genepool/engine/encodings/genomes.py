"""The layouts of bits, numbers, orders and sequences."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from genepool.engine.arrays import Flags, Floats, Genes, Rng
from genepool.engine.core.genome import Diversity, Genome, Repair
from genepool.engine.jit.kernel import inline_kernel, kernel, lean_kernel, vector_kernel
from genepool.engine.jit.loci import ALL_ONES, VACANT, count_ones, unpack_bits
from genepool.engine.jit.rng import draw_index, draw_unit, draw_words, shuffle

NUMERIC = frozenset({"real", "integer", "mixed"})
POSITIONAL = NUMERIC | {"bits"}
"""The kinds in which every locus can take its values whatever the others hold."""

DIVERSITY_PAIRS = 8


@dataclass(frozen=True, eq=False)
class Bits(Genome):
    kind: str = "bits"

    def empty(self, count: int = 0) -> Genes:
        return np.empty((count, -(-self.length // 64)), np.uint64)

    def sample(self, count: int, rng: Rng) -> Genes:
        words = -(-self.length // 64)
        genes = draw_words(rng, count * words).reshape(count, words)
        genes[:, -1] &= ALL_ONES >> np.uint64(-self.length % 64)
        return genes

    @cached_property
    def diversity(self) -> Diversity:
        return partial(_differing_bits, self.length)

    def as_lists(self, genes: Genes) -> list[list[Any]]:
        return list(unpack_bits(genes, self.length).tolist())


@dataclass(frozen=True, eq=False)
class Numbers(Genome):
    """Floats between inclusive bounds. Integers are floats too, so they share every operator."""

    low: Floats
    high: Floats
    whole: Flags
    """The loci that take whole numbers only."""
    nominal: Flags
    """The whole loci whose values have no order, such as categories."""

    def empty(self, count: int = 0) -> Genes:
        return np.empty((count, self.length))

    def sample(self, count: int, rng: Rng) -> Genes:
        genes = self.empty(count)
        _fill_numbers(genes, self.low, self.high, self.whole, rng)
        return genes

    @cached_property
    def diversity(self) -> Diversity:
        return partial(_relative_distance, self.low, self.high)

    @cached_property
    def repair(self) -> Repair:
        return partial(_round_and_clip, self.low, self.high, self.whole)

    @cached_property
    def scales(self) -> Floats:
        spans = self.high - self.low
        return 1 / np.where(self.nominal | (spans == 0), 1.0, spans)


@dataclass(frozen=True, eq=False)
class Order(Genome):
    """A permutation of 0..length-1."""

    kind: str = "permutation"

    def empty(self, count: int = 0) -> Genes:
        return np.empty((count, self.length), np.uint16)

    def sample(self, count: int, rng: Rng) -> Genes:
        genes = self.empty(count)
        genes[:] = np.arange(self.length)
        _shuffle_rows(genes, rng)
        return genes

    @cached_property
    def diversity(self) -> Diversity:
        return _differing_neighbours


@dataclass(frozen=True, eq=False, kw_only=True)
class VariableLength(Genome):
    """From `shortest` to `length` indices below `items`. The loci after them are `VACANT`."""

    kind: str = "sequence"
    items: int
    shortest: int

    def empty(self, count: int = 0) -> Genes:
        return np.empty((count, self.length), np.uint16)

    def sample(self, count: int, rng: Rng) -> Genes:
        # Every length is equally likely: among all sequences, nearly all have the greatest.
        genes = self.empty(count)
        _fill_sequences(genes, self.items, self.shortest, rng)
        return genes

    @cached_property
    def diversity(self) -> Diversity:
        return _differing_items

    def as_lists(self, genes: Genes) -> list[list[Any]]:
        return [row[row != VACANT].tolist() for row in genes]


@inline_kernel
def draw_number(rng: Rng, low: float, high: float, whole: bool) -> float:
    offset = draw_unit(rng) * (high - low + whole)
    return float(min(low + (np.floor(offset) if whole else offset), high))


@inline_kernel
def sample_pair(pair: int, members: int) -> tuple[int, int]:
    """Return the rows of one of the fixed pairs that `diversity` compares."""
    first = pair * members // DIVERSITY_PAIRS
    second = first + max(1, members * 7 // 16)
    return first, second - members if second >= members else second


@lean_kernel
def _fill_numbers(genes: Genes, low: Floats, high: Floats, whole: Flags, rng: Rng) -> None:
    for row in range(len(genes)):
        for locus in range(len(low)):
            genes[row, locus] = draw_number(rng, low[locus], high[locus], whole[locus])


@lean_kernel
def _round_and_clip(low: Floats, high: Floats, whole: Flags, genes: Genes) -> None:
    for row in range(len(genes)):
        for locus in range(len(low)):
            # Adding zero turns -0.0 into 0.0, so that equal candidates have equal text.
            gene = (np.rint(genes[row, locus]) if whole[locus] else genes[row, locus]) + 0.0
            gene = gene if gene > low[locus] else low[locus]
            genes[row, locus] = gene if gene < high[locus] else high[locus]


@lean_kernel
def _shuffle_rows(genes: Genes, rng: Rng) -> None:
    for row in range(len(genes)):
        shuffle(rng, genes[row])


@lean_kernel
def _fill_sequences(genes: Genes, items: int, shortest: int, rng: Rng) -> None:
    for row in range(len(genes)):
        used = shortest + draw_index(rng, genes.shape[1] - shortest + 1)
        for locus in range(genes.shape[1]):
            genes[row, locus] = draw_index(rng, items) if locus < used else VACANT


@lean_kernel
def _differing_items(genes: Genes) -> float:
    differing = occupied = 0
    for pair in range(DIVERSITY_PAIRS):
        first, second = sample_pair(pair, len(genes))
        for locus in range(genes.shape[1]):
            differing += genes[first, locus] != genes[second, locus]
            occupied += min(genes[first, locus], genes[second, locus]) != VACANT
    return differing / max(occupied, 1)


@lean_kernel
def _differing_bits(length: int, genes: Genes) -> float:
    differing = 0
    for pair in range(DIVERSITY_PAIRS):
        first, second = sample_pair(pair, len(genes))
        for word in range(genes.shape[1]):
            differing += count_ones(genes[first, word] ^ genes[second, word])
    return differing / (DIVERSITY_PAIRS * length)


@vector_kernel
def _relative_distance(low: Floats, high: Floats, genes: Genes) -> float:
    total = 0.0
    for pair in range(DIVERSITY_PAIRS):
        first, second = sample_pair(pair, len(genes))
        for locus in range(len(low)):
            span = high[locus] - low[locus]
            total += abs(genes[first, locus] - genes[second, locus]) / span if span > 0 else 0.0
    return total / (DIVERSITY_PAIRS * len(low))


@kernel
def _differing_neighbours(genes: Genes) -> float:
    length = genes.shape[1]
    successor = np.empty(length, np.uint16)
    differing = 0
    for pair in range(DIVERSITY_PAIRS):
        first, second = sample_pair(pair, len(genes))
        for locus in range(length):
            successor[genes[first, locus - 1]] = genes[first, locus]
        for locus in range(length):
            before, after = genes[second, locus - 1], genes[second, locus]
            differing += (successor[before] != after) & (successor[after] != before)
    return float(differing / (DIVERSITY_PAIRS * length))
