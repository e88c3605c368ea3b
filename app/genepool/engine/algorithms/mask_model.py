"""A Gaussian process over bit masks, in which candidates that share more bits score more alike."""

import numpy as np
from scipy.linalg import solve_triangular

from genepool.engine.arrays import Floats, Genes
from genepool.engine.kernel import kernel
from genepool.engine.loci import count_ones
from genepool.engine.population import VIOLATION

_REACH = 4.0
"""In mean distances. So long a reach makes the model nearly additive, as few scores demand."""
_NUGGET = 1e-3
_OPTIMISM = 2.0


def hopeful_ranks(scores: Floats, known: Genes, new: Genes) -> Floats:
    """Predict how each new mask would rank among the known ones, less its uncertainty."""
    # Ranks are free of units, and give failures and broken constraints a place too.
    _, level, ties = np.unique(
        scores[VIOLATION:].T, axis=0, return_inverse=True, return_counts=True
    )
    ranks = (ties.cumsum() - ties / 2)[level] - len(known) / 2
    distances = _distances(known, known)
    decay = -1 / (_REACH * max(distances.mean(), 1))
    factor = np.linalg.cholesky(np.exp(decay * distances) + _NUGGET * np.eye(len(known)))
    sides = np.column_stack((ranks, np.exp(decay * _distances(known, new))))
    whitened = solve_triangular(factor, sides, lower=True, check_finite=False)
    targets, likeness = whitened[:, 0], whitened[:, 1:]
    unexplained = np.maximum(1 - np.square(likeness).sum(0), 0)
    variance = np.square(targets).mean() or 1.0  # on a plateau, the least known is the best bet
    return targets @ likeness - _OPTIMISM * np.sqrt(variance * unexplained)


@kernel
def _distances(masks: Genes, others: Genes) -> Floats:
    distances = np.empty((len(masks), len(others)))
    for row in range(len(masks)):
        for other in range(len(others)):
            differing = 0
            for word in range(masks.shape[1]):
                differing += count_ones(masks[row, word] ^ others[other, word])
            distances[row, other] = differing
    return distances
