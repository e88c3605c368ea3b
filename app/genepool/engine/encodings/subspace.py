"""The loci of numeric genes that a search varies."""

from dataclasses import dataclass

import numpy as np

from genepool.engine.arrays import Flags, Floats, Genes, Indices
from genepool.engine.core.state import State
from genepool.engine.core.task import Task
from genepool.engine.encodings.genomes import Numbers
from genepool.engine.encodings.mixed import Mixed
from genepool.engine.jit.kernel import kernel
from genepool.engine.jit.loci import copy_into


def numbers(task: Task) -> Numbers:
    assert isinstance(task.genome, Numbers)
    return task.genome


def active_loci(task: Task, genes: Genes) -> Flags:
    """Return the loci that can change each row's candidate."""
    varying = np.broadcast_to(numbers(task).low < numbers(task).high, genes.shape)
    if isinstance(task.encoding, Mixed):
        return varying & task.encoding.active_loci(genes)
    return varying


def choice_loci(task: Task) -> Flags:
    """Return the loci of categories, subsets and orders."""
    return task.encoding.choice_loci if isinstance(task.encoding, Mixed) else numbers(task).nominal


@dataclass(slots=True)
class Subspace(State):
    """The loci that a solver varies. A point has a coordinate for each."""

    base: Genes
    """One row, which gives the other loci their genes."""
    loci: Indices
    low: Floats
    high: Floats
    whole: Flags

    @classmethod
    def of(cls, task: Task, base: Genes, chosen: Flags | None = None) -> "Subspace":
        genome = numbers(task)
        loci = np.flatnonzero(genome.low < genome.high if chosen is None else chosen)
        loci = loci if len(loci) else np.arange(1)
        return cls(base.copy(), loci, genome.low[loci], genome.high[loci], genome.whole[loci])

    @classmethod
    def around(cls, task: Task, base: Genes) -> "Subspace":
        """Return the numeric loci that count in this row, or if there are none, all."""
        chosen = active_loci(task, base)[0] & ~choice_loci(task)
        return cls.of(task, base, chosen if chosen.any() else None)

    def __len__(self) -> int:
        return len(self.loci)

    @property
    def span(self) -> Floats:
        return np.where(self.low < self.high, self.high - self.low + self.whole, 1.0)

    def contains(self, task: Task, genes: Genes) -> Flags:
        """Return which rows agree with the base in every other locus that counts."""
        differing = active_loci(task, genes) & (genes != self.base)
        differing[:, self.loci] = False
        return np.logical_not(differing.any(axis=1))

    def is_within_bounds(self, genes: Genes) -> Flags:
        points = self.points(genes)
        return np.logical_not(((points < self.low) | (points > self.high)).any(axis=1))

    def nearest(self, points: Floats) -> Floats:
        """Return the valid points that these stand for."""
        return self.points(self.genes(points))

    def genes(self, points: Floats) -> Genes:
        """Return the valid rows that these points stand for."""
        return _nearest_rows(points, self.base, self.loci, self.low, self.high, self.whole)

    def points(self, genes: Genes) -> Floats:
        return genes.take(self.loci, 1)


@kernel
def _nearest_rows(
    points: Floats, base: Genes, loci: Indices, low: Floats, high: Floats, whole: Flags
) -> Genes:
    genes, nearest = np.empty((len(points), base.shape[1])), np.empty(len(loci))
    for row in range(len(points)):
        # Writing straight into a whole row lets the loop take vector instructions.
        target = genes[row] if len(loci) == base.shape[1] else nearest
        for axis in range(len(loci)):
            gene = np.rint(points[row, axis]) if whole[axis] else points[row, axis]
            target[axis] = min(max(gene, low[axis]), high[axis])
        if len(loci) < base.shape[1]:
            copy_into(genes[row], base[0])
            for axis in range(len(loci)):
                genes[row, loci[axis]] = nearest[axis]
    return genes
