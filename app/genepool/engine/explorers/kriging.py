"""A Gaussian process over genes of any type, which learns how much each locus matters."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri
from scipy.special import ndtr

from genepool.engine.arrays import Flags, Floats, Genes, Indices
from genepool.engine.explorers.explorer import active_loci, numbers
from genepool.engine.population import Population, ranking
from genepool.engine.state import State
from genepool.engine.task import Task

_LEAST_NOISE = math.log(1e-6)


@dataclass(slots=True)
class Relevance(State):
    """The logarithms of each locus's weight and, last, of the noise. Rprop tunes them."""

    logs: Floats
    steps: Floats
    """Each one's last move."""

    @classmethod
    def even(cls, length: int) -> "Relevance":
        return cls(_prior(length), np.full(length + 1, 0.2))

    def climb(self, slopes: Floats) -> None:
        slopes = slopes - (self.logs - _prior(len(slopes) - 1)) / 6
        sizes = np.abs(self.steps) * np.where(slopes * self.steps > 0, 1.2, 0.5)
        self.steps = np.copysign(sizes.clip(0.02, 0.5), slopes)
        self.logs = (self.logs + self.steps).clip(_LEAST_NOISE, 8)


def _prior(length: int) -> Floats:
    return np.append(np.full(length, math.log(4 / length)), math.log(1e-3))


class Kriging:
    def __init__(self, task: Task, known: Population, relevance: Relevance) -> None:
        genome = numbers(task)
        self.task, self.noise = task, math.exp(relevance.logs[-1])
        self.unordered: Flags = genome.nominal & (genome.high - genome.low > 1)
        self.weights = np.exp(relevance.logs[:-1]) * np.where(genome.nominal, 0.5, 1)
        self.features = self._features(known.genes)
        self.distances = self._distances(self.features, self.features)
        covariance = _matern(self.distances)
        covariance.flat[:: len(known) + 1] += self.noise
        self.whitener = dtrtri(dpotrf(covariance, lower=True)[0], lower=True)[0]
        self.targets = _warp(known)
        self.white = self.whitener @ self.targets
        self.variance = float(self.white @ self.white) / len(known) + 1e-12
        self.coefficients = self.white @ self.whitener

    def smoothed(self) -> Floats:
        """Return the known members' targets with the noise taken out."""
        return self.targets - self.noise * self.coefficients

    def slopes(self) -> Floats:
        """Return the gradient of the log likelihood in `Relevance.logs`."""
        pull = self.coefficients[:, None] * (self.coefficients / self.variance)
        pull -= self.whitener.T @ self.whitener
        along = pull * (1 + self.distances) * np.exp(-self.distances) * (-5 / 6)
        x = self.features
        spreads = 2 * (along.sum(axis=1) @ (x * x) - (x * (along @ x)).sum(axis=0))
        for locus in np.flatnonzero(self.unordered):
            spreads[locus] = np.vdot(along, x[:, locus, None] != x[:, locus])
        return np.append(spreads * self.weights, pull.trace() * self.noise) / 2

    def choose(self, genes: Genes, taken: int, count: int) -> Indices:
        """Pick rows by expected improvement. Each pick, and the first `taken` rows, count as
        scored at the model's own estimate, which spreads the picks out."""
        features = self._features(genes)
        distances = self._distances(self.features, features)
        known = len(distances)
        basis = np.empty((known + taken + count, len(genes)))
        basis[:known] = self.whitener @ _matern(distances)
        means, doubts = self.white @ basis[:known], 1 - (basis[:known] ** 2).sum(axis=0)
        is_new = (distances.min(axis=0) > 1e-6) | self.task.noisy
        best, picks = self.smoothed().min(), []
        for turn in range(taken + count):
            pick = turn
            if turn >= taken:
                promise = _expected_gain(best - means, self.variance * doubts.clip(min=1e-12))
                pick = int(np.where(is_new, promise, -1.0).argmax())
                picks.append(pick)
            if turn + 1 < taken + count:
                apart, done = (
                    self._distances(features[pick : pick + 1], features)[0],
                    basis[: known + turn],
                )
                link = (_matern(apart) - done[:, pick] @ done) / math.sqrt(
                    max(doubts[pick], 0) + self.noise
                )
                basis[known + turn], doubts = link, doubts - link * link
                is_new &= apart > 1e-6
                best = min(best, means[pick])
        return np.array(picks)

    def _features(self, genes: Genes) -> Floats:
        genome = numbers(self.task)
        shares = (genes - genome.low) / (genome.high - genome.low) - 0.5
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


def _expected_gain(gains: Floats, variances: Floats) -> Floats:
    deviations = np.sqrt(variances)
    z = gains / deviations
    return gains * ndtr(z) + deviations * np.exp(-z * z / 2) / math.sqrt(2 * math.pi)


def _warp(known: Population) -> Floats:
    """Return centred targets in the same order, with outliers damped and the infeasible last."""
    feasible, targets = known.violation == 0, ranking(known.scores).argsort() / len(known)
    excess = known.cost[feasible] / 2 - known.cost[feasible].min(initial=np.inf) / 2
    if excess.any():
        typical = np.quantile(excess[excess > 0], 0.5, method="lower")
        warped = np.log1p((excess / typical).clip(max=100))
        targets += warped.max()
        targets[feasible] = warped
    elif len(excess):
        targets[feasible] = 0
    return targets - targets.mean()
