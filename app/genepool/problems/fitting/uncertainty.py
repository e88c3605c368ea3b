"""How well the data determines each parameter, from the model's slopes at the fit."""

from dataclasses import dataclass

import numpy as np

from genepool.engine.algorithms.continuous.least_squares.multi_start import probe_offsets
from genepool.engine.arrays import Flags, Floats
from genepool.problems.fitting.model import Model

_RANK_TOLERANCE = 1e-7
"""A direction this much weaker than the strongest cannot be told from the slopes' own error."""
_ROUNDING = 20 * np.finfo(float).eps


@dataclass(frozen=True)
class Sensitivity:
    unit_errors: Floats
    """Each parameter's standard error at a noise of 1: the root of the diagonal of inv(J'J)."""
    identified: Flags
    rank: int


def jacobian(model: Model, point: Floats) -> Floats:
    """Return a row of weighted slopes for each parameter, by differences inside the bounds."""
    size = float(np.linalg.norm(model.weigh(model.predict(point[None]))))
    guesses, span = 400 * abs(probe_offsets(point, model.low, model.high)), model.high - model.low
    longest = np.minimum(np.maximum(100 * guesses, np.minimum(1e-6 * span, 1.0)), span / 1000)
    slopes = np.zeros((len(point), len(model.counted)))
    for index in np.flatnonzero(span > 0).tolist():
        guess = guesses[index]
        rough = np.linalg.norm(_slope(model, point, index, guess))
        # A step that changes the curve by a few millionths balances rounding and curvature.
        step = min(np.fmax(5e-6 * size / rough, guess / 100), longest[index])
        slope = _slope(model, point, index, step)
        if np.isfinite(slope).all() and np.linalg.norm(slope) * step > _ROUNDING * size:
            slopes[index] = slope
    return slopes


def sensitivity(slopes: Floats) -> Sensitivity:
    lengths = np.linalg.norm(slopes, axis=1)
    scales = np.where(lengths > 0, lengths, 1.0)
    triangle = np.linalg.qr((slopes / scales[:, None]).T, mode="r")
    _, strengths, directions = np.linalg.svd(triangle)
    rank = int((strengths > _RANK_TOLERANCE * strengths[0]).sum())
    errors = np.linalg.norm(directions[:rank] / strengths[:rank, None], axis=0) / scales
    return Sensitivity(errors, np.linalg.norm(directions[rank:], axis=0) < 1e-4, rank)


def _slope(model: Model, point: Floats, index: int, step: float) -> Floats:
    """Return a second-order difference: central, or next to a bound, one-sided."""
    value, rows = point[index], np.tile(point, (3, 1))
    side = int(value - step < model.low[index]) - int(value + step > model.high[index])
    step = (value + step) - value
    rows[:, index] = value + step * (np.arange(-1, 2) + side)
    before, middle, after = model.weigh(model.predict(rows.clip(model.low, model.high)))
    return ((after - before) / 2 - side * (after - 2 * middle + before)) / step
