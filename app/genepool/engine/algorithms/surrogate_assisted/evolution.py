"""The evolution that runs on the models: a (mu + lambda) search for the worthiest candidate."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from genepool.engine.arrays import Flags, Floats, Genes, Rng
from genepool.engine.core.task import Task
from genepool.engine.encodings.subspace import numbers
from genepool.engine.jit.kernel import inline_kernel, kernel
from genepool.engine.jit.rng import draw_index, draw_normal, draw_unit

_SURVIVORS, _CHILDREN = 20, 60
_LEAST_FIRST_STEP, _LEAST_STEP = 0.03, 0.003
_DIFFERENTIAL, _CROSSOVER = 0.45, 0.15
"""The shares of the children that are bred so. The rest are mutants."""


class Evolved(NamedTuple):
    survivors: Genes
    """The worthiest first."""
    worth: float
    """That of the first."""
    first_worth: Floats
    """That of each member of the first generation."""


@dataclass(frozen=True)
class Evolution:
    task: Task
    worth: Callable[[Genes], Floats]
    repair: Callable[[Genes], None]

    def run(self, genes: Genes, generations: int, rng: Rng) -> Evolved:
        """Start from a first generation, which is repaired in place."""
        self.repair(genes)
        first_worth = self.worth(genes)
        genes, worth = _survivors(genes, first_worth)
        for _ in range(generations):
            children = _breed(self.task, genes, _CHILDREN, _LEAST_STEP, rng)
            self.repair(children)
            genes, worth = _survivors(
                np.concatenate((genes, children)), np.append(worth, self.worth(children))
            )
        return Evolved(genes, float(worth[0]), first_worth)


def first_generation(task: Task, parents: Genes, count: int, rng: Rng) -> Genes:
    """Return children of known candidates, of which the first are the best, and some at random."""
    bred = _breed(task, parents, count - count // 4, _LEAST_FIRST_STEP, rng)
    return np.concatenate((bred, task.encoding.sample(count // 4, rng)))


def _survivors(genes: Genes, worth: Floats) -> tuple[Genes, Floats]:
    """Keep one of each worth, since copies would soon fill the population."""
    best = np.unique(-worth, return_index=True)[1][:_SURVIVORS]
    return genes[best], worth[best]


def _breed(task: Task, parents: Genes, count: int, least_step: float, rng: Rng) -> Genes:
    genome = numbers(task)
    loci = genome.high - genome.low, genome.whole, genome.nominal
    children = _vary(parents, count, loci, least_step, rng)
    task.encoding.repair(children, rng)
    return children


@kernel
def _vary(
    parents: Genes, count: int, loci: tuple[Floats, Flags, Flags], least_step: float, rng: Rng
) -> Genes:
    """Differential steps follow ridges and constraints. Each mutant has a scale of its own."""
    spans, whole, nominal = loci
    size, length = parents.shape
    children = np.empty((count, length))
    for child in children:
        parent = parents[int(size * draw_unit(rng) ** 2)]
        mate, other = parents[draw_index(rng, size)], parents[draw_index(rng, size)]
        kind, factor = draw_unit(rng), 0.2 + 0.7 * draw_unit(rng)
        if draw_unit(rng) < 0.5:  # along the line through the parent and its mate
            other, factor = parent, 1.5 * draw_unit(rng) - 0.5
        sigma = 0.5 * least_step ** draw_unit(rng)
        rate, certain = draw_unit(rng) ** 3, draw_index(rng, length)
        for locus in range(length):
            gene = parent[locus]
            if kind < _DIFFERENTIAL and not nominal[locus]:
                gene += factor * (mate[locus] - other[locus])
            elif kind < _DIFFERENTIAL + _CROSSOVER:
                gene = mate[locus] if draw_unit(rng) < 0.3 else gene
            elif locus == certain or draw_unit(rng) < rate:
                span = spans[locus]
                if nominal[locus]:
                    gene = (gene + 1 + int(span * draw_unit(rng))) % (span + 1)
                else:
                    gene += _step(span, sigma, whole[locus], rng)
            child[locus] = gene
    return children


@inline_kernel
def _step(span: float, sigma: float, whole: bool, rng: Rng) -> float:
    """A whole number moves by at least one. Some steps go to a bound, where optima often lie."""
    step = sigma * span * draw_normal(rng)
    least = span if draw_unit(rng) < 0.1 else 0.5 * whole
    return step + (least if step > 0 else -least)
