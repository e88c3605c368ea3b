"""The population pyramid (Goldman and Punch, 2014).

Populations are stacked by how often mixing has improved their members.
"""

from dataclasses import dataclass

import numpy as np

from genepool.engine.algorithms.linkage.tree import MOST_LOCI, learn_groups
from genepool.engine.arrays import Genes, Indices, Rng
from genepool.engine.core.genome import Genome
from genepool.engine.core.state import State

START, STOP, GROUPS, UNLEARNT = range(4)
"""The columns of `Pyramid.levels`: a level's rows, its number of groups, and its newcomers."""

_MOST_LEVELS = 24
_MOST_MEMBERS = 2048
_MOST_LEVEL_BYTES = 2**20


@dataclass(slots=True)
class Pyramid(State):
    genes: Genes
    """Every level's members, the lowest level and the oldest member first."""
    levels: Indices
    loci: Genes
    spans: Genes
    """For each level and group: where it starts and stops in the level's `loci`."""

    @classmethod
    def empty(cls, genome: Genome) -> "Pyramid":
        width = min(genome.length, MOST_LOCI)
        loci, spans = np.empty((0, width), np.int32), np.empty((0, width, 2), np.int16)
        return cls(genome.empty(), np.empty((0, 4), np.int64), loci, spans)

    def add(self, row: Genes, level: int, length: int, rng: Rng) -> None:
        """Add a string to a level that lacks it. A full level forgets its oldest."""
        level = min(level, _MOST_LEVELS - 1)
        if level == len(self.levels):
            self._add_level()
        start, stop, _, unlearnt = self.levels[level].tolist()
        if (self.genes[start:stop] == row).all(axis=1).any():
            return
        if stop - start < min(_MOST_MEMBERS, _MOST_LEVEL_BYTES // row.nbytes):
            self.genes = np.concatenate((self.genes[:stop], row[None], self.genes[stop:]))
            self.levels[level:, STOP] += 1
            self.levels[level + 1 :, START] += 1
            stop += 1
        else:
            self.genes[start : stop - 1] = self.genes[start + 1 : stop]
            self.genes[stop - 1] = row
        self.levels[level, UNLEARNT] += 1
        # A model changes little with one more member, so a large level learns less often.
        if stop - start > 1 and 8 * unlearnt >= stop - start - 8:
            self.loci[level], spans = learn_groups(self.genes[start:stop], length, rng)
            self.spans[level, : len(spans)] = spans
            self.levels[level, GROUPS:] = len(spans), 0

    def _add_level(self) -> None:
        self.levels = np.vstack((self.levels, [len(self.genes), len(self.genes), 0, 0]))
        self.loci = np.pad(self.loci, ((0, 1), (0, 0)))
        self.spans = np.pad(self.spans, ((0, 1), (0, 0), (0, 0)))
