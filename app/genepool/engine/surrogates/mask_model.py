"""A Gaussian process over bit masks, with an exponential kernel on the Hamming distance."""

import numpy as np
from scipy.linalg.blas import dtrsm, dtrsv
from scipy.linalg.lapack import dpotrf

from genepool.engine.arrays import Floats, Genes, Indices
from genepool.engine.core.population import mean_ranks
from genepool.engine.jit.kernel import kernel
from genepool.engine.jit.loci import count_ones

_LENGTH_SCALE = 4.0
"""In mean distances. So long a scale makes the model nearly additive, as few scores demand."""
_NUGGET = 1e-3
_CONFIDENCE_WIDTH = 2.0


def lower_confidence_bounds(scores: Floats, known: Genes, new: Genes) -> Floats:
    """Predict how each new mask would rank among the known ones, less its uncertainty."""
    distances, apart = _distances(known, known), _distances(new, known)
    length_scale = _LENGTH_SCALE * max(distances.sum() / distances.size, 1)
    kernel_at = np.exp(np.arange(max(distances.max(), apart.max()) + 1) / -length_scale)
    covariance = kernel_at.take(distances)
    covariance.flat[:: len(known) + 1] += _NUGGET
    # Transposed, the arrays are in LAPACK's order, so it works on them in place.
    factor = dpotrf(covariance.T, lower=True, clean=False, overwrite_a=True)[0]
    # Ranks are free of units, and give failures and broken constraints a place too.
    targets = dtrsv(factor, mean_ranks(scores) - (scores.shape[1] - 1) / 2, lower=True)
    projections = dtrsm(1.0, factor, kernel_at.take(apart).T, lower=True, overwrite_b=True)
    unexplained = np.maximum(1 - np.einsum("ij,ij->j", projections, projections), 0)
    variance = np.square(targets).mean() or 1.0  # on a plateau, the least known comes first
    return targets @ projections - _CONFIDENCE_WIDTH * np.sqrt(variance * unexplained)


@kernel
def _distances(masks: Genes, others: Genes) -> Indices:
    distances = np.zeros((len(masks), len(others)), np.int64)
    column = np.empty(len(others), np.uint64)  # a contiguous word of each lets the loop vectorize
    for word in range(masks.shape[1]):
        for other in range(len(others)):
            column[other] = others[other, word]
        for row in range(len(masks)):
            own = masks[row, word]
            for other in range(len(others)):
                distances[row, other] += count_ones(own ^ column[other])
    return distances
