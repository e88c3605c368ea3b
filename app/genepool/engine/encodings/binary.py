from typing import Any, Literal

import numpy as np
from pydantic import Field

from genepool.engine.arrays import Genes
from genepool.engine.core.encoding import MAX_LENGTH, Encoding
from genepool.engine.core.parts import FieldError
from genepool.engine.encodings.genomes import Bits
from genepool.engine.jit.loci import pack_bits


class Binary(Encoding):
    """A string of bits. A candidate is a list such as `[0, 1, 1]`."""

    type: Literal["binary"] = "binary"
    length: int = Field(ge=1, le=MAX_LENGTH)
    """The number of bits."""

    def build_genome(self) -> Bits:
        return Bits(self.length)

    def count_candidates(self) -> int:
        return 1 << min(self.length, 63)

    def decode(self, genes: Genes) -> list[Any]:
        return self.genome.as_lists(genes)

    def encode(self, x: Any) -> Genes:
        if not isinstance(x, list) or len(x) != self.length or any(bit not in (0, 1) for bit in x):
            raise FieldError(f"Expected a list of {self.length} zeros and ones")
        return pack_bits(np.array([x]))
