import math
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field

from genepool.engine.arrays import Genes, Rng
from genepool.engine.core.encoding import COUNTLESS
from genepool.engine.core.genome import Genome
from genepool.engine.core.parts import FieldError, Settings
from genepool.engine.encodings.genomes import Bits
from genepool.engine.encodings.items import MAX_ITEMS, ItemEncoding
from genepool.engine.encodings.subset_genomes import IndexList, SizedMask, as_masks, restore_size
from genepool.engine.jit.loci import pack_bits, unpack_bits

ItemCount = Annotated[int, Field(ge=0, le=MAX_ITEMS)]


class SizeRange(Settings):
    """The sizes allowed, both ends included."""

    min: ItemCount | None = None
    """The fewest items. By default, as few as possible."""
    max: ItemCount | None = None
    """The most items. By default, as many as possible."""


def size_bounds(size: int | SizeRange | None, fewest: int, most: int) -> tuple[int, int]:
    """Return a size as two bounds, with the given ones where it states none."""
    if isinstance(size, int):
        return size, size
    size = size or SizeRange()
    return fewest if size.min is None else size.min, most if size.max is None else size.max


class Subset(ItemEncoding):
    """A choice among the items. A candidate lists the chosen ones in item order, as `[0, 3]`."""

    type: Literal["subset"] = "subset"
    size: ItemCount | SizeRange | None = None
    """How many items are chosen: a number, or `{"min", "max"}`. By default, any number."""
    code: Literal["mask", "indices"] = "mask"
    """The genes: a bit for each item (`mask`), or a field for each chosen item (`indices`),
    which needs a fixed size."""

    def resolve(self) -> Self:
        super().resolve()
        items, (smallest, largest) = self.dimensions, self.size_bounds()
        if max(smallest, largest) > items:
            raise FieldError(f"There are only {items} items", "size")
        if smallest > largest:
            raise FieldError(f"The min, {smallest}, is above the max, {largest}", "size")
        if self.code == "indices" and not 0 < smallest == largest:
            raise FieldError("The indices code needs one size, of at least 1", "size")
        if isinstance(self.size, SizeRange):
            return self.replace(size=SizeRange(min=smallest, max=largest))
        return self

    @property
    def dimensions(self) -> int:
        return len(self.labels)

    def size_bounds(self) -> tuple[int, int]:
        return size_bounds(self.size, 0, self.dimensions)

    def build_genome(self) -> Genome:
        items, (smallest, largest) = self.dimensions, self.size_bounds()
        if self.code == "indices":
            return IndexList(largest, items=items)
        if self.size is None:
            return Bits(items)
        return SizedMask(items, smallest=smallest, largest=largest)

    def count_candidates(self) -> int:
        items, (smallest, largest), total = self.dimensions, self.size_bounds(), 0
        for size in range(smallest, largest + 1):
            total += math.comb(items, min(size, items - size, 64))  # 64 is past counting already
            if total >= COUNTLESS:
                return COUNTLESS
        return total

    def values(self, genes: Genes) -> Genes:
        """Return packed masks, as a `binary` encoding does, whichever the code."""
        return as_masks(genes, self.genome)

    def decode(self, genes: Genes) -> list[Any]:
        masks = unpack_bits(self.values(genes), self.dimensions)
        return self.to_labels([mask.nonzero()[0].tolist() for mask in masks])

    def encode(self, x: Any) -> Genes:
        indices, (smallest, largest) = sorted(self.to_indices(x)), self.size_bounds()
        if len(set(indices)) < len(indices):
            raise FieldError("An item occurs more than once")
        if not smallest <= len(indices) <= largest:
            allowed = smallest if smallest == largest else f"{smallest} to {largest}"
            raise FieldError(f"Expected {allowed} items, but there are {len(indices)}")
        if self.code == "indices":
            return np.array([indices], np.uint16)
        return pack_bits(np.isin(np.arange(self.dimensions), indices)[None])

    def repair(self, genes: Genes, rng: Rng) -> None:
        if isinstance(self.genome, IndexList | SizedMask):
            restore_size(genes, self.genome, rng)
