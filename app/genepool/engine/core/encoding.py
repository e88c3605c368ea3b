"""The interface between a user's candidates and the genes that stand for them."""

from abc import abstractmethod
from functools import cached_property
from typing import Any, Self

from genepool.engine.arrays import Genes, Rng
from genepool.engine.core.genome import Genome
from genepool.engine.core.parts import Part

MAX_LENGTH = 1_000_000

COUNTLESS = 2**63
"""Stands for the size of a space that no job can exhaust."""


class Encoding(Part):
    def resolve(self) -> Self:
        """Check the settings against each other and fill in those that the others imply."""
        return self

    @cached_property
    def genome(self) -> Genome:
        return self.build_genome()

    @property
    def dimensions(self) -> int:
        """The number of variables or items, which a code may spread over more loci."""
        return self.genome.length

    @abstractmethod
    def build_genome(self) -> Genome: ...

    @abstractmethod
    def count_candidates(self) -> int:
        """Return how many different candidates there are, or `COUNTLESS` if at least that."""

    @abstractmethod
    def decode(self, genes: Genes) -> list[Any]:
        """Return each row's candidate `x`, as JSON values."""

    @abstractmethod
    def encode(self, x: Any) -> Genes:
        """Return one row of genes for a user's candidate, or raise a `FieldError`."""

    def values(self, genes: Genes) -> Genes:
        """Return the array that a built-in fitness scores."""
        return genes

    def sample(self, count: int, rng: Rng) -> Genes:
        return self.genome.sample(count, rng)

    def repair(self, genes: Genes, rng: Rng) -> None:
        """Make every row a valid candidate, in place. Valid rows stay as they are."""
        self.genome.repair(genes)
