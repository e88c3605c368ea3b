"""Hill climbing and gene-pool optimal mixing (Thierens and Bosman, 2011), with parallel trials.

A climber flips each of its bits once, and then at each level of the pyramid takes each group of
bits from a donor. It keeps whatever is no worse. Climber 0 is the incumbent, which only mutates.

Trials that start from the same string cannot all be kept. So each change that proves good is
written into the climber's merged string, which is its next trial if it differs from its own.
"""

import math
from typing import NamedTuple

import numpy as np

from genepool.engine.algorithms.linkage.pyramid import GROUPS, START, STOP
from genepool.engine.arrays import Floats, Genes, Indices, Rng
from genepool.engine.core.population import COST, ID, VIOLATION, beats, copy_member
from genepool.engine.jit.kernel import inline_kernel, kernel
from genepool.engine.jit.loci import copy_into, flip_bit, get_gene
from genepool.engine.jit.rng import draw_index

STAGE, CURSOR, LOCUS, STRIDE, OUTSTANDING, MERGING, IMPROVED, PLATEAU = range(8)
"""The columns of a progress table, which has a row per climber."""

NEW, SWEEPING = -2, -1
"""The stages before the pyramid's levels, which count from 0."""

TRIAL, CLIMBER, IS_MERGE = range(3)
"""The columns of a table of outstanding trials. A row whose `TRIAL` id is `FREE` is unused."""

FREE = -1
INCUMBENT = 0

_DONORS_TRIED = 32
_INCUMBENT_TURN = 8
_PLATEAU_TRIALS = 256


class Climbers(NamedTuple):
    """The first four have an entry per climber, and the others one per outstanding trial."""

    genes: Genes
    scores: Floats
    merged: Genes
    progress: Indices
    trials: Indices
    base_genes: Genes
    """The string that the trial varies."""
    base_scores: Floats


class GenePool(NamedTuple):
    """The arrays of a `Pyramid`."""

    donors: Genes
    levels: Indices
    loci: Genes
    spans: Genes


@kernel
def begin_stage(progress: Indices, climber: int, stage: int, length: int, rng: Rng) -> None:
    # A stride that shares no factor with the length visits every locus, with no list to store.
    stride = 1 + draw_index(rng, length)
    while math.gcd(stride, length) > 1:
        stride += 1
    own = progress[climber]
    own[STAGE], own[CURSOR], own[IMPROVED] = stage, 0, 0
    own[LOCUS], own[STRIDE] = draw_index(rng, length), stride


@kernel
def propose(
    climbers: Climbers, pool: GenePool, length: int, depth: int, first_id: int, rng: Rng, out: Genes
) -> None:
    """Fill `out` with trials, at most `depth` outstanding for any climber but the incumbent."""
    genes, scores, merged, progress, trials, base_genes, base_scores = climbers
    slot, next_climber = 0, 1
    for row in range(len(out)):
        is_incumbent = _is_incumbents_turn(progress[INCUMBENT], first_id + row, length)
        while True:
            climber = INCUMBENT if is_incumbent or next_climber == len(genes) else next_climber
            own, is_merge = progress[climber], False
            if climber == INCUMBENT or own[OUTSTANDING] < depth:
                is_merge = own[MERGING] == 0 and _differs(merged, genes, climber)
                copy_into(out[row], merged[climber] if is_merge else genes[climber])
                if is_merge:
                    copy_into(merged[climber], genes[climber])
                    break
                if own[STAGE] == SWEEPING and _sweep(out, row, own, length):
                    break
                if own[STAGE] >= 0 and _mix(out, row, own, pool, rng):
                    break
                if climber == INCUMBENT:
                    _mutate(out, row, own, length, rng)
                    break
            next_climber += 1
        while trials[slot, TRIAL] != FREE:
            slot += 1
        trials[slot, TRIAL] = first_id + row
        trials[slot, CLIMBER], trials[slot, IS_MERGE] = climber, is_merge
        copy_member(genes, scores, climber, base_genes, base_scores, slot)
        own[OUTSTANDING] += 1
        own[MERGING] += is_merge


@kernel
def accept(climbers: Climbers, tried_genes: Genes, tried_scores: Floats) -> None:
    """Let each scored trial change its climber's string and merged string."""
    genes, scores, merged, progress, trials, base_genes, base_scores = climbers
    slot = 0
    for row in range(len(tried_genes)):
        while trials[slot, TRIAL] != tried_scores[ID, row]:
            slot = slot + 1 if slot + 1 < len(trials) else 0
        climber, trials[slot, TRIAL] = trials[slot, CLIMBER], FREE
        own = progress[climber]
        own[OUTSTANDING] -= 1
        own[MERGING] -= trials[slot, IS_MERGE]
        own[PLATEAU] -= 1
        gain = _compare(tried_scores, row, base_scores, slot)
        lead = _compare(tried_scores, row, scores, climber)
        if gain > 0 or (gain == 0 and (lead == 0 or climber == INCUMBENT)):
            for word in range(genes.shape[1]):
                changed = tried_genes[row, word] ^ base_genes[slot, word]
                merged[climber, word] ^= (merged[climber, word] ^ tried_genes[row, word]) & changed
                if gain == 0 and changed:
                    own[PLATEAU] = _PLATEAU_TRIALS
        if lead > 0 or (lead == 0 and gain >= 0):
            copy_member(tried_genes, tried_scores, row, genes, scores, climber)
        if lead > 0:
            own[IMPROVED] = 1
            if climber == INCUMBENT:
                own[CURSOR] = 0


@kernel
def idle_climbers(
    genes: Genes, merged: Genes, progress: Indices, levels: Indices, length: int
) -> Indices:
    """Return the climbers that have finished their stage."""
    idle, count = np.empty(len(genes), np.int64), 0
    for climber in range(1, len(genes)):
        stage = progress[climber, STAGE]
        moves = levels[stage, GROUPS] if stage >= 0 else length * (stage == SWEEPING)
        if progress[climber, CURSOR] >= moves and progress[climber, OUTSTANDING] == 0:
            idle[count] = climber
            count += not _differs(merged, genes, climber)
    return idle[:count]


@inline_kernel
def _is_incumbents_turn(own: Indices, trial_id: int, length: int) -> bool:
    """It has every turn while its flips pay, half on a plateau, and otherwise a few."""
    if own[IMPROVED] and own[CURSOR] < length:
        return True
    return trial_id % (2 if own[PLATEAU] > 0 else _INCUMBENT_TURN) == 0


@inline_kernel
def _sweep(out: Genes, row: int, own: Indices, length: int) -> bool:
    if own[CURSOR] >= length:
        return False
    own[CURSOR] += 1
    own[LOCUS] = (own[LOCUS] + own[STRIDE]) % length
    flip_bit(out, row, own[LOCUS])
    return True


@inline_kernel
def _mutate(out: Genes, row: int, own: Indices, length: int, rng: Rng) -> None:
    """Flip a few bits: at least two, unless one is enough to drift."""
    flips = 1 if own[PLATEAU] > 0 else 2
    while draw_index(rng, 3) == 0:
        flips += 1
    for _ in range(flips):
        flip_bit(out, row, draw_index(rng, length))


@kernel
def _mix(out: Genes, row: int, own: Indices, pool: GenePool, rng: Rng) -> bool:
    """Copy the next group in which some donor differs, and return whether there was one."""
    donors, levels, loci, spans = pool
    level = own[STAGE]
    start, members = levels[level, START], levels[level, STOP] - levels[level, START]
    while own[CURSOR] < levels[level, GROUPS]:
        first, stop = spans[level, own[CURSOR], 0], spans[level, own[CURSOR], 1]
        own[CURSOR] += 1
        donor, has_changed = draw_index(rng, members), False
        for _ in range(min(members, _DONORS_TRIED)):
            donor = donor + 1 if donor + 1 < members else 0
            for place in range(first, stop):
                locus = loci[level, place]
                if get_gene(donors, start + donor, locus) != get_gene(out, row, locus):
                    flip_bit(out, row, locus)
                    has_changed = True
            if has_changed:
                return True
    return False


@inline_kernel
def _differs(merged: Genes, genes: Genes, climber: int) -> bool:
    difference = np.uint64(0)
    for word in range(genes.shape[1]):
        difference |= merged[climber, word] ^ genes[climber, word]
    return bool(difference)


@inline_kernel
def _compare(scores: Floats, member: int, other_scores: Floats, other: int) -> int:
    violation, cost = scores[VIOLATION, member], scores[COST, member]
    rival_violation, rival_cost = other_scores[VIOLATION, other], other_scores[COST, other]
    wins = beats(violation, cost, rival_violation, rival_cost)
    return int(wins) - int(beats(rival_violation, rival_cost, violation, cost))
