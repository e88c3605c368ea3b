"""One step of best-improvement local search in the swap neighbourhood, as a mutation."""

from typing import ClassVar, Literal, Self

import numpy as np

from genepool.engine.arrays import Genes, Indices, Rng
from genepool.engine.core.genome import Genome
from genepool.engine.core.operators import Mutation, Vary, leave_alone
from genepool.engine.core.parts import FieldError
from genepool.engine.core.task import Task
from genepool.engine.jit.kernel import kernel
from genepool.engine.jit.loci import copy_into, get_gene, swap_genes, used_length
from genepool.engine.operators.mutation.reordering import REORDERABLE

MAX_LOCI = 256
_SWAPS_PER_TURN = 4096


class BestSwap(Mutation):
    """Every swap of two different genes is tried, and the best is kept if it is an improvement.

    Each trial is an evaluation, so this is for short chromosomes. It acts after the other
    mutations, once the child has a score.
    """

    type: Literal["best_swap"] = "best_swap"
    fits: ClassVar[frozenset[str]] = REORDERABLE
    needs_scores: ClassVar[bool] = True

    def resolve(self, genome: Genome) -> Self:
        resolved = super().resolve(genome)
        if genome.length > MAX_LOCI:
            message = f"'best_swap' takes at most {MAX_LOCI} genes; use swap, or local_search"
            raise FieldError(message, "type")
        return resolved

    def bind(self, genome: Genome) -> Vary:
        return leave_alone  # until the genes have scores, and `propose` is called

    def propose(
        self, first: Genes, best: Genes, turn: int, task: Task, rng: Rng
    ) -> tuple[Indices, Genes] | None:
        length = task.genome.length
        start, total = turn * _SWAPS_PER_TURN, len(first) * length * length
        if start >= total:
            return None
        most = min(_SWAPS_PER_TURN, total - start)
        rows, trials = np.empty(most, np.int64), task.genome.empty(most)
        count = _list_swaps(first, length, start, rows, trials)
        return rows[:count], trials[:count]


@kernel
def _list_swaps(genes: Genes, length: int, start: int, rows: Indices, trials: Genes) -> int:
    count = 0
    for site in range(start, start + len(rows)):
        row, pair = divmod(site, length * length)
        left, right = divmod(pair, length)
        is_pair = left < right < used_length(genes, row, length)
        if is_pair and get_gene(genes, row, left) != get_gene(genes, row, right):
            copy_into(trials[count], genes[row])
            swap_genes(trials, count, left, right)
            rows[count] = row
            count += 1
    return count
