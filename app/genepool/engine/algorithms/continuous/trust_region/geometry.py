"""Points that keep the models well determined, as steps alone come to lie along a few directions.

In place of the Lagrange polynomials of Powell's methods, a point is worth its variance under a
fixed Gaussian process.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dtrtri

from genepool.engine.algorithms.continuous.trust_region.region import Region
from genepool.engine.algorithms.continuous.trust_region.restrictions import Restrictions
from genepool.engine.arrays import Floats, Genes, Rng
from genepool.engine.jit.rng import numpy_generator

_CURVATURE = 0.08
_NEARLY_AS_GOOD = 0.8
_LEAST_KNOWN_DIRECTIONS = 3
_MOST_GAPS = 8


class Gaps(NamedTuple):
    genes: Genes
    """Rows that would each teach the models about as much as any can."""
    variance: float
    """About 1 if nothing is known of a direction, and 0 if all is."""

    @property
    def best(self) -> Genes:
        return self.genes[:1].copy()


def find_gaps(
    region: Region,
    restrictions: Restrictions,
    known: Floats,
    around: Floats,
    axes: Floats,
    rng: Rng,
) -> Gaps:
    """Search the surface of an ellipsoid around a step, given the steps to all known points."""
    n, to_ball = len(around), np.linalg.inv(axes).T
    points = (known - around) @ to_ball
    covariances = _covariance(points @ points.T)
    scales = covariances.diagonal() ** -0.5
    correlations = covariances * scales * scales[:, None] + 1e-9 * np.eye(len(points))
    whitener = dtrtri(np.linalg.cholesky(correlations), lower=1)[0] * scales
    slopes = whitener @ points
    least_known = np.linalg.eigh(slopes.T @ slopes)[1].T[:_LEAST_KNOWN_DIRECTIONS]
    directions = np.concatenate((least_known, draw_directions(n + 4, n, rng), np.eye(n)))
    steps = around + np.concatenate((directions, -directions)) @ axes.T
    genes, is_allowed = restrictions.repaired(steps, rng)
    steps = region.steps(genes)
    trials = (steps - around) @ to_ball
    explained = ((whitener @ _covariance(points @ trials.T)) ** 2).sum(axis=0)
    variances = _covariance((trials * trials).sum(axis=1)) - explained
    variances *= np.where(is_allowed, np.where(restrictions.are_safe(steps), 1.0, 1e-3), 0.0)
    order = (-variances).argsort(kind="stable")
    good = np.count_nonzero(variances >= _NEARLY_AS_GOOD * variances[order[0]])
    return Gaps(genes[order[: min(max(good, 1), _MOST_GAPS)]], float(variances[order[0]]))


def draw_directions(count: int, n: int, rng: Rng) -> Floats:
    normals = numpy_generator(rng).normal(size=(count, n))
    directions: Floats = normals / np.linalg.norm(normals, axis=1, keepdims=True)
    return directions


def _covariance(products: Floats) -> Floats:
    return 1 + products * (1 + _CURVATURE * products * (1 + _CURVATURE * products / 2))
