"""The four kinds of operator, as interfaces."""

from abc import abstractmethod
from typing import Any, ClassVar, Self

import numpy as np

from genepool.engine.arrays import Floats, Genes, Indices, Rng
from genepool.engine.genomes import Genome
from genepool.engine.parts import Chance, FieldError, Part, members
from genepool.engine.population import Population
from genepool.engine.rng import draw_binomial, draw_units


class Selection(Part):
    @abstractmethod
    def select(self, scores: Floats, count: int, rng: Rng) -> Indices:
        """Choose `count` parents, in random order."""

    def probabilities(self, scores: Floats) -> Floats | None:
        """Return each member's share of the wheel, if the selection has one."""
        return None


class Removal(Part):
    @abstractmethod
    def choose(
        self, members: Population, count: int, spared: Indices, genome: Genome, rng: Rng
    ) -> Indices:
        """Choose `count` different members that must go, none of them `spared`."""

    def make_room(
        self, members: Population, arrivals: Population, spared: Indices, genome: Genome, rng: Rng
    ) -> Indices:
        """Choose a different member for each arrival to replace."""
        return self.choose(members, len(arrivals.genes), spared, genome, rng)


class Variation(Part):
    fits: ClassVar[frozenset[str]]
    """The kinds of genome that the operator works on."""

    def resolve(self, genome: Genome) -> Self:
        """Check the fit, and fill in the defaults that depend on the genome."""
        if genome.kind not in self.fits:
            family: Any = Crossover if isinstance(self, Crossover) else Mutation
            fitting = [name for name, part in members(family).items() if genome.kind in part.fits]
            message = f"'{self.type}' does not fit {genome.kind} genes; use {', '.join(fitting)}"
            raise FieldError(message, "type")
        return self

    @abstractmethod
    def apply(self, genes: Genes, genome: Genome, rng: Rng) -> None:
        """Vary a brood in place, each individual or pair with the operator's probability."""


class Crossover(Variation):
    probability: Chance = 0.9
    """The chance that a pair of parents is crossed."""

    def apply(self, genes: Genes, genome: Genome, rng: Rng) -> None:
        # The pairs come in random order, so the first ones are as good a choice as any.
        pairs = draw_binomial(rng, len(genes) // 2, self.probability)
        self.cross(genes[: 2 * pairs], genome, rng)

    @abstractmethod
    def cross(self, genes: Genes, genome: Any, rng: Rng) -> None:
        """Turn rows 0 and 1, 2 and 3 and so on from parents into their children."""


class Mutation(Variation):
    needs_scores: ClassVar[bool] = False
    """Whether it proposes trials for evaluation, in place of changing genes at once."""

    probability: Chance = 1.0
    """The chance that an individual is mutated."""

    def apply(self, genes: Genes, genome: Genome, rng: Rng) -> None:
        if self.probability == 1.0:
            self.mutate(genes, genome, rng)
            return
        rows = np.flatnonzero(draw_units(rng, len(genes)) < self.probability)
        chosen = genes.take(rows, 0)
        self.mutate(chosen, genome, rng)
        genes[rows] = chosen

    @abstractmethod
    def mutate(self, genes: Genes, genome: Any, rng: Rng) -> None:
        """Mutate every row in place."""


class GeneMutation(Mutation):
    rate: Chance | None = None
    """The chance per gene. By default, one over the number of genes, and at most a half."""

    def resolve(self, genome: Genome) -> Self:
        return super().resolve(genome).with_defaults(rate=1 / max(2, genome.length))

    def mutate(self, genes: Genes, genome: Any, rng: Rng) -> None:
        rate = self.rate
        assert rate is not None
        self.mutate_genes(genes, genome, rate, rng)

    @abstractmethod
    def mutate_genes(self, genes: Genes, genome: Any, rate: float, rng: Rng) -> None:
        """Mutate each gene with chance `rate`."""
