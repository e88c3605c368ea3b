"""The two layouts of a subset: a bit for each item, or a fixed number of indices.

Operators, repair and fitness all work on masks, so each is written once for both.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from genepool.engine.arrays import Genes, Rng
from genepool.engine.core.genome import Diversity, Genome
from genepool.engine.core.operators import Vary
from genepool.engine.encodings.genomes import DIVERSITY_PAIRS, Bits, sample_pair
from genepool.engine.jit.kernel import inline_kernel, kernel
from genepool.engine.jit.loci import ONE, count_ones, flip_bit, get_gene
from genepool.engine.jit.rng import draw_index

SUBSETS = frozenset({"bits", "indices"})

_ROWS_AT_ONCE = 4096  # a mask can be far larger than the indices that it stands for


@dataclass(frozen=True, eq=False, kw_only=True)
class SizedMask(Bits):
    """A bit for each item, of which a limited number are set."""

    smallest: int
    largest: int

    def sample(self, count: int, rng: Rng) -> Genes:
        # Every size is equally likely: among all subsets, nearly all have the most central size.
        masks = np.zeros_like(self.empty(count))
        _fill(masks, self.length, self.smallest, self.largest, rng)
        return masks


@dataclass(frozen=True, eq=False)
class IndexList(Genome):
    """`length` different indices below `items`, in rising order."""

    kind: str = "indices"
    items: int = field(kw_only=True)

    def empty(self, count: int = 0) -> Genes:
        return np.empty((count, self.length), np.uint16)

    def sample(self, count: int, rng: Rng) -> Genes:
        genes = self.empty(count)
        genes[:] = self.items  # no item, so that every field is drawn
        restore_size(genes, self, rng)
        return genes

    @cached_property
    def diversity(self) -> Diversity:
        return _unshared_indices

    def to_masks(self, genes: Genes) -> Genes:
        """Return the packed masks, without any index that is out of range. Compiles nothing."""
        masks = np.zeros_like(Bits(self.items).empty(len(genes)))
        indices = np.minimum(genes, self.items - 1)
        words = np.arange(len(genes))[:, None] * masks.shape[1] + (indices >> 6)
        bits = (genes < self.items).astype(np.uint64) << (indices & 63)
        np.bitwise_or.at(masks.reshape(-1), words.reshape(-1), bits.reshape(-1))
        return masks


def subset_limits(genome: Genome) -> tuple[int, int, int]:
    """Return the number of items, and the fewest and the most that a candidate may hold."""
    if isinstance(genome, IndexList):
        return genome.items, genome.length, genome.length
    if isinstance(genome, SizedMask):
        return genome.length, genome.smallest, genome.largest
    return genome.length, 0, genome.length


def as_masks(genes: Genes, genome: Genome) -> Genes:
    return genome.to_masks(genes) if isinstance(genome, IndexList) else genes


def editable_masks(genes: Genes, genome: Genome) -> Iterator[Genes]:
    """Yield the rows as blocks of masks. What is done to a block is done to its genes."""
    if not isinstance(genome, IndexList):
        yield genes
        return
    for start in range(0, len(genes), _ROWS_AT_ONCE):
        block = genes[start : start + _ROWS_AT_ONCE]
        masks = genome.to_masks(block)
        yield masks
        _write_indices(masks, genome.items, block)


def on_masks(vary: Vary, genome: Genome) -> Vary:
    """Make a variation of masks fit either layout."""

    def vary_indices(genes: Genes, rng: Rng) -> None:
        for masks in editable_masks(genes, genome):
            vary(masks, rng)

    return vary_indices if isinstance(genome, IndexList) else vary


def restore_size(genes: Genes, genome: Genome, rng: Rng) -> None:
    """Add or drop random items until every row has an allowed size."""
    items, smallest, largest = subset_limits(genome)
    for masks in editable_masks(genes, genome):
        _resize(masks, items, smallest, largest, rng)


@inline_kernel
def count_items(masks: Genes, row: int) -> int:
    size = 0
    for word in range(masks.shape[1]):
        size += count_ones(masks[row, word])
    return size


@inline_kernel
def lowest_one(word: np.uint64) -> int:
    return int(count_ones(~word & (word - ONE)))


@kernel
def draw_item(masks: Genes, row: int, items: int, chosen: bool, among: int, rng: Rng) -> int:
    """Draw one of the row's `among` items (at least 1) that are chosen, or that are not."""
    while among * 16 >= items:
        item = draw_index(rng, items)
        if (get_gene(masks, row, item) != 0) == chosen:
            return item
    rank, word = draw_index(rng, among), 0
    while True:
        bits = masks[row, word] if chosen else ~masks[row, word]
        if rank < count_ones(bits):
            for _ in range(rank):
                bits &= bits - ONE
            return 64 * word + lowest_one(bits)
        rank -= count_ones(bits)
        word += 1


@kernel
def _resize_row(masks: Genes, row: int, items: int, size: int, wanted: int, rng: Rng) -> None:
    drops = size > wanted
    among = size if drops else items - size
    for done in range(abs(size - wanted)):
        flip_bit(masks, row, draw_item(masks, row, items, drops, among - done, rng))


@kernel
def _resize(masks: Genes, items: int, smallest: int, largest: int, rng: Rng) -> None:
    for row in range(len(masks)):
        size = count_items(masks, row)
        if size < smallest or size > largest:
            _resize_row(masks, row, items, size, min(max(size, smallest), largest), rng)


@kernel
def _fill(masks: Genes, items: int, smallest: int, largest: int, rng: Rng) -> None:
    for row in range(len(masks)):
        wanted = smallest + draw_index(rng, largest - smallest + 1)
        _resize_row(masks, row, items, count_items(masks, row), wanted, rng)


@kernel
def _write_indices(masks: Genes, items: int, genes: Genes) -> None:
    for row in range(len(masks)):
        locus = 0
        for word in range(masks.shape[1]):
            bits = masks[row, word]
            while bits:
                genes[row, locus] = 64 * word + lowest_one(bits)
                bits &= bits - ONE
                locus += 1
        for unfilled in range(locus, genes.shape[1]):  # left for repair to draw
            genes[row, unfilled] = items


@kernel
def _unshared_indices(genes: Genes) -> float:
    length, shared = genes.shape[1], 0
    for pair in range(DIVERSITY_PAIRS):
        first, second = sample_pair(pair, len(genes))
        left = right = 0
        while left < length and right < length:
            one, other = genes[first, left], genes[second, right]
            shared += one == other
            left += one <= other
            right += other <= one
    return float(1 - shared / (DIVERSITY_PAIRS * length))
