"""The four kinds of operator, as interfaces.

An operator binds its settings to a function of arrays. If that is a `partial` of a kernel, a run
can do without Python between its steps. Any other function works too, at Python's pace.
"""

from abc import abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar, Self

from genepool.engine.arrays import Floats, Genes, Indices, Rng, Scores
from genepool.engine.core.genome import Genome
from genepool.engine.core.parts import Chance, FieldError, Part, members
from genepool.engine.jit.closure import glue
from genepool.engine.jit.kernel import lean_kernel
from genepool.engine.jit.loci import put_rows, take_rows
from genepool.engine.jit.rng import draw_binomial, draw_sites

Select = Callable[[Scores, int, Rng], Indices]
"""From `(scores, count, rng)` to that many parents, in random order."""
Vary = Callable[[Genes, Rng], None]
"""Changes `(genes, rng)` in place."""
Choose = Callable[[Genes, Scores, int, Indices, Rng], Indices]
"""From `(genes, scores, count, spared, rng)` to that many different members, none `spared`."""
ChoosePlaces = Callable[[Genes, Scores, Genes, Scores, Indices, Rng], Indices]
"""From `(genes, scores, new_genes, new_scores, spared, rng)` to a place for each newcomer."""


class Selection(Part):
    @abstractmethod
    def bind(self) -> Select: ...

    def select(self, scores: Scores, count: int, rng: Rng) -> Indices:
        return self.bind()(scores, count, rng)

    def probabilities(self, scores: Scores) -> Floats | None:
        """Return each member's share of the wheel, if the selection has one."""
        return None


class Removal(Part):
    @abstractmethod
    def bind(self, genome: Genome) -> Choose:
        """Return the call that chooses members that must go."""

    def bind_for_newcomers(self, genome: Genome) -> ChoosePlaces:
        """Return the call that chooses a different member for each newcomer to replace."""
        return partial(_choose_as_many, self.bind(genome))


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
    def bind(self, genome: Any) -> Vary:
        """Return the call that varies every row. A crossover pairs rows 0 and 1, 2 and 3, ..."""

    @abstractmethod
    def bind_by_chance(self, genome: Genome) -> Vary:
        """Return the call that varies each individual or pair with the operator's probability."""

    def apply(self, genes: Genes, genome: Genome, rng: Rng) -> None:
        self.bind_by_chance(genome)(genes, rng)


class Crossover(Variation):
    probability: Chance = 0.9
    """The chance that a pair of parents is crossed."""

    def bind_by_chance(self, genome: Genome) -> Vary:
        return partial(_cross_some, self.bind(genome), self.probability)


class Mutation(Variation):
    needs_scores: ClassVar[bool] = False
    """Whether it proposes trials for evaluation, in place of changing genes at once."""

    probability: Chance = 1.0
    """The chance that an individual is mutated."""

    def bind_by_chance(self, genome: Genome) -> Vary:
        mutate = self.bind(genome)
        return mutate if self.probability == 1 else partial(_mutate_some, mutate, self.probability)


class GeneMutation(Mutation):
    rate: Chance | None = None
    """The chance per gene. By default, one over the number of genes, and at most a half."""

    def resolve(self, genome: Genome) -> Self:
        return super().resolve(genome).with_defaults(rate=1 / max(2, genome.length))

    @property
    def resolved_rate(self) -> float:
        assert self.rate is not None
        return self.rate


def in_turn(variations: list[Vary]) -> Vary:
    if len(variations) < 2:
        return variations[0] if variations else leave_alone
    return partial(_one_then_other, variations[0], in_turn(variations[1:]))


@lean_kernel
def leave_alone(genes: Genes, rng: Rng) -> None:
    pass


@glue
def _one_then_other(one: Vary, other: Vary, genes: Genes, rng: Rng) -> None:
    one(genes, rng)
    other(genes, rng)


@glue
def _cross_some(cross: Vary, probability: float, genes: Genes, rng: Rng) -> None:
    # The pairs come in random order, so the first ones are as good a choice as any.
    cross(genes[: 2 * draw_binomial(rng, len(genes) // 2, probability)], rng)


@glue
def _mutate_some(mutate: Vary, probability: float, genes: Genes, rng: Rng) -> None:
    rows = draw_sites(rng, len(genes), probability)
    chosen = take_rows(genes, rows)
    mutate(chosen, rng)
    put_rows(genes, rows, chosen)


@glue
def _choose_as_many(
    choose: Choose,
    genes: Genes,
    scores: Scores,
    new_genes: Genes,
    new_scores: Scores,
    spared: Indices,
    rng: Rng,
) -> Indices:
    return choose(genes, scores, len(new_genes), spared, rng)
