"""The search distribution of CMA-ES. A sample is `mean + deviations * (z @ root)`."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dsyevd

from genepool.engine.algorithms.continuous.cma_es.adaptation import (
    CORRELATIONS,
    DECAY,
    FROM_PATH,
    FROM_RANKS,
    STEP_SIZE,
    adapt,
    learning_rates,
    rescale,
)
from genepool.engine.arrays import Flags, Floats, Indices, Rng
from genepool.engine.jit.kernel import kernel
from genepool.engine.jit.normals import draw_normals
from genepool.engine.surrogates.frame import Frame

MAX_AXIS_RATIO = 1e7
_UNCORRELATED = np.empty((0, 0))
_MOST_SHRINKAGE = 0.75


@dataclass(slots=True)
class SearchDistribution(Frame):
    paths: Floats
    change: Floats
    """What has been learnt of the correlations since the last decomposition, whitened."""
    unapplied: float = 0.0
    """The sum of the rates at which that was learnt."""
    path_variance: float = 0.0
    axis_ratio: float = 1.0

    @classmethod
    def around(cls, mean: Floats, deviations: Floats, correlated: bool) -> "SearchDistribution":
        n = len(mean) if correlated else 0
        paths = np.zeros((CORRELATIONS + 1, len(mean)))
        return cls(mean.copy(), deviations, np.eye(n), np.eye(n), paths, np.zeros((n, n)))

    def snapshot(self, correlated: bool) -> Frame:
        """Return its coordinates as they are now, or only their scales."""
        roots = (self.root, self.inverse_root) if correlated else (_UNCORRELATED, _UNCORRELATED)
        return Frame(self.mean.copy(), self.deviations.copy(), *roots)

    def sample(self, count: int, rng: Rng) -> Floats:
        return self.place(draw_normals(rng, count, len(self.mean)))

    def update(self, points: Floats, order: Indices, injected: Flags) -> None:
        """Learn from points, given their order from the best. Injected ones are not its own."""
        rates = learning_rates(len(self.mean), len(order))
        self.path_variance = 1 - (1 - self.path_variance) * (1 - rates.item(STEP_SIZE, DECAY)) ** 2
        own = self.mean, self.deviations, self.paths, self.inverse_root, self.change
        adapt(points, order, injected, rates, self.path_variance, self.axis_ratio, *own)
        if len(self.root):
            from_ranks = rates.item(CORRELATIONS, FROM_RANKS) / rates.item(STEP_SIZE, FROM_RANKS)
            self.unapplied += rates.item(CORRELATIONS, FROM_PATH) + from_ranks
            # A decomposition costs n^3, so it waits until enough has changed: the longer, the more
            # variables there are. Waiting longer with few of them costs evaluations.
            if self.unapplied > min(max(len(self.root) / 250, 0.04), 0.15):
                self._decompose()

    def _decompose(self) -> None:
        change = self.change
        if np.vdot(change, change) > _MOST_SHRINKAGE**2:  # else it surely stays positive definite
            change *= _MOST_SHRINKAGE / max(_MOST_SHRINKAGE, -np.linalg.eigvalsh(change)[0])
        variances, axes, _ = dsyevd(_apply(change, self.root, self.deviations, self.paths))
        self.root, self.inverse_root, self.axis_ratio = _roots(variances, axes.T)
        self.unapplied = 0.0


@kernel
def _apply(change: Floats, root: Floats, deviations: Floats, paths: Floats) -> Floats:
    """Use up the change: return the new correlations, and move their scales to the deviations."""
    n = len(root)
    for axis in range(n):
        change[axis, axis] += 1.0
    matrix, shrinks = np.dot(np.dot(root, change), root), np.empty(n)
    for axis in range(n):
        rescale(deviations, paths, axis, math.sqrt(matrix[axis, axis]))
        shrinks[axis] = 1 / math.sqrt(matrix[axis, axis])
    for row in range(n):
        for column in range(n):
            matrix[row, column] *= shrinks[row] * shrinks[column]
            change[row, column] = 0.0
    return matrix


@kernel
def _roots(variances: Floats, axes: Floats) -> tuple[Floats, Floats, float]:
    """Return the root, its inverse and the axis ratio, from rising variances and their rows."""
    n, least = len(axes), variances[-1] / (2 * MAX_AXIS_RATIO) ** 2
    stretched, shrunk = np.empty((n, n)), np.empty((n, n))
    for axis in range(n):
        length = math.sqrt(max(variances[axis], least))
        for row in range(n):
            stretched[row, axis] = axes[axis, row] * length
            shrunk[row, axis] = axes[axis, row] * (1 / length)
    ratio = math.sqrt(variances[-1] / max(variances[0], least))
    return np.dot(stretched, axes), np.dot(shrunk, axes), ratio
