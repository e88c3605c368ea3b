"""Logarithmic warps, which let a stationary process fit values that span many powers of ten.

After Snelson, Rasmussen and Ghahramani, "Warped Gaussian processes" (2003), and Snoek et al.,
"Input warping for Bayesian optimization of non-stationary functions" (2014).
"""

import math
from dataclasses import dataclass

import numpy as np

from genepool.engine.arrays import Floats
from genepool.engine.jit.kernel import kernel

_STRAIGHT = 1e-9
_FURTHEST = 1e6
_STEEPEST, _QUANTILE = 2.0, 0.5
"""A warp may be logarithmic down to so many powers of e below this quantile of the values."""
_UPWARD, _DOWNWARD = np.linspace(0, 1, 17)[1:] ** 1.5, np.linspace(0, 1, 7)[1:] ** 1.5


@kernel
def bend(shares: Floats, curvatures: Floats) -> Floats:
    """Map 0 to 1 onto itself, with a curvature for each column, and go straight on beyond.

    A curvature is the logarithm of how much steeper the map is at 0 than at 1.
    """
    bent = shares.copy()
    for column in range(len(curvatures)):
        curvature = curvatures[column]
        if abs(curvature) > _STRAIGHT:
            growth = math.expm1(curvature)
            for row in range(len(shares)):
                inside = min(max(shares[row, column], 0.0), 1.0)
                beyond = (shares[row, column] - inside) * growth / (1.0 + growth * inside)
                bent[row, column] = (math.log1p(growth * inside) + beyond) / curvature
    return bent


@dataclass(frozen=True)
class OutputWarp:
    """Takes values in any unit to targets from 0 to 1. Halving keeps the widest range finite."""

    half_low: float
    half_range: float
    curvature: float = 0.0

    @classmethod
    def spanning(cls, values: Floats) -> "OutputWarp":
        low, high = float(values.min()) / 2, float(values.max()) / 2
        return cls(low, high - low or abs(low) or 1.0)

    def shares(self, values: Floats) -> Floats:
        return ((values / 2 - self.half_low) / self.half_range).clip(-_FURTHEST, _FURTHEST)

    def apply(self, values: Floats) -> Floats:
        return bend(self.shares(values)[:, None], np.array([self.curvature]))[:, 0]

    def straighten(self, targets: Floats) -> Floats:
        """Return the shares of the range that targets stand for."""
        if abs(self.curvature) <= _STRAIGHT:
            return targets
        inside = targets.clip(0, 1)
        grown = np.expm1(self.curvature * inside)
        beyond = (targets - inside) * self.curvature * (grown + 1)
        return (grown + beyond) / math.expm1(self.curvature)

    def invert(self, targets: Floats) -> Floats:
        return 2 * (self.half_low + self.half_range * self.straighten(targets))


def candidate_warps(shares: Floats) -> tuple[Floats, Floats, Floats]:
    """Return curvatures worth trying, a column of targets for each, and each one's log Jacobian."""
    levels = np.unique(shares)
    # Values that differ from the lowest by a rounding error must not call for a steep warp.
    levels = levels[(levels == 0) | (levels > 1e-6 * levels[int(0.75 * len(levels))])]
    if len(levels) < 4:
        return np.zeros(1), shares[:, None], np.zeros(1)
    quartile = len(levels) // 4
    upward = min(_STEEPEST - math.log(levels[int(_QUANTILE * len(levels))]), 600)
    downward = min(1 - math.log(1 - levels[-1 - quartile]), 25)
    curvatures = np.concatenate((upward * _UPWARD, -downward * _DOWNWARD))
    growths = np.expm1(curvatures)
    # The extremes count as their neighbours do, or ever steeper warps would look ever likelier.
    inner = levels.clip(levels[1], levels[-2])[:, None]
    log_slopes = np.log(growths / curvatures) - np.log1p(growths * inner)
    jacobians = log_slopes.mean(axis=0) * (len(shares) - 1)
    targets = np.column_stack((shares, np.log1p(growths * shares[:, None]) / curvatures))
    return np.append(0.0, curvatures), targets, np.append(0.0, jacobians)
