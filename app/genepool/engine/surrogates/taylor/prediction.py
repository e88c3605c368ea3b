"""The posterior of fitted Taylor models: means with their slopes, and standard deviations."""

import math
from typing import NamedTuple

import numpy as np

from genepool.engine.arrays import Floats, Indices
from genepool.engine.jit.kernel import kernel, vector_kernel
from genepool.engine.surrogates.taylor.covariance import (
    CURVATURE,
    DECAY,
    ISOTROPY,
    covariance,
    factorize,
    series,
    series_slope,
    variance,
    whiten,
)
from genepool.engine.surrogates.taylor.likelihood import warp


class Posterior(NamedTuple):
    offsets: Floats
    """The points, in each kind of coordinates. The other fields have a row for each output."""
    kinds: Indices
    settings: Floats
    bends: Floats
    weights: Floats
    factors: Floats
    scales: Floats
    """The root of the overall variance, or 0 for an output that is held to be constant."""


@kernel
def warp_each(changes: Floats, bends: Floats) -> Floats:
    warped = np.empty(len(changes))
    for output in range(len(changes)):
        warped[output] = warp(changes[output], bends[output])
    return warped


@vector_kernel
def condition(products: Floats, changes: Floats, posterior: Posterior) -> None:
    """Fill in the factors, weights and scales."""
    count = changes.shape[1]
    for output in range(len(changes)):
        factor, weights = posterior.factors[output], posterior.weights[output]
        own_products = products[posterior.kinds[output]]
        if factorize(own_products, posterior.settings[output], factor) == math.inf:
            continue
        for point in range(count):
            weights[point] = warp(changes[output, point], posterior.bends[output])
        posterior.scales[output] = math.sqrt(whiten(factor, weights) / count)
        for row in range(count - 1, -1, -1):
            solved = weights[row] = weights[row] / factor[row, row]
            for column in range(row):
                weights[column] -= factor[row, column] * solved


@vector_kernel
def means(
    offsets: Floats, kinds: Indices, settings: Floats, weights: Floats, query: Floats
) -> tuple[Floats, Floats]:
    """Return each output's mean, and its slopes in its own coordinates."""
    count, n = offsets.shape[1:]
    products, squares, square = _dot_products(offsets, query)
    values, slopes = np.zeros(len(kinds)), np.zeros((len(kinds), n))
    for output in range(len(kinds)):
        kind, isotropic = kinds[output], 0.0
        curvature, decay = settings[output, CURVATURE], settings[output, DECAY]
        for point in range(count):
            weight, product = weights[output, point], products[kind, point]
            values[output] += weight * series(product, curvature, decay)
            isotropic += weight * curvature * ISOTROPY * squares[kind, point]
            pull = weight * series_slope(product, curvature, decay)
            for axis in range(n):
                slopes[output, axis] += pull * offsets[kind, point, axis]
        values[output] += isotropic * square[kind]
        for axis in range(n):
            slopes[output, axis] += 2 * isotropic * query[kind, axis]
    return values, slopes


@kernel
def deviations(posterior: Posterior, query: Floats) -> Floats:
    products, squares, square = _dot_products(posterior.offsets, query)
    result, shared = np.zeros(len(posterior.kinds)), np.empty(products.shape[1])
    for output in range(len(result)):
        kind, settings = posterior.kinds[output], posterior.settings[output]
        if posterior.scales[output]:
            for point in range(len(shared)):
                both = square[kind] * squares[kind, point]
                shared[point] = covariance(products[kind, point], both, settings)
            left = variance(square[kind], settings) - whiten(posterior.factors[output], shared)
            result[output] = posterior.scales[output] * math.sqrt(max(left, 0.0))
    return result


@vector_kernel
def _dot_products(offsets: Floats, query: Floats) -> tuple[Floats, Floats, Floats]:
    """Return those of the points with the query, of each with itself, and of the query."""
    kinds, count, n = offsets.shape
    products, squares, square = np.zeros((kinds, count)), np.zeros((kinds, count)), np.zeros(kinds)
    for kind in range(kinds):
        for axis in range(n):
            square[kind] += query[kind, axis] * query[kind, axis]
        for point in range(count):
            for axis in range(n):
                offset = offsets[kind, point, axis]
                products[kind, point] += offset * query[kind, axis]
                squares[kind, point] += offset * offset
    return products, squares, square
