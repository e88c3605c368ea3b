"""Schemata on bit strings (Holland, 1975): counting, protecting and injecting them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from pydantic import Field

from genepool.engine.arrays import Floats, Genes, Rng
from genepool.engine.core.genome import Genome
from genepool.engine.core.operators import Crossover, Variation, Vary
from genepool.engine.core.parts import Chance, FieldError, Settings
from genepool.engine.core.population import Population
from genepool.engine.jit.kernel import inline_kernel, kernel
from genepool.engine.jit.loci import pack_bits
from genepool.engine.jit.rng import draw_unit, draw_units


class Schema(Settings):
    """A pattern of bits. The history gets its `schema_count:` and `schema_mean:` columns."""

    pattern: str = Field(pattern=r"^[01*]+$", max_length=4096)
    """A 0, a 1 or a `*`, which matches either, for every bit."""
    protect: bool = False
    """Whether crossover and mutation leave the block whole in an individual that carries it."""
    break_probability: Chance = 0.0
    """The chance that an operator that would break a protected block is allowed to."""
    inject: Chance = 0.0
    """The share of the first population into which the block is written."""

    @cached_property
    def masks(self) -> Genes:
        """Two rows of genes: the loci that the pattern fixes, and their bits."""
        symbols = np.array(list(self.pattern))
        return pack_bits(np.array([symbols != "*", symbols == "1"]))

    def write_into_share(self, genes: Genes, rng: Rng) -> None:
        # Rounded at random, so that the share also holds for members drawn one at a time.
        draws = draw_units(rng, len(genes) + 1)
        rows = draws[1:].argsort()[: int(self.inject * len(genes) + draws[0])]
        genes[rows] = genes[rows] & ~self.masks[0] | self.masks[1]

    def statistics(self, members: Population, sign: float) -> tuple[float, float]:
        """Return the number of carriers and the mean fitness of those that have one."""
        count, cost = _count_and_mean(members.genes, members.cost, self.masks)
        return count, sign * cost + 0.0


def check_schemata(schemata: Sequence[Schema], genome: Genome) -> None:
    if schemata and genome.kind != "bits":
        raise FieldError(f"Schemata need bit strings, and these are {genome.kind} genes")
    for index, schema in enumerate(schemata):
        if len(schema.pattern) != genome.length:
            message = f"Expected {genome.length} symbols, one for each bit"
            raise FieldError(message, index, "pattern")
        if any(schema.pattern == earlier.pattern for earlier in schemata[:index]):
            raise FieldError("This pattern is listed twice", index, "pattern")


class Protection:
    def __init__(self, protected: Sequence[Schema]) -> None:
        self._masks = np.array([schema.masks for schema in protected])
        self._chances = np.array([schema.break_probability for schema in protected])

    def restore(self, before: Genes, after: Genes, rng: Rng, group: int = 1) -> None:
        """Undo the changes at a block's loci in each `group` of rows that lost a carrier."""
        _restore(before, after, self._masks, self._chances, group, rng)


@dataclass(frozen=True)
class Protected:
    """An operator that leaves protected blocks whole."""

    operator: Variation
    protection: Protection

    def bind_by_chance(self, genome: Genome) -> Vary:
        vary = self.operator.bind_by_chance(genome)
        # A block that passes whole to the other child of a pair is not broken.
        group = 2 if isinstance(self.operator, Crossover) else 1

        def vary_and_restore(genes: Genes, rng: Rng) -> None:
            before = genes.copy()
            vary(genes, rng)
            self.protection.restore(before, genes, rng, group)

        return vary_and_restore


@inline_kernel
def _carries(genes: Genes, row: int, masks: Genes) -> bool:
    differing = np.uint64(0)
    for word in range(genes.shape[1]):
        differing |= genes[row, word] & masks[0, word] ^ masks[1, word]
    return bool(differing == 0)


@kernel
def _count_and_mean(genes: Genes, costs: Floats, masks: Genes) -> tuple[int, float]:
    carriers, scored, share = 0, 0, 0.0
    for row in range(len(genes)):
        if _carries(genes, row, masks):
            carriers += 1
            if costs[row] < np.inf:
                scored += 1
                share += costs[row] * 2.0**-21  # a sum over any population then stays finite
    return carriers, share / scored * 2.0**21 if scored else np.nan


@kernel
def _restore(
    before: Genes, after: Genes, masks: Genes, chances: Floats, size: int, rng: Rng
) -> None:
    guarded = np.empty(len(masks), np.bool_)
    for first in range(0, len(after), size):
        for schema in range(len(masks)):
            guarded[schema] = draw_unit(rng) >= chances[schema]
        schema = 0
        while schema < len(masks):
            lost = 0
            for row in range(first, first + size):
                lost += _carries(before, row, masks[schema])
                lost -= _carries(after, row, masks[schema])
            if lost <= 0 or not guarded[schema]:
                schema += 1
                continue
            for row in range(first, first + size):
                for word in range(after.shape[1]):
                    changed = after[row, word] ^ before[row, word]
                    after[row, word] ^= changed & masks[schema, 0, word]
            schema = 0  # that may have broken an overlapping block that had just arrived
