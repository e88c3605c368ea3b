"""Regression by a Gaussian process (Rasmussen and Williams, 2006), with a scale for each input."""

from dataclasses import replace

import numpy as np

from genepool.engine.arrays import Floats
from genepool.engine.surrogates.kriging.covariance import (
    correlations,
    inverse_factor,
    squared_distances,
)
from genepool.engine.surrogates.kriging.hyperparameters import Hyperparameters, whitened_residuals
from genepool.engine.surrogates.kriging.warping import OutputWarp, bend
from genepool.engine.surrogates.surrogate import Surrogate

_ASSUMED_NOISE = 1e-4


class GaussianProcess(Surrogate):
    """Models finite values of any scale at the points that `Inputs` gives.

    Its work grows with the cube of their number, so callers choose a few hundred at most.
    """

    def __init__(
        self,
        points: Floats,
        values: Floats,
        settings: Hyperparameters,
        added_noise: Floats | float = 0.0,
    ) -> None:
        """`added_noise` is for the points that are less certain than the others."""
        self._categorical, self._curvatures = settings.categorical, settings.curvatures
        self._weights, self._shape = settings.weights, (settings.roughness, settings.fineness)
        self._points = points
        self._noise = np.full(len(points), settings.noise) + added_noise
        self._own_noise = settings.noise
        self._factorize()
        self.warp = replace(OutputWarp.spanning(values), curvature=settings.output_curvature)
        means, residuals = whitened_residuals(self._whitener, self.warp.apply(values)[:, None])
        self._mean, self._white = float(means[0]), residuals[:, 0]
        # Where all values are equal, the least known point is the best bet.
        is_flat = values.min() == values.max()
        self._variance = 0.1 if is_flat else float(self._white @ self._white) / len(points)
        self.noise_variance = self._variance * settings.noise

    def predict(self, rows: Floats) -> Floats:
        """Return the median at each point, in the values' own unit."""
        return self.warp.invert(self.means(rows))

    def means(self, points: Floats) -> Floats:
        """Return the posterior's means alone, which is quicker."""
        return self._mean + self._correlate(points) @ (self._white @ self._whitener)

    def posterior(self, points: Floats) -> tuple[Floats, Floats]:
        """Return the mean and the standard deviation, without noise, in the units of `warp`."""
        basis = self._correlate(points) @ self._whitener.T
        unexplained = np.maximum(1 - np.einsum("ij,ij->i", basis, basis), 1e-12)
        return self._mean + basis @ self._white, np.sqrt(self._variance * unexplained) + 1e-150

    def believe(self, points: Floats) -> None:
        """Count these points as scored at the model's own means, which lowers only the variance.

        This is the kriging believer of Ginsbourger, Le Riche and Carraro (2010).
        """
        noise = np.full(len(points), min(self._own_noise, _ASSUMED_NOISE))
        self._points, self._noise = np.vstack((self._points, points)), np.append(self._noise, noise)
        self._white = np.append(self._white, np.zeros(len(points)))
        self._factorize()

    def _factorize(self) -> None:
        self._columns = bend(self._points, self._curvatures).T.copy()
        self._whitener = inverse_factor(self._correlate(self._points), self._noise)

    def _correlate(self, points: Floats) -> Floats:
        bent = bend(points, self._curvatures)
        squares = squared_distances(bent, self._columns, self._weights, self._categorical)
        return correlations(squares, *self._shape)
