"""The correlation of two points: a smooth rational quadratic part, and a rough Matérn one."""

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from genepool.engine.arrays import Flags, Floats
from genepool.engine.jit.kernel import kernel, vector_kernel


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


def correlations(squares: Floats, roughness: float) -> Floats:
    distances = np.sqrt(3 * squares)
    return _mix(squares, distances, np.exp(-distances), roughness)


def correlation_slopes(squares: Floats, roughness: float) -> tuple[Floats, Floats, Floats]:
    """Return the correlations, and their derivatives by the squares and by the roughness."""
    distances = np.sqrt(3 * squares)
    decay, base = np.exp(-distances), 6 / (6 + squares)
    smooth = base * base * base
    difference = (1 + distances) * decay - smooth
    by_squares = (roughness - 1) / 2 * smooth * base - 1.5 * roughness * decay
    return smooth + roughness * difference, by_squares, difference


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
