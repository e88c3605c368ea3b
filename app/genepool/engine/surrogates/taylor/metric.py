"""Learns the linear coordinates, by a natural gradient of the first output's marginal likelihood.

For a quadratic they tend to those in which its contours are round. In a curved valley they stop
short of that, as the higher terms would otherwise be far larger along the valley than across it.
"""

import numpy as np
from scipy.linalg.lapack import dpotri

from genepool.engine.arrays import Floats, Indices
from genepool.engine.surrogates.taylor.coordinates import LINEAR
from genepool.engine.surrogates.taylor.covariance import ISOTROPY
from genepool.engine.surrogates.taylor.prediction import Posterior

_LEARNING_RATE = 0.08
_LARGEST_STEP = 0.3
_MOST_CONDITION = 1e6


def improved_metric(metric: Floats, posterior: Posterior, axes: Indices) -> Floats:
    """Take one step, which mixes only these axes and keeps the volume."""
    if posterior.kinds[0] != LINEAR or not posterior.scales[0]:
        return metric
    gradient = _gradient(posterior)[np.ix_(axes, axes)]
    if not np.isfinite(gradient).all():
        return metric
    slopes, directions = np.linalg.eigh(gradient)
    steps = (slopes - slopes.mean()) * _LEARNING_RATE * len(axes) / posterior.weights.shape[1]
    steps /= max(1, abs(steps).max() / _LARGEST_STEP)
    improved = metric.copy()
    improved[axes] = (directions * np.exp(steps)) @ directions.T @ metric[axes]
    return improved if np.linalg.cond(improved) < _MOST_CONDITION else metric


def _gradient(posterior: Posterior) -> Floats:
    """Return the slopes along `E`, where every offset `z` becomes `z + E z`."""
    offsets = posterior.offsets[LINEAR]
    curvature, decay, roughness, remainder = posterior.settings[0]
    products = offsets @ offsets.T
    squares, reach = products.diagonal(), decay * products.diagonal()
    upper = np.triu(dpotri(posterior.factors[0].T)[0])
    weights = posterior.weights[0] / posterior.scales[0]
    # Twice the slope of the log likelihood along each entry of the covariance matrix.
    pulls = np.outer(weights, weights) - upper - np.triu(upper, 1).T
    series = 1 + curvature * products * (2 + decay * products * (3 + 2 * decay * products))
    noise = squares * (roughness * (2 + 3 * reach) + 5 * remainder * reach**3)
    own = curvature * (2 * ISOTROPY * (pulls @ squares) + pulls.diagonal() * noise)
    gradient: Floats = offsets.T @ (pulls * series + np.diag(own)) @ offsets
    return gradient
