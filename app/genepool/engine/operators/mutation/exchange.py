"""The mutation of subsets: exchange, add or drop one item."""

from functools import partial
from typing import ClassVar, Literal, Self

from genepool.engine.arrays import Genes, Rng
from genepool.engine.core.genome import Genome
from genepool.engine.core.operators import Mutation, Vary
from genepool.engine.core.parts import Chance
from genepool.engine.encodings.subset_genomes import (
    SUBSETS,
    count_items,
    draw_item,
    on_masks,
    subset_limits,
)
from genepool.engine.jit.kernel import kernel
from genepool.engine.jit.loci import flip_bit, get_gene
from genepool.engine.jit.rng import draw_unit

_REACH = 10.0


class Exchange(Mutation):
    """A chosen item gives its place to one that was not chosen."""

    type: Literal["exchange"] = "exchange"
    fits: ClassVar[frozenset[str]] = SUBSETS
    resize: Chance | None = None
    """The chance that an item is only added or only dropped instead, where the size allows it.
    By default a half, or 0 at a fixed size."""
    nearby: Chance = 0.0
    """The chance that the new item is sought within a few places of the old one, which suits
    items whose order means something, such as wavelengths."""

    def resolve(self, genome: Genome) -> Self:
        _, smallest, largest = subset_limits(genome)
        return super().resolve(genome).with_defaults(resize=0.5 if smallest < largest else 0.0)

    def bind(self, genome: Genome) -> Vary:
        settings = *subset_limits(genome), self.resize or 0.0, self.nearby
        return on_masks(partial(_exchange, *settings), genome)


@kernel
def _exchange(
    items: int, smallest: int, largest: int, resize: float, nearby: float, masks: Genes, rng: Rng
) -> None:
    for row in range(len(masks)):
        size = count_items(masks, row)
        drops = adds = 0 < size < items
        if (size > smallest or size < largest) and draw_unit(rng) < resize:
            drops = size >= largest or (size > smallest and draw_unit(rng) < 0.5)
            adds = not drops
        leaving = draw_item(masks, row, items, drops, size, rng) if drops else 0
        if adds:
            arriving = -1
            if drops and draw_unit(rng) < nearby:
                step = int(_REACH ** draw_unit(rng))
                arriving = leaving + (step if draw_unit(rng) < 0.5 else -step)
            if not 0 <= arriving < items or get_gene(masks, row, arriving):
                arriving = draw_item(masks, row, items, not adds, items - size, rng)
            flip_bit(masks, row, arriving)
        if drops:
            flip_bit(masks, row, leaving)
