"""The covariance of a Taylor series with random coefficients, and its linear algebra.

Offsets and values are both measured from the centre. Terms up to the fourth degree are modelled.
The rest count as noise that grows with distance, so far points inform a fit and cannot spoil it.
"""

import math

from genepool.engine.arrays import Floats
from genepool.engine.jit.kernel import inline_kernel, vector_kernel

CURVATURE, DECAY, ROUGHNESS, REMAINDER = range(4)
"""The hyperparameters, as ratios of variances: the second degree to the first, each further degree
to the one before, what is not smooth to the second degree, and the fifth degree to its due."""

ISOTROPY = 0.15
"""The variance of a curvature that all directions share, against that of any other."""
_JITTER = 1e-13


@inline_kernel
def series(product: float, curvature: float, decay: float) -> float:
    """Return the covariance of two offsets with this dot product, less the isotropic term."""
    return product * (1 + curvature * product * (1 + decay * product * (1 + decay * product / 2)))


@inline_kernel
def series_slope(product: float, curvature: float, decay: float) -> float:
    return 1 + curvature * product * (2 + decay * product * (3 + 2 * decay * product))


@inline_kernel
def covariance(product: float, squares: float, settings: Floats) -> float:
    """`squares` is the product of the two offsets' squared lengths."""
    curvature = settings[CURVATURE]
    return series(product, curvature, settings[DECAY]) + curvature * ISOTROPY * squares


@inline_kernel
def variance(square: float, settings: Floats) -> float:
    """Return the prior variance at an offset of this squared length."""
    reach = settings[DECAY] * square
    noise = settings[ROUGHNESS] * (1 + reach) + settings[REMAINDER] * reach * reach * reach
    smooth = covariance(square, square * square, settings)
    return smooth * (1 + _JITTER) + settings[CURVATURE] * square * square * noise


@vector_kernel
def factorize(products: Floats, settings: Floats, factor: Floats) -> float:
    """Write the Cholesky factor, and return its log determinant, which is infinite if it fails."""
    log_determinant = 0.0
    for row in range(len(products)):
        own, square = factor[row], products[row, row]
        for column in range(row):
            squares = square * products[column, column]
            own[column] = covariance(products[row, column], squares, settings)
        rest = variance(square, settings) - whiten(factor, own[:row])
        if not 0 < rest < math.inf:
            return math.inf
        own[row] = math.sqrt(rest)
        log_determinant += math.log(own[row])
    return log_determinant


@vector_kernel
def whiten(factor: Floats, values: Floats) -> float:
    """Solve with the factor in place, and return the solution's sum of squares."""
    total = 0.0
    for row in range(len(values)):
        own, rest = factor[row], values[row]
        for column in range(row):
            rest -= own[column] * values[column]
        values[row] = rest / own[row]
        total += values[row] * values[row]
    return total
