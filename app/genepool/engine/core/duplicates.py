"""Finds the rows of genes that repeat an earlier one."""

import numpy as np

from genepool.engine.arrays import Genes, Indices
from genepool.engine.jit.kernel import inline_kernel, kernel
from genepool.engine.jit.rng import to_index, word_at


def first_occurrences(genes: Genes) -> Indices:
    """Return the rows that equal no earlier one, in order."""
    return _first_occurrences(genes.view(np.uint64) if genes.itemsize == 8 else genes)


def novel_rows(known: Genes, new: Genes) -> Indices:
    """Return the rows of `new` that equal neither a known row nor an earlier one."""
    firsts = first_occurrences(np.concatenate((known, new)))
    return firsts[firsts.searchsorted(len(known)) :] - len(known)


@kernel
def _first_occurrences(genes: Genes) -> Indices:
    table = np.zeros(2 * len(genes), np.int64)  # a hash table with linear probing, of 1 + a row
    firsts, count = np.empty(len(genes), np.int64), 0
    for row in range(len(genes)):
        digest = np.uint64(0)
        for column in range(genes.shape[1]):
            digest += word_at(np.uint64(genes[row, column]), column)
        slot = to_index(word_at(digest, 0), len(table))
        while table[slot] and not _are_equal(genes, row, table[slot] - 1):
            slot = (slot + 1) % len(table)
        if not table[slot]:
            firsts[count], table[slot], count = row, row + 1, count + 1
    return firsts[:count]


@inline_kernel
def _are_equal(genes: Genes, row: int, other: int) -> bool:
    column = 0
    while column < genes.shape[1] and genes[row, column] == genes[other, column]:
        column += 1
    return bool(column == genes.shape[1])
