"""A Gaussian process's settings, which Rprop moves towards their most probable values.

Rprop (Riedmiller and Braun, 1993) needs no line search and keeps little state, so a few steps after
each result follow the optimum as it moves.
"""

import math
from dataclasses import dataclass

import numpy as np

from genepool.engine.arrays import Flags, Floats
from genepool.engine.core.state import State
from genepool.engine.surrogates.kriging.covariance import (
    correlation_slopes,
    inverse_factor,
    squared_distances,
)
from genepool.engine.surrogates.kriging.warping import OutputWarp, bend, candidate_warps

_LEAST_NOISE = math.log(1e-10)
_DIFFERENCE = 1e-4

# The priors: first their centres, then their variances.
_NUMBER_WEIGHT, _CATEGORY_WEIGHT = 5.0, 3.0
_LOG_FINENESS, _ROUGHNESS_LOGIT = 3.5, -3.5
_NOISE, _DECLARED_NOISE = 3e-5, 0.05
_EACH_WEIGHT, _ALL_WEIGHTS, _CURVATURE = 0.7, 2.0, 0.5
_FINENESS, _ROUGHNESS, _LOG_NOISE = 3.0, 9.0, 16.0

_WARP_PENALTY, _WARP_PER_ROW, _DOWNWARD_PENALTY = 2.0, 0.15, 1.0
"""In log likelihood: for a warp of the values, for each row that it warps, and for one
that flattens the lowest."""


@dataclass(slots=True)
class Hyperparameters(State):
    categorical: Flags
    """The columns whose values are only ever equal or different."""
    values: Floats
    """The log of each column's weight, each column's curvature, the log of the fineness, the
    logit of the roughness, and the log of the noise as a share of the variance."""
    steps: Floats
    """Each one's last move."""
    prior: Floats
    """The values before any data."""
    output_curvature: float = 0.0

    @classmethod
    def start(cls, categorical: Flags, noisy: bool) -> "Hyperparameters":
        columns = len(categorical)
        weights = np.where(categorical, _CATEGORY_WEIGHT, _NUMBER_WEIGHT) / columns
        noise = _DECLARED_NOISE if noisy else _NOISE
        rest = _LOG_FINENESS, _ROUGHNESS_LOGIT, math.log(noise)
        prior = np.concatenate((np.log(weights), np.zeros(columns), rest))
        return cls(categorical, prior, np.full(len(prior), 0.2), prior)

    @property
    def weights(self) -> Floats:
        """The inverse squares of the length scales."""
        return np.exp(self.values[: self._columns])

    @property
    def curvatures(self) -> Floats:
        return self.values[self._columns : -3]

    @property
    def roughness(self) -> float:
        return 1 / (1 + math.exp(-self.values[-2]))

    @property
    def fineness(self) -> float:
        return math.exp(self.values[-3])

    @property
    def noise(self) -> float:
        return math.exp(self.values[-1])

    def fit(
        self,
        points: Floats,
        values: Floats,
        steps: int,
        warped: bool = True,
        added_noise: Floats | float = 0.0,
    ) -> None:
        """Take some steps on finite values. From the start, about 25 come near the optimum."""
        if not steps or values.min() == values.max():
            return
        curvatures, targets, jacobians = candidate_warps(OutputWarp.spanning(values).shares(values))
        penalty = _WARP_PENALTY + _WARP_PER_ROW * len(points)
        preference = jacobians - penalty * np.sqrt(np.abs(curvatures))
        preference -= _DOWNWARD_PENALTY * (curvatures < 0)
        if not warped:
            preference[1:] = -np.inf
        for _ in range(steps):
            slopes, warp = self._likelihood_slopes(points, targets, preference, added_noise)
            self.output_curvature = float(curvatures[warp])
            self._climb(slopes + self._prior_slopes())

    @property
    def _columns(self) -> int:
        return len(self.categorical)

    def _likelihood_slopes(
        self, points: Floats, targets: Floats, preference: Floats, added_noise: Floats | float
    ) -> tuple[Floats, int]:
        """Return the gradient for the likeliest column of targets, and which that is."""
        weights, roughness, size = self.weights, self.roughness, len(points)
        x, categorical = bend(points, self.curvatures), self.categorical
        squares = squared_distances(x, x.T.copy(), weights, categorical)
        slopes = correlation_slopes(squares, roughness, self.fineness)
        whitener = inverse_factor(slopes.correlations, self.noise + added_noise)
        residuals = whitened_residuals(whitener, targets)[1]
        variances = (residuals * residuals).sum(axis=0) / size + 1e-300
        warp = int((preference - (size - 1) / 2 * np.log(variances)).argmax())
        # Rasmussen and Williams, equation 5.9, with the variance and the mean at their best.
        coefficients = residuals[:, warp] @ whitener / math.sqrt(variances[warp])
        pull = coefficients[:, None] * coefficients - whitener.T @ whitener
        along = pull * slopes.by_squares
        along.flat[:: size + 1] = 0.0
        forces = along.sum(axis=1)[:, None] * x - along @ x
        by_weights = (forces * x).sum(axis=0)
        for column in np.flatnonzero(categorical):
            by_weights[column] = np.vdot(along, x[:, column, None] != x[:, column]) / 2
        moves = (bend(points, self.curvatures + _DIFFERENCE) - x) / _DIFFERENCE
        by_curvatures = 2 * (forces * moves).sum(axis=0) * ~categorical
        rest = (
            np.vdot(pull, slopes.by_log_fineness) / 2,
            np.vdot(pull, slopes.by_roughness) * roughness * (1 - roughness) / 2,
            pull.trace() * self.noise / 2,
        )
        return np.concatenate((by_weights * weights, by_curvatures * weights, rest)), warp

    def _prior_slopes(self) -> Floats:
        """The weights are expected to be alike more firmly than to have any one size."""
        offsets, columns = self.values - self.prior, self._columns
        common = offsets[:columns].mean()
        by_weights = (offsets[:columns] - common) / _EACH_WEIGHT + common / (_ALL_WEIGHTS * columns)
        by_curvatures = offsets[columns:-3] / _CURVATURE
        return -np.concatenate(
            (by_weights, by_curvatures, offsets[-3:] / (_FINENESS, _ROUGHNESS, _LOG_NOISE))
        )

    def _climb(self, slopes: Floats) -> None:
        sizes = np.abs(self.steps) * np.where(slopes * self.steps > 0, 1.3, 0.5)
        self.steps = np.copysign(sizes.clip(0.03, 0.7), slopes)
        self.values = (self.values + self.steps * (slopes != 0)).clip(_LEAST_NOISE, 12)


def whitened_residuals(whitener: Floats, targets: Floats) -> tuple[Floats, Floats]:
    """Return each column's mean by generalized least squares, and the rest of it whitened."""
    ones, white = whitener.sum(axis=1), whitener @ targets
    means = ones @ white / (ones @ ones)
    return means, white - ones[:, None] * means
