"""A candidate as a point, whose coordinates are linear in the numbers that formulas read."""

from dataclasses import dataclass

import numpy as np

from genepool.engine.arrays import Flags, Floats, Genes
from genepool.engine.core.encoding import Encoding
from genepool.engine.encodings.binary import Binary
from genepool.engine.encodings.genomes import Bits, Numbers
from genepool.engine.encodings.mixed import Mixed
from genepool.engine.encodings.subset import Subset
from genepool.engine.encodings.variables.collections import ItemsVariable
from genepool.engine.encodings.variables.numbers import NumberVariable
from genepool.engine.jit.loci import pack_bits, unpack_bits


@dataclass(frozen=True, eq=False)
class Domain:
    """A locus holds the number `first + step * coordinate`. A step's coordinate is its index."""

    encoding: Encoding
    low: Floats
    high: Floats
    whole: Flags
    first: Floats
    step: Floats
    logarithmic: Flags
    """The loci whose gene is the number's logarithm. Any other gene is its coordinate."""
    plain: Flags
    """The loci that always count, and can take any value whatever the others hold."""

    @classmethod
    def of(cls, encoding: Encoding) -> "Domain | None":
        """Return None for orders, sequences and codes."""
        genome, zeros = encoding.genome, np.zeros(encoding.genome.length)
        if isinstance(genome, Numbers):
            bounds = genome.low.copy(), genome.high.copy(), genome.whole.copy()
        elif isinstance(genome, Bits) and isinstance(encoding, Binary | Subset):
            bounds = zeros, zeros + 1, zeros == 0
        else:
            return None
        domain = cls(encoding, *bounds, zeros.copy(), zeros + 1, zeros > 0, zeros == 0)
        if isinstance(encoding, Mixed):
            for name, variable in encoding.variables.items():
                span = encoding.spans[name]
                domain.plain[span] = not variable.when and not isinstance(variable, ItemsVariable)
                if isinstance(variable, NumberVariable):
                    domain._describe(span.start, variable)
        return domain

    def __len__(self) -> int:
        return len(self.low)

    def numbers(self, points: Floats) -> Floats:
        return self.first + self.step * points

    def points(self, genes: Genes) -> Floats:
        if isinstance(self.encoding.genome, Bits):
            return unpack_bits(genes, len(self)).astype(float)
        if not self.logarithmic.any():
            return genes.copy()
        exact = (self.encoding.values(genes) - self.first) / self.step
        return np.where(self.logarithmic, self.nearest(exact), genes)

    def nearest(self, points: Floats) -> Floats:
        # Adding zero turns -0.0 into 0.0, so that equal candidates have equal text.
        return np.where(self.whole, np.rint(points), points).clip(self.low, self.high) + 0.0

    def genes(self, points: Floats) -> Genes:
        """Return the valid rows nearest to these points."""
        points, genome = self.nearest(points), self.encoding.genome
        if not isinstance(genome, Numbers):
            return pack_bits(points > 0)
        logs = self.logarithmic
        points[:, logs] = np.log(self.numbers(points)[:, logs])
        return points.clip(genome.low, genome.high)

    def _describe(self, locus: int, variable: NumberVariable) -> None:
        self.logarithmic[locus], self.whole[locus] = variable.log, bool(variable.step)
        self.low[locus], self.high[locus] = variable.low, variable.high
        if variable.step:
            self.first[locus], self.step[locus] = variable.low, variable.step
            self.low[locus], self.high[locus] = 0, variable.count() - 1
