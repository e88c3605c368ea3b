"""The search distribution of CMA-ES, with Akimoto and Hansen's diagonal decoding.

A sample is `mean + deviations * (z @ root)`. Each variable's own scale is learnt at a much
higher rate than the correlations, and without a matrix this is the separable CMA-ES.
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from genepool.engine.arrays import Flags, Floats, Rng
from genepool.engine.rng import numpy_generator
from genepool.engine.state import State

MAX_AXIS_RATIO = 1e7


class Rates(NamedTuple):
    """How fast a shape is learnt: from the path, and from each sample by its rank."""

    path_decay: float
    path: float
    ranks: Floats


class Recombination(NamedTuple):
    weights: Floats
    parents: float
    """The effective number of parents, known as mu_eff."""
    step_decay: float
    step_damping: float
    scales: Rates
    correlations: Rates


@lru_cache(maxsize=64)
def recombination(n: int, samples: int) -> Recombination:
    raw = math.log((samples + 1) / 2) - np.log(np.arange(1, samples + 1))
    good, bad = raw.clip(min=0), (-raw).clip(min=0)
    good, bad = good / good.sum(), bad / bad.sum()
    parents, bad_parents = 1 / (good @ good), 1 / (bad @ bad)

    def rates(freedoms: float) -> Rates:
        path = 1 / (2 * (freedoms / n + 1) * (n + 1) ** 0.75 + parents / 2)
        ranks = min(path * (parents + 1 / parents - 2 + samples / (2 * samples + 10)), 1 - path)
        repulsion = min(1 + path / ranks, 1 + 2 * bad_parents / (parents + 2))
        return Rates(math.sqrt(parents * path) / 2, path, ranks * (good - repulsion * bad))

    decay = (parents + 2) / (n + parents + 5)
    damping = 1 + decay + 2 * max(0, math.sqrt((parents - 1) / (n + 1)) - 1)
    return Recombination(good, parents, decay, damping, rates(n), rates(n * (n + 1) / 2))


@dataclass(slots=True)
class Correlations(State):
    root: Floats
    """The symmetric square root of the correlation matrix."""
    inverse_root: Floats
    change: Floats
    """What has been learnt since the last decomposition, in whitened coordinates."""
    path: Floats
    axis_ratio: float = 1.0
    age: int = 0

    def learn(self, z: Floats, ranks: Floats, path_rate: float) -> None:
        path = self.path @ self.inverse_root
        self.change += (z.T * ranks) @ z + path_rate * path[:, None] * path
        self.change.flat[:: len(path) + 1] -= ranks.sum() + path_rate
        self.age += 1

    def decompose(self) -> Floats:
        """Apply the change, and return the scales that were split off the new matrix."""
        change = self.change
        if np.vdot(change, change) > 0.75**2:  # only then might it not stay positive definite
            change = change * (0.75 / max(0.75, -np.linalg.eigvalsh(change)[0]))
        covariance = self.root @ (change + np.eye(len(change))) @ self.root
        scales = np.sqrt(covariance.diagonal())
        variances, axes = np.linalg.eigh(covariance / scales / scales[:, None])
        lengths = np.sqrt(variances.clip(min=variances[-1] / (2 * MAX_AXIS_RATIO) ** 2))
        self.root, self.inverse_root = (axes * lengths) @ axes.T, (axes / lengths) @ axes.T
        self.change, self.age = np.zeros_like(change), 0
        self.axis_ratio = float(lengths[-1] / lengths[0])
        return scales


@dataclass(slots=True)
class SearchDistribution(State):
    mean: Floats
    deviations: Floats
    step_path: Floats
    scale_path: Floats
    correlations: Correlations | None
    path_variance: float = 0.0

    @classmethod
    def around(cls, mean: Floats, deviations: Floats, correlated: bool) -> "SearchDistribution":
        n = len(mean)
        matrix = (
            Correlations(np.eye(n), np.eye(n), np.zeros((n, n)), np.zeros(n))
            if correlated
            else None
        )
        return cls(mean, deviations, np.zeros(n), np.zeros(n), matrix)

    @property
    def axis_ratio(self) -> float:
        return self.correlations.axis_ratio if self.correlations else 1.0

    def sample(self, count: int, rng: Rng) -> Floats:
        return self.place(numpy_generator(rng).standard_normal((count, len(self.mean))))

    def place(self, z: Floats) -> Floats:
        return self.mean + self.deviations * (
            z @ self.correlations.root if self.correlations else z
        )

    def whiten(self, points: Floats) -> Floats:
        return self._decorrelate((points - self.mean) / self.deviations)

    def update(self, ranked: Floats, foreign: Flags) -> None:
        """Learn from points, the best first. The foreign ones were not drawn from it."""
        n, plan = len(self.mean), recombination(len(self.mean), len(ranked))
        steps = (ranked - self.mean) / self.deviations
        z = self._decorrelate(steps)
        lengths = np.sqrt(np.einsum("ij,ij->i", z, z)) + 1e-100
        if foreign.any():
            limit = math.sqrt(n) + 2 * n / (n + 2)
            shrink = np.where(foreign, np.minimum(limit / lengths, 1), 1)[:, None]
            steps, z, lengths = steps * shrink, z * shrink, lengths * shrink[:, 0]
        step = plan.weights @ steps
        self.mean = self.mean + self.deviations * step
        growth, is_steady = self._follow(plan.weights @ z, plan)
        # The worse half only ever shrinks the shape: by bounded steps, and not if foreign.
        half = len(ranked) // 2
        z[half:] *= (math.sqrt(n) / lengths[half:])[:, None]
        counted = (plan.weights > 0) | ~foreign
        self.deviations = (
            self.deviations * growth * self._reshape(z, counted, step * is_steady, plan)
        )

    def _follow(self, z: Floats, plan: Recombination) -> tuple[float, bool]:
        """Return the step size's growth by path length control, and whether the path is usual."""
        n, decay = len(z), plan.step_decay
        self.step_path = _extend(self.step_path, z, decay, plan.parents)
        self.path_variance = (1 - decay) ** 2 * self.path_variance + decay * (2 - decay)
        square = float(self.step_path @ self.step_path)
        expected = math.sqrt(n) * (1 - 1 / (4 * n) + 1 / (21 * n * n))
        excess = math.sqrt(square) / expected - math.sqrt(self.path_variance)
        growth = math.exp(min(decay / plan.step_damping * excess, 1))
        return growth, square / self.path_variance < (2 + 4 / (n + 1)) * n

    def _reshape(self, z: Floats, counted: Flags, step: Floats, plan: Recombination) -> Floats:
        """Return the growth of each variable's scale, and adapt the correlations."""
        rates, matrix = plan.scales, self.correlations
        self.scale_path = _extend(self.scale_path, step, rates.path_decay, plan.parents)
        change = rates.path * (self._decorrelate(self.scale_path) ** 2 - 1)
        change += (rates.ranks * counted) @ (z * z - 1)
        growth = np.exp(change.clip(-2, 2) / (2 * max(1, self.axis_ratio - 1)))
        if matrix:
            rates = plan.correlations
            matrix.path = _extend(matrix.path, step, rates.path_decay, plan.parents)
            matrix.learn(z, rates.ranks * counted, rates.path)
            # A decomposition costs n^3, so it waits until enough has changed.
            if matrix.age * (rates.path + rates.ranks[0] / plan.weights[0]) > 0.04:
                growth *= matrix.decompose()
            matrix.path /= growth
        self.scale_path /= growth
        return growth

    def _decorrelate(self, steps: Floats) -> Floats:
        return steps @ self.correlations.inverse_root if self.correlations else steps.copy()


def _extend(path: Floats, step: Floats, decay: float, parents: float) -> Floats:
    return (1 - decay) * path + math.sqrt(decay * (2 - decay) * parents) * step
