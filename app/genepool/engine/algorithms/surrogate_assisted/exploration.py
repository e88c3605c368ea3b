"""Candidates that are chosen for being new: the initial design, and untried values of one gene.

Both take the best of a few random ones, as in Mitchell's best-candidate sampling (1991).
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from genepool.engine.algorithms.surrogate_assisted.acquisition import REPEATED, demote_unusable
from genepool.engine.algorithms.surrogate_assisted.evolution import Evolution
from genepool.engine.arrays import Floats, Genes, Rng
from genepool.engine.core.task import Task
from genepool.engine.encodings.subspace import numbers
from genepool.engine.jit.rng import numpy_generator
from genepool.engine.surrogates.kriging.covariance import squared_distances
from genepool.engine.surrogates.kriging.inputs import Inputs

_TRIES = 4
"""Many more would drive the design into the corners."""
_TRIED_VALUES = 16
_EVEN = 0.03
_POOL_UNDER_FORMULAS, _GENERATIONS_UNDER_FORMULAS = 200, 20


class Allele(NamedTuple):
    locus: int
    gene: float


def distant_row(task: Task, inputs: Inputs, taken: Genes, rng: Rng) -> Genes:
    """Return a row that is far from those taken, and meets the job's formulas if one is found."""
    genes = task.encoding.sample(_POOL_UNDER_FORMULAS if task.formulas else _TRIES, rng)
    task.repair(genes, rng)
    others = inputs.points(taken)
    if task.formulas:
        usability = partial(_usability, task, inputs, others)
        usable = genes[usability(genes) > REPEATED][:_TRIES]
        if not len(usable):
            evolution = Evolution(task, usability, partial(task.repair, rng=rng))
            return evolution.run(genes, _GENERATIONS_UNDER_FORMULAS, rng).survivors[:1]
        genes = usable
    weights = np.ones(others.shape[1])
    squares = squared_distances(inputs.points(genes), others.T.copy(), weights, inputs.categorical)
    return genes[[squares.min(axis=1, initial=np.inf).argmax()]]


def untried_gene(task: Task, front: Genes, taken: Genes, rng: Rng) -> Allele:
    """Draw a locus, and a gene for it that few of the rows taken come near.

    A locus along which the front runs is likelier, as the front's other pieces lie that way.
    """
    genome = numbers(task)
    spreads = (front * genome.scales).std(axis=0).clip(max=0.3) if len(front) else 0.0
    shares = spreads + np.full(genome.length, _EVEN)
    locus = int(numpy_generator(rng).choice(genome.length, p=shares / shares.sum()))
    values = task.encoding.sample(_TRIED_VALUES, rng)[:, locus]
    # Evolution tries a number's bounds by itself.
    bounds = [] if genome.whole[locus] else [genome.low[locus], genome.high[locus]]
    distances = np.abs(values[:, None] - np.append(taken[:, locus], bounds)) * genome.scales[locus]
    crowding = ((distances.clip(max=1) + 0.01) ** -2).sum(axis=1)
    return Allele(locus, float(values[crowding.argmin()]))


def _usability(task: Task, inputs: Inputs, taken: Floats, genes: Genes) -> Floats:
    return demote_unusable(task, genes, np.zeros(len(genes)), taken, inputs.points(genes))
