"""Gaussian process regression (Rasmussen and Williams, 2006) over genes of any type.

The kernel is Matérn 5/2, with a weight per locus (automatic relevance determination). Candidates
are chosen by expected improvement (Jones, Schonlau and Welch, 1998).
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri
from scipy.special import ndtr

from genepool.engine.arrays import Flags, Floats, Genes, Indices
from genepool.engine.core.population import Population
from genepool.engine.core.state import State
from genepool.engine.core.task import Task
from genepool.engine.encodings.mixed import Mixed
from genepool.engine.encodings.subspace import active_loci, numbers

_LEAST_NOISE = math.log(1e-6)
_VARIANCE_INFLATION = 4
"""Inflates the variance: a model of a converging search is surer than it should be."""

_DUPLICATE_DISTANCE = 1e-6


@dataclass(slots=True)
class Hyperparameters(State):
    """The logarithms of each locus's weight and, last, of the noise. Rprop tunes them."""

    logs: Floats
    steps: Floats
    """Each one's last move."""
    prior: Floats

    @classmethod
    def isotropic(cls, length: int, noisy: bool) -> "Hyperparameters":
        prior = np.log(np.append(np.full(length, 4 / length), 0.1 if noisy else 1e-3))
        return cls(prior, np.full(length + 1, 0.2), prior)

    def ascend(self, gradient: Floats) -> None:
        """Take one step of Rprop (Riedmiller and Braun, 1993) on the log posterior."""
        gradient = gradient - (self.logs - self.prior) / 2
        sizes = np.abs(self.steps) * np.where(gradient * self.steps > 0, 1.2, 0.5)
        self.steps = np.copysign(sizes.clip(0.02, 0.5), gradient)
        self.logs = (self.logs + self.steps).clip(_LEAST_NOISE, 8)


class GaussianProcess:
    """Models the cost and, with the same kernel, how far from feasible a row is."""

    def __init__(self, task: Task, known: Population, hyperparameters: Hyperparameters) -> None:
        genome = numbers(task)
        self.task, self.noise = task, math.exp(hyperparameters.logs[-1])
        self.unordered: Flags = genome.nominal & (genome.high - genome.low > 1)
        self.weights = np.exp(hyperparameters.logs[:-1]) * np.where(genome.nominal, 0.5, 1)
        self.features = self._features(known.genes)
        self.distances = self._distances(self.features, self.features)
        covariance = _matern(self.distances)
        covariance.flat[:: len(known) + 1] += self.noise
        self.inverse_cholesky = dtrtri(dpotrf(covariance, lower=True)[0], lower=True)[0]
        self.targets = _warp(known)
        self.white_violations = (
            self.inverse_cholesky @ _signed_violations(known) if known.violation.any() else None
        )
        self.feasible = known.violation == 0
        self.white_targets = self.inverse_cholesky @ self.targets
        self.signal_variance = float(self.white_targets @ self.white_targets) / len(known) + 1e-12
        self.coefficients = self.white_targets @ self.inverse_cholesky

    def smoothed(self) -> Floats:
        """Return the known members' targets with the noise taken out."""
        return self.targets - self.noise * self.coefficients

    def likelihood_gradient(self) -> Floats:
        """Return the gradient of the log likelihood in `Hyperparameters.logs`."""
        sensitivity = self.coefficients[:, None] * (self.coefficients / self.signal_variance)
        sensitivity -= self.inverse_cholesky.T @ self.inverse_cholesky
        along = sensitivity * (1 + self.distances) * np.exp(-self.distances) * (-5 / 6)
        x = self.features
        spreads = 2 * (along.sum(axis=1) @ (x * x) - (x * (along @ x)).sum(axis=0))
        for locus in np.flatnonzero(self.unordered):
            spreads[locus] = np.vdot(along, x[:, locus, None] != x[:, locus])
        return np.append(spreads * self.weights, sensitivity.trace() * self.noise) / 2

    def choose(self, genes: Genes, taken: int, count: int) -> Indices:
        """Pick rows by expected improvement. Each pick, and the first `taken` rows, count as
        scored at the model's own estimate, which spreads the picks out (the kriging believer)."""
        features = self._features(genes)
        distances = self._distances(self.features, features)
        known = len(distances)
        basis = np.empty((known + taken + count, len(genes)))
        basis[:known] = self.inverse_cholesky @ _matern(distances)
        means = self.white_targets @ basis[:known]
        variances = 1 - (basis[:known] ** 2).sum(axis=0)
        is_new = (distances.min(axis=0) > _DUPLICATE_DISTANCE) | self.task.noisy
        feasibility = self._feasibility(basis[:known], variances)
        best = self.smoothed()[self.feasible].min(initial=self.targets.max())
        picks = list(range(taken))
        for turn in range(taken + count):
            if turn >= taken:
                inflated = _VARIANCE_INFLATION * self.signal_variance * variances.clip(1e-12)
                gains = _expected_improvement(best - means, inflated)
                picks.append(int(np.where(is_new, feasibility * gains, -1.0).argmax()))
            pick, earlier = picks[turn], basis[: known + turn]
            apart = self._distances(features[pick : pick + 1], features)[0]
            covariance = _matern(apart) - earlier[:, pick] @ earlier
            basis[known + turn] = covariance / math.sqrt(max(variances[pick], 0) + self.noise)
            variances -= basis[known + turn] ** 2
            is_new &= apart > _DUPLICATE_DISTANCE
            best = min(best, means[pick]) if feasibility[pick] > 0.5 else best
        return np.array(picks[taken:])

    def _feasibility(self, basis: Floats, variances: Floats) -> Floats:
        """Return each row's probability of feasibility."""
        if self.white_violations is None:
            return np.ones(len(variances))
        scaled = (self.white_violations**2).mean() * variances.clip(min=1e-12)
        return ndtr(-(self.white_violations @ basis) / np.sqrt(scaled))

    def _features(self, genes: Genes) -> Floats:
        """Centre each locus on 0. An inactive one is 0, or for a category a value of its own."""
        genome, encoding = numbers(self.task), self.task.encoding
        plain = encoding.plain(genes) if isinstance(encoding, Mixed) else genes
        shares = (plain - genome.low) / (genome.high - genome.low) - 0.5
        return np.where(active_loci(self.task, genes), shares, self.unordered)

    def _distances(self, first: Floats, second: Floats) -> Floats:
        scales = np.sqrt(self.weights) * ~self.unordered
        a, b = first * scales, second * scales
        squares = (a * a).sum(axis=1)[:, None] + (b * b).sum(axis=1) - 2 * a @ b.T
        for locus in np.flatnonzero(self.unordered):
            squares += self.weights[locus] * (first[:, locus, None] != second[:, locus])
        return np.sqrt(5 * np.abs(squares))


def _matern(distances: Floats) -> Floats:
    return (1 + distances * (1 + distances / 3)) * np.exp(-distances)


def _expected_improvement(gains: Floats, variances: Floats) -> Floats:
    deviations = np.sqrt(variances)
    z = gains / deviations
    return gains * ndtr(z) + deviations * np.exp(-z * z / 2) / math.sqrt(2 * math.pi)


def _warp(known: Population) -> Floats:
    """Return the costs centred, with outliers damped. A member without one counts as typical."""
    scored, targets = np.isfinite(known.cost), np.zeros(len(known))
    excess = known.cost[scored] / 2 - known.cost[scored].min(initial=np.inf) / 2
    targets[scored] = damped = _damp(excess)
    targets[scored] -= damped.sum() / max(len(damped), 1)
    return targets


def _signed_violations(known: Population) -> Floats:
    """Return a number that is negative for the feasible members and grows with the violation."""
    violations = np.where(np.isfinite(known.violation), known.violation, 0)
    return np.where(known.violation > 0, _damp(violations) + np.isinf(known.violation), -0.1)


def _damp(excess: Floats) -> Floats:
    if not excess.any():
        return excess
    positive = np.sort(excess[excess > 0])
    return np.log1p((excess / positive[int(len(positive) * 0.8)]).clip(max=100))
