"""A linear or quadratic model of recent costs, after lq-CMA-ES (Hansen, 2019)."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.linalg.lapack import dposv

from genepool.engine.arrays import Floats, Indices
from genepool.engine.core.population import Population
from genepool.engine.core.state import State
from genepool.engine.surrogates.frame import Frame
from genepool.engine.surrogates.surrogate import Surrogate

MAX_TERMS = 260
"""Allows products of up to 21 variables, and keeps a fit to a millisecond or two."""

_POINTS_PER_TERM = 1.1
_CHECKED = 15


@dataclass(frozen=True)
class Quadratic(Surrogate):
    frame: Frame
    """Its whitened coordinates keep the fit well conditioned."""
    gradient: Floats
    hessian: Floats

    def predict(self, rows: Floats) -> Floats:
        z = self.frame.whiten(rows)
        return ((self.gradient + 0.5 * z @ self.hessian) * z).sum(axis=1)

    def optimum(self, radius: float) -> Floats:
        """Return the model's minimum, or a point downhill if that is too far or there is none.

        The radius is in lengths of a typical sample's step.
        """
        curvatures, axes = np.linalg.eigh(self.hessian)
        slopes = self.gradient @ axes
        radius = radius * np.sqrt(len(slopes))
        # Each damping gives the lowest point within some distance, as in a trust region.
        dampings = np.linalg.norm(slopes) / radius * _DAMPINGS + max(0, -curvatures[0])
        steps = -slopes / (curvatures + dampings + 1e-300)
        within = (steps * steps).sum(axis=1) <= radius**2
        return self.frame.place((axes @ steps[within.argmax()])[None])[0]


_DAMPINGS = np.append(1e-12, 1.01 * 0.5 ** np.arange(11, -1, -1))[:, None]


@dataclass(slots=True)
class CostArchive(State):
    """The latest different points that have a cost, the newest last."""

    points: Floats
    costs: Floats
    capacity: int
    unfitted: int = 0
    """How many results have come since the last fit."""
    cooldown: int = 0
    """How many more must be feasible before a model, which knows only costs, is of use."""

    @classmethod
    def empty(cls, n: int, samples: int) -> "CostArchive":
        terms = max(count for count in _term_counts(n) if count <= MAX_TERMS)
        return cls(np.empty((0, n)), np.empty(0), max(2 * terms, min(samples, 2 * MAX_TERMS)))

    def add(self, points: Floats, scored: Population) -> None:
        costs = scored.cost
        self.unfitted += len(costs)
        self.cooldown = max(self.cooldown - len(costs), 0)
        if scored.violation.any():
            # A failure may be chance. A candidate that breaks a formula is foreseen, and free.
            if scored.violation[np.isfinite(costs)].any():
                self.cooldown = _CHECKED
            elif np.isinf(scored.violation[-3:]).any():
                self.cooldown = max(self.cooldown, 3)
        points, costs = points[-self.capacity :], costs[-self.capacity :]
        sums = points.sum(axis=1)[:, None]  # with the cost, enough to tell points apart
        is_repeat = ((costs[:, None] == self.costs) & (sums == self.points.sum(axis=1))).any(axis=1)
        new = np.isfinite(costs) & ~is_repeat
        self.points = np.concatenate((self.points, points[new]))[-self.capacity :]
        self.costs = np.concatenate((self.costs, costs[new]))[-self.capacity :]

    def fit(self, frame_of: Callable[[bool], Frame]) -> Quadratic | None:
        """Fit the richest model that the points allow, with most weight on the best of them.

        `frame_of` gives the coordinates, and is told whether they should undo correlations.
        """
        size, n = self.points.shape
        self.unfitted = 0
        if size < 3:
            return None
        affordable = [c for c in _term_counts(n) if c * _POINTS_PER_TERM <= size and c <= MAX_TERMS]
        terms = max(affordable, default=n + 1)
        best = self.costs.argsort(kind="stable")[
            : max(int(terms * _POINTS_PER_TERM) + 1, int(size * 0.75))
        ]
        frame = frame_of(terms > 2 * n + 1)
        z = frame.whiten(self.points[best])
        first, second = (factors[: terms - n - 1] for factors in _products(n))
        features = np.concatenate((np.ones((1, len(z))), z.T, z.T[first] * z.T[second]))
        costs = self.costs[best] - self.costs[best[0]]
        coefficients = _least_squares(features, costs / costs[-1])
        if not np.isfinite(coefficients).all():
            return None
        hessian = np.zeros((n, n))
        hessian[first, second] = coefficients[n + 1 :]
        return Quadratic(frame, coefficients[1 : n + 1], hessian + hessian.T)

    def rank_correlation(self, model: Quadratic, recent: int) -> float:
        """Return Kendall's correlation between the model and the latest costs."""
        costs = self.costs[-max(recent, _CHECKED) :]
        predicted = model.predict(self.points[-len(costs) :])
        pairs = np.sign(costs[:, None] - costs) * np.sign(predicted[:, None] - predicted)
        return float(pairs.sum() / (len(costs) * (len(costs) - 1)))


def _term_counts(n: int) -> tuple[int, int, int]:
    return n + 1, 2 * n + 1, (n + 1) * (n + 2) // 2


@lru_cache(maxsize=16)
def _products(n: int) -> tuple[Indices, Indices]:
    """Return the factors of the terms of second degree, the squares first."""
    first, second = np.triu_indices(n, 1)
    return np.append(np.arange(n), first), np.append(np.arange(n), second)


def _least_squares(features: Floats, costs: Floats) -> Floats:
    weights = 20 - 19 / len(costs) * np.arange(len(costs))
    features *= weights
    gram = features @ features.T
    # A trace of ridge settles the terms that the points leave open.
    gram.flat[:: len(gram) + 1] += 1e-13 * (gram.diagonal() + gram[0, 0] * 1e-6)
    _, coefficients, failed = dposv(gram, features @ (costs * weights), overwrite_a=True)
    return coefficients + (np.nan if failed else 0)
