"""How L-SHADE makes trials, and what it learns from those that succeed.

A table of trials has a column for each. `memory` has rows of a scale and a crossover rate that have
succeeded, and `successes` the sums for this generation's weighted Lehmer means of both.
"""

import math

import numpy as np

from genepool.engine.arrays import Flags, Floats, Genes, Indices, Rng, Scores
from genepool.engine.core.population import COST, ID, VIOLATION, beats, copy_member
from genepool.engine.encodings.genomes import draw_number
from genepool.engine.jit.kernel import inline_kernel, kernel, lean_kernel
from genepool.engine.jit.loci import copy_block
from genepool.engine.jit.normals import draw_normals
from genepool.engine.jit.rng import draw_index, draw_unit, reserve, to_unit, word_at

_TARGET, _SCALE, _RATE = 1, 2, 3
"""The rows of a table of trials, after their ids."""

NO_TRIALS = np.empty((_RATE + 1, 0))


@kernel
def draw_settings(
    count: int, first_id: int, turn: int, size: int, memory: Floats, rng: Rng
) -> Floats:
    """Give the members trials in turn, with settings near those that are remembered."""
    trials, normals = np.empty((_RATE + 1, count)), draw_normals(rng, count, int(np.int64(3)))
    for trial in range(count):
        scale, rate = memory[draw_index(rng, len(memory))]
        spread = normals[trial, 0] / normals[trial, 1]  # this ratio has Cauchy's distribution
        while scale + 0.1 * spread <= 0:
            spread = math.tan(math.pi * (draw_unit(rng) - 0.5))
        trials[ID, trial], trials[_TARGET, trial] = first_id + trial, (turn + trial) % size
        trials[_SCALE, trial] = min(scale + 0.1 * spread, 1.0)
        trials[_RATE, trial] = min(max(rate + 0.1 * normals[trial, 2], 0.0), 1.0)
    return trials


@kernel
def breed(
    genes: Genes,
    archive: Genes,
    p_best: Indices,
    trials: Floats,
    low: Floats,
    high: Floats,
    rng: Rng,
) -> Genes:
    """Current-to-pbest/1 mutation and binomial crossover (Zhang and Sanderson, 2009)."""
    size, length = genes.shape
    children = np.empty((trials.shape[1], length))
    for trial in range(len(children)):
        target = int(trials[_TARGET, trial])
        scale, rate = trials[_SCALE, trial], trials[_RATE, trial]
        best, first = p_best[draw_index(rng, len(p_best))], _other_than(rng, target, size)
        second = (archive if draw_unit(rng) < 0.5 else genes)[_other_than(rng, first, size)]
        forced_locus, block = draw_index(rng, length), reserve(rng, length)
        for locus in range(length):
            own = genes[target, locus]
            gene = own + scale * (genes[best, locus] - own + genes[first, locus] - second[locus])
            bounded = min(max(gene, low[locus]), high[locus])
            # Stopping halfway to a bound keeps diversity, but the last step must get there.
            is_far = abs(own - bounded) > 1e-4 * (high[locus] - low[locus])
            gene = (own + bounded) / 2 if (gene != bounded) & is_far else bounded
            crosses = (to_unit(word_at(block, locus)) < rate) | (locus == forced_locus)
            children[trial, locus] = gene if crosses else own
    return children


@inline_kernel
def _other_than(rng: Rng, member: int, size: int) -> int:
    other = draw_index(rng, size - 1)
    return other + (other >= member)


@kernel
def mutate_discrete(
    children: Genes,
    genes: Genes,
    trials: Floats,
    low: Floats,
    high: Floats,
    whole: Flags,
    nominal: Flags,
    rng: Rng,
) -> None:
    """Give a moved category another member's value, and keep lost whole numbers within reach."""
    for trial in range(len(children)):
        target = int(trials[_TARGET, trial])
        for locus in range(len(low)):
            if nominal[locus] and children[trial, locus] != genes[target, locus]:
                children[trial, locus] = genes[draw_index(rng, len(genes)), locus]
        locus = draw_index(rng, len(low))
        if whole[locus] and draw_unit(rng) < 0.1:
            step = children[trial, locus] + 2 * draw_index(rng, 2) - 1
            children[trial, locus] = (
                draw_number(rng, low[locus], high[locus], True) if nominal[locus] else step
            )


@lean_kernel
def select(
    genes: Genes,
    scores: Scores,
    archive: Genes,
    new_genes: Genes,
    new_scores: Scores,
    trials: Floats,
    columns: Indices,
    successes: Floats,
) -> None:
    """Let each child take its target's place, unless it is worse."""
    for child in range(len(columns)):
        target = int(trials[_TARGET, columns[child]]) % len(genes)
        violation, cost = scores[VIOLATION, target], scores[COST, target]
        new_violation, new_cost = new_scores[VIOLATION, child], new_scores[COST, child]
        if beats(violation, cost, new_violation, new_cost):
            continue
        gain = violation - new_violation if violation else cost - new_cost
        if 0 < gain < math.inf:
            for setting in range(2):
                value = trials[_SCALE + setting, columns[child]]
                successes[0, setting] += gain * value
                successes[1, setting] += gain * value * value
        copy_block(archive[target], genes[target])
        copy_member(new_genes, new_scores, child, genes, scores, target)


@lean_kernel
def update_memory(successes: Floats, memory: Floats) -> None:
    """Turn a generation's successes, if it had any, into the newest row of the memory."""
    has_succeeded = 0 < successes[0, 0] < math.inf
    for setting in range(2):
        total, squares = successes[0, setting], successes[1, setting]
        successes[0, setting] = successes[1, setting] = 0.0
        if has_succeeded:
            for row in range(1, len(memory)):
                memory[row - 1, setting] = memory[row, setting]
            memory[-1, setting] = squares / total if total else 0.0
