from typing import Any, Literal, Self

import numpy as np

from genepool.engine.arrays import Genes
from genepool.engine.core.parts import FieldError
from genepool.engine.encodings.genomes import Bits
from genepool.engine.encodings.shaped import Shaped
from genepool.engine.jit.loci import pack_bits, unpack_bits


class Binary(Shaped):
    """A string of bits. A candidate is a list such as `[0, 1, 1]`."""

    type: Literal["binary"] = "binary"

    def resolve(self) -> Self:
        if not self.length and not self.shape:
            raise FieldError("Give a length, or a shape", "length")
        self.check_shape()
        return self

    def build_genome(self) -> Bits:
        return Bits(self.dimensions)

    def count_candidates(self) -> int:
        return 1 << min(self.dimensions, 63)

    def decode(self, genes: Genes) -> list[Any]:
        return self.as_candidates(unpack_bits(genes, self.dimensions))

    def encode(self, x: Any) -> Genes:
        bits = self.entries(x, "zeros and ones")
        for index, bit in enumerate(bits):
            if bit not in (0, 1):
                raise FieldError("Expected 0 or 1", *self.place(index))
        return pack_bits(np.array([bits]))
