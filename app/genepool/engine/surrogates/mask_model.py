"""A Gaussian process over bit masks, with an exponential kernel on the Hamming distance."""

import numpy as np
from scipy.linalg.blas import dtrsm, dtrsv
from scipy.linalg.lapack import dpotrf

from genepool.engine.arrays import Floats, Genes, Indices
from genepool.engine.core.population import mean_ranks
from genepool.engine.jit.kernel import kernel
from genepool.engine.jit.loci import count_ones
from genepool.engine.surrogates.surrogate import Surrogate

_LENGTH_SCALE = 4.0
"""In mean distances. So long a scale makes the model nearly additive, as few scores demand."""
_NUGGET = 1e-3
_CONFIDENCE_WIDTH = 2.0


class MaskModel(Surrogate):
    def __init__(self, known: Genes, scores: Floats) -> None:
        self._known, distances = known, _distances(known, known)
        self._length_scale = _LENGTH_SCALE * max(distances.sum() / distances.size, 1)
        covariance = self._correlations(distances)
        covariance.flat[:: len(known) + 1] += _NUGGET
        # Transposed, the arrays are in LAPACK's order, so it works on them in place.
        self._factor = dpotrf(covariance.T, lower=True, clean=False, overwrite_a=True)[0]
        # Ranks are free of units, and give failures and broken constraints a place too.
        ranks = mean_ranks(scores) - (len(known) - 1) / 2
        self._targets: Floats = dtrsv(self._factor, ranks, lower=True)

    def predict(self, rows: Genes) -> Floats:
        """Return a lower confidence bound on how each mask would rank among the known ones."""
        correlations = self._correlations(_distances(rows, self._known))
        projections = dtrsm(1.0, self._factor, correlations.T, lower=True, overwrite_b=True)
        unexplained = np.maximum(1 - np.einsum("ij,ij->j", projections, projections), 0)
        # On a plateau, the least known comes first.
        variance = np.square(self._targets).mean() or 1.0
        return self._targets @ projections - _CONFIDENCE_WIDTH * np.sqrt(variance * unexplained)

    def _correlations(self, distances: Indices) -> Floats:
        return np.exp(np.arange(distances.max() + 1) / -self._length_scale).take(distances)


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
