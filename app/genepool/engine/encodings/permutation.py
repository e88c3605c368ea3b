import math
from typing import Any, Literal

import numpy as np

from genepool.engine.arrays import Genes
from genepool.engine.core.encoding import COUNTLESS
from genepool.engine.core.parts import FieldError
from genepool.engine.encodings.genomes import Order
from genepool.engine.encodings.items import ItemEncoding


class Permutation(ItemEncoding):
    """An order of the items, each exactly once. A candidate is a list such as `[2, 0, 1]`."""

    type: Literal["permutation"] = "permutation"

    def build_genome(self) -> Order:
        return Order(len(self.labels))

    def count_candidates(self) -> int:
        return min(math.factorial(min(len(self.labels), 21)), COUNTLESS)

    def decode(self, genes: Genes) -> list[Any]:
        return self.to_labels(genes.tolist())

    def encode(self, x: Any) -> Genes:
        indices = self.to_indices(x)
        if sorted(indices) != list(range(len(self.labels))):
            raise FieldError(f"Expected each of the {len(self.labels)} items exactly once")
        return np.array([indices], np.uint16)
