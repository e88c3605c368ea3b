"""Subsets and orders as random keys (Bean, 1994): a number per item, so any genes are valid."""

import math
from functools import cached_property
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field

from genepool.engine.arrays import Floats, Genes
from genepool.engine.core.parts import FieldError
from genepool.engine.encodings.items import Label
from genepool.engine.encodings.permutation import Permutation
from genepool.engine.encodings.subset import ItemCount, SizeRange, size_bounds
from genepool.engine.encodings.variables.variable import Locus, Variable

MAX_KEYS = 1000


class ItemsVariable(Variable):
    items: (
        Annotated[int, Field(ge=1, le=MAX_KEYS)]
        | Annotated[list[Label], Field(min_length=1, max_length=MAX_KEYS)]
    )
    """A count, for the items 0, 1, 2 and so on, or a list of different labels."""

    def resolve(self) -> Self:
        self._order.resolve()
        return super().resolve()

    @cached_property
    def _order(self) -> Permutation:
        return Permutation(items=self.items)

    @property
    def labels(self) -> list[Any]:
        return self._order.labels


class PermutationVariable(ItemsVariable):
    """An order of the items, each exactly once."""

    type: Literal["permutation"] = "permutation"

    def loci(self) -> list[Locus]:
        return [Locus(0, 1)] * len(self.labels)

    def count(self) -> int:
        return self._order.count_candidates()

    def encode(self, value: Any) -> list[float]:
        places = self._order.encode(value)[0].argsort()
        return list((places + 0.5) / len(places))

    def values(self, genes: Floats) -> Floats:
        return genes.argsort(axis=1, kind="stable").astype(float)

    def plain(self, genes: Floats) -> Floats:
        return (self.values(genes).argsort(axis=1) + 0.5) / genes.shape[1]

    def column(self, values: Floats) -> Genes:
        return values.astype(np.int64)

    def decode(self, values: Floats) -> list[Any]:
        return self._order.decode(self.column(values))


class SubsetVariable(ItemsVariable):
    """Some of the items, listed in their own order."""

    type: Literal["subset"] = "subset"
    size: ItemCount | SizeRange | None = None
    """How many items are chosen: a number, or `{"min", "max"}`. By default, any number."""

    def resolve(self) -> Self:
        fewest, most = self._sizes
        if not fewest <= most <= len(self.labels):
            raise FieldError(f"No subset of {len(self.labels)} items has this size", "size")
        return super().resolve()

    def loci(self) -> list[Locus]:
        is_free = self._sizes == (0, len(self.labels))
        return [Locus(0, 1, whole=is_free, nominal=is_free)] * len(self.labels)

    def count(self) -> int:
        fewest, most = self._sizes
        return sum(math.comb(len(self.labels), size) for size in range(fewest, most + 1))

    def encode(self, value: Any) -> list[float]:
        chosen, (fewest, most) = set(self._order.to_indices(value)), self._sizes
        if len(chosen) < len(value):
            raise FieldError("An item occurs more than once")
        if not fewest <= len(chosen) <= most:
            raise FieldError(f"Expected {fewest} to {most} items, but there are {len(chosen)}")
        return [float(item in chosen) for item in range(len(self.labels))]

    def values(self, genes: Floats) -> Floats:
        """Choose the items with the highest keys: those above a threshold, if the size allows."""
        fewest, most = self._sizes
        # Random keys then give a size in the middle of the range, and not always one end of it.
        threshold = 1 - (fewest + most) / (2 * len(self.labels))
        sizes = (genes > threshold).sum(axis=1, keepdims=True).clip(fewest, most)
        return ((-genes).argsort(axis=1, kind="stable").argsort(axis=1) < sizes).astype(float)

    def plain(self, genes: Floats) -> Floats:
        return self.values(genes)

    def column(self, values: Floats) -> Genes:
        return values > 0

    def decode(self, values: Floats) -> list[Any]:
        return self._order.to_labels([np.flatnonzero(row).tolist() for row in values])

    @property
    def _sizes(self) -> tuple[int, int]:
        return size_bounds(self.size, 0, len(self.labels))
