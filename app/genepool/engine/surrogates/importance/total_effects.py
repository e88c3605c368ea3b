"""Sobol's total effects, by the estimator of Jansen (1999), on a Gaussian process."""

from dataclasses import dataclass

import numpy as np

from genepool.engine.arrays import Flags, Floats, Genes, Indices
from genepool.engine.core.task import Task
from genepool.engine.jit.rng import new_rng
from genepool.engine.surrogates.importance.factors import Factors
from genepool.engine.surrogates.kriging.gaussian_process import GaussianProcess
from genepool.engine.surrogates.kriging.hyperparameters import Hyperparameters

FEWEST_RESULTS = 6

_MOST_POINTS = 150
_LEAST_DISTANCE = 0.03
"""Nearer results tell a model little, and would flatter its predictions of one another."""
_STEPS = 20
_PREDICTIONS = 3000
_FOLDS = 5


@dataclass(frozen=True)
class Effects:
    shares: dict[str, float]
    """They sum to 1."""
    r_squared: float
    """How much of the fitness's variance the model predicts, by cross-validation."""
    results: int
    """How many the model stands on."""


@np.errstate(all="ignore")
def total_effects(task: Task, factors: Factors, genes: Genes, scores: Floats) -> list[Effects]:
    """Return each objective's effects over the whole space, or nothing if results are too few.

    `scores` has a column for each objective. The work is bounded, and the outcome repeatable.
    """
    points = factors.points(factors.levels(genes))
    chosen = _spread_out(points, factors.categorical)
    if len(chosen) < FEWEST_RESULTS:
        chosen = np.arange(min(len(points), _MOST_POINTS))  # a small space, tried again and again
    if len(chosen) < FEWEST_RESULTS:
        return []
    count = np.clip(_PREDICTIONS // len(factors.spans), 32, 512)
    samples = np.split(factors.levels(task.encoding.sample(2 * count, new_rng(0))), 2)
    pairs = _with_one_redrawn(factors, *samples)
    return [
        _effects(task, factors, points[chosen], values, pairs)
        for values in (scores * task.signs)[chosen].T
    ]


def _effects(
    task: Task, factors: Factors, points: Floats, values: Floats, pairs: list[Floats]
) -> Effects:
    variances, r_squared = np.zeros(len(factors.spans)), 0.0
    if (size := np.abs(values).max()) and np.ptp(values := values / size):
        settings = Hyperparameters.start(factors.categorical, task.noisy)
        settings.fit(points, values, _STEPS)

        def predictor(known: Flags) -> GaussianProcess:
            return GaussianProcess(points[known], values[known], settings)

        # Undoing a warp can send a prediction far past any result.
        limits = values.min(), values.max()
        model = predictor(np.ones(len(values), bool))
        base, *redrawn = (model.predict(each).clip(*limits) for each in pairs)
        variances = np.nan_to_num(((np.array(redrawn) - base) ** 2).mean(axis=1))
        folds, predicted = np.arange(len(values)) % _FOLDS, np.empty(len(values))
        for fold in range(_FOLDS):
            predicted[folds == fold] = predictor(folds != fold).predict(points[folds == fold])
        r_squared = 1 - ((predicted.clip(*limits) - values) ** 2).mean() / values.var()
    if not variances.any():
        variances, r_squared = variances + 1, 0.0
    shares = dict(zip(factors.spans, (variances / variances.sum()).tolist(), strict=True))
    return Effects(shares, float(np.fmax(r_squared, 0)), len(values))


def _with_one_redrawn(factors: Factors, base: Floats, other: Floats) -> list[Floats]:
    """Return the points of `base`, and then for each variable, those with its other values."""
    variants = [base]
    for span in factors.spans.values():
        variants.append(variant := base.copy())
        variant[:, span] = other[:, span]
    return [factors.points(each) for each in variants]


def _spread_out(points: Floats, categorical: Flags) -> Indices:
    """Choose each time the point that is farthest from those chosen (Gonzalez, 1985)."""
    chosen, gaps = [0], np.full(len(points), np.inf)
    while len(chosen) < _MOST_POINTS:
        steps = points - points[chosen[-1]]
        steps[:, categorical] = steps[:, categorical] != 0
        gaps = np.minimum(gaps, np.einsum("ij,ij->i", steps, steps))
        if gaps.max() < _LEAST_DISTANCE**2:
            break
        chosen.append(int(gaps.argmax()))
    return np.array(chosen)
