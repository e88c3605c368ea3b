from typing import Any, Literal, Self

import numpy as np
from pydantic import Field

from genepool.engine.arrays import Genes
from genepool.engine.core.encoding import COUNTLESS, MAX_LENGTH
from genepool.engine.core.parts import FieldError
from genepool.engine.encodings.genomes import VariableLength
from genepool.engine.encodings.items import ItemEncoding
from genepool.engine.jit.loci import VACANT


class Sequence(ItemEncoding):
    """A list of items of varying length, in which an item may repeat, such as `[2, 0, 2]`."""

    type: Literal["sequence"] = "sequence"
    min_length: int = Field(1, ge=0, le=MAX_LENGTH)
    """The fewest entries."""
    max_length: int | None = Field(None, ge=1, le=MAX_LENGTH)
    """The most entries. By default, the number of items."""

    def resolve(self) -> Self:
        super().resolve()
        if self.max_length and self.min_length > self.max_length:
            raise FieldError(f"Must not be above max_length, {self.max_length}", "min_length")
        return self.with_defaults(max_length=max(len(self.labels), self.min_length))

    def build_genome(self) -> VariableLength:
        assert self.max_length is not None
        return VariableLength(self.max_length, items=len(self.labels), shortest=self.min_length)

    def count_candidates(self) -> int:
        items, lengths = len(self.labels), range(self.min_length, self.dimensions + 1)
        if items == 1:
            return len(lengths)
        return min(sum(items ** min(length, 63) for length in lengths[-64:]), COUNTLESS)

    def decode(self, genes: Genes) -> list[Any]:
        return self.to_labels(self.genome.as_lists(genes))

    def encode(self, x: Any) -> Genes:
        indices = self.to_indices(x)
        if not self.min_length <= len(indices) <= self.dimensions:
            allowed = f"{self.min_length} to {self.max_length}"
            raise FieldError(f"Expected {allowed} items, but there are {len(indices)}")
        return np.array([indices + [VACANT] * (self.dimensions - len(indices))], np.uint16)
