"""Turns genes into the points that a Gaussian process compares."""

import numpy as np

from genepool.engine.arrays import Flags, Floats, Genes, Indices
from genepool.engine.core.encoding import Encoding
from genepool.engine.encodings.genomes import Numbers
from genepool.engine.encodings.mixed import Mixed


class Inputs:
    """A point has a column for each locus, and one more for each category whose choices are all
    numbers, since their order may matter after all.

    A number runs from 0 to 1 between its bounds, and may lie outside them or off its steps. A
    category is its index. An inactive number is in the middle, and an inactive category is -1.
    """

    def __init__(self, encoding: Encoding) -> None:
        genome = encoding.genome
        assert isinstance(genome, Numbers)
        self._mixed = encoding if isinstance(encoding, Mixed) else None
        self._ranks = self._mixed.choice_ranks if self._mixed else {}
        categorical = genome.nominal & (genome.high - genome.low > 1)
        self._low = genome.low
        self._span = np.where(
            categorical | (genome.low == genome.high), 1, genome.high - genome.low
        )
        self.loci: Indices = np.array([*range(genome.length), *self._ranks])
        """The locus of each column."""
        self.categorical: Flags = np.append(categorical, np.zeros(len(self._ranks), bool))
        """The columns whose values are only ever equal or different."""

    def points(self, genes: Genes) -> Floats:
        if self._mixed is None:
            return (genes - self._low) / self._span
        shares = (self._mixed.plain(genes) - self._low) / self._span
        ranks = [each[genes[:, locus].astype(np.int64)] for locus, each in self._ranks.items()]
        active = self._mixed.active_loci(genes).take(self.loci, 1)
        inactive = np.where(self.categorical, -1.0, 0.5)
        return np.ascontiguousarray(np.where(active, np.column_stack((shares, *ranks)), inactive))
