"""The correlation of two points: a smooth rational quadratic part, and a rough Matérn one."""

from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from genepool.engine.arrays import Flags, Floats
from genepool.engine.jit.kernel import kernel, vector_kernel


class Slopes(NamedTuple):
    """Correlations and their derivatives."""

    correlations: Floats
    by_squares: Floats
    by_roughness: Floats
    by_log_fineness: Floats


@vector_kernel
def squared_distances(rows: Floats, columns: Floats, weights: Floats, categorical: Flags) -> Floats:
    """Compare points with others, which come transposed. Different categories are 1 apart."""
    squares = np.zeros((len(rows), columns.shape[1]))
    for row in range(len(rows)):
        sums = squares[row]
        for axis in range(len(weights)):
            own, others, weight = rows[row, axis], columns[axis], weights[axis]
            if categorical[axis]:
                for other in range(len(sums)):
                    sums[other] += weight * (own != others[other])
            else:
                for other in range(len(sums)):
                    sums[other] += weight * (own - others[other]) ** 2
    return squares


def correlations(squares: Floats, roughness: float, fineness: float) -> Floats:
    """`roughness` is the rough part's share, and `fineness` multiplies its squared distances."""
    distances = np.sqrt(3 * fineness * squares)
    return _mix(squares, distances, np.exp(-distances), roughness)


def correlation_slopes(squares: Floats, roughness: float, fineness: float) -> Slopes:
    distances = np.sqrt(3 * fineness * squares)
    decay, base = np.exp(-distances), 6 / (6 + squares)
    smooth = base * base * base
    difference = (1 + distances) * decay - smooth
    rough_slopes = -1.5 * roughness * fineness * decay
    return Slopes(
        correlations=smooth + roughness * difference,
        by_squares=(roughness - 1) / 2 * smooth * base + rough_slopes,
        by_roughness=difference,
        by_log_fineness=rough_slopes * squares,
    )


def inverse_factor(matrix: Floats, noise: Floats | float) -> Floats:
    """Add noise to the diagonal, in place, and return the inverse of the Cholesky factor."""
    matrix.flat[:: len(matrix) + 1] += noise
    for jitter in 10.0 ** np.arange(-9, 1):
        factor, failed = dpotrf(matrix, lower=True)
        if not failed:
            break
        matrix.flat[:: len(matrix) + 1] += jitter
    return np.asarray(dtrtri(factor, lower=True, overwrite_c=True)[0])


@kernel
def _mix(squares: Floats, distances: Floats, decay: Floats, roughness: float) -> Floats:
    for row in range(len(squares)):
        for column in range(squares.shape[1]):
            base = 6 / (6 + squares[row, column])
            smooth, rough = base * base * base, (1 + distances[row, column]) * decay[row, column]
            decay[row, column] = smooth + roughness * (rough - smooth)
    return decay
