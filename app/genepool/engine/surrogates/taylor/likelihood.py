"""Chooses one output's hyperparameters and its warping by their marginal likelihood.

The warping is Box and Cox's shifted logarithm, `log(1 + bend * y) / bend`. Stresses, volumes and
the like are products of powers, less a limit, and with the right shift they become linear in the
logarithms of the variables.
"""

import math

import numpy as np

from genepool.engine.arrays import Floats, Rng
from genepool.engine.jit.kernel import inline_kernel, kernel
from genepool.engine.jit.rng import draw_normal, draw_unit
from genepool.engine.surrogates.taylor.covariance import CURVATURE, ROUGHNESS, factorize, whiten

PRIOR_MEDIANS = (1.0, 3.0, 1e-3, 0.15)
_PRIOR_WIDTHS = (3.0, 2.0, 6.0, 2.0)
"""Of a Laplace distribution on each hyperparameter's logarithm."""

_WARPING_COST = 1.5
"""By how much a warping must raise the log likelihood."""
_NEAREST_TO_POLE = 1e-7
_GOLDEN_SECTION = (3 - math.sqrt(5)) / 2


@inline_kernel
def warp(change: float, bend: float) -> float:
    """Return the warped change. It has a slope of 1 at 0, and goes on straight past the pole."""
    stretched = bend * change
    if stretched < _NEAREST_TO_POLE - 1:
        return (math.log(_NEAREST_TO_POLE) + stretched + 1) / bend
    return math.log1p(stretched) / bend if bend else change


@kernel
def tune(
    products: Floats, changes: Floats, bend: float, settings: Floats, most: float, rng: Rng
) -> float:
    """Search along each hyperparameter, in place, and return the negative log posterior.

    `most` bounds the curvature.
    """
    factor = np.empty(products.shape)
    least = _loss(products, changes, bend, settings, factor)
    for index in range(len(settings)):
        best = settings[index]
        step = math.copysign(0.7, draw_unit(rng) - 0.5) * math.exp(draw_normal(rng))
        for attempt in range(4):
            settings[index] = best * math.exp(step)
            is_allowed = settings[CURVATURE] <= most and settings[ROUGHNESS] <= 1
            loss = _loss(products, changes, bend, settings, factor) if is_allowed else math.inf
            if loss < least:
                least, best, step = loss, settings[index], 2 * step
            elif attempt:
                break
            else:
                step = -step
        settings[index] = best
    return least


@kernel
def choose_bend(products: Floats, changes: Floats, settings: Floats, extent: Floats) -> float:
    """Return the likeliest warping. `extent` has the lowest change that it must allow, the
    median, and the highest."""
    factor = np.empty(products.shape)
    if factorize(products, settings, factor) == math.inf:
        return 0.0
    best, least = 0.0, _misfit(factor, changes, 0.0)
    for side in (-1, 1):
        edge = extent[1 + side]
        unit = side * max(abs(edge - extent[1]), 1e-6 * (extent[2] - extent[0]))
        # The pole lies past the edge by the unit times a power of ten: scan, and then refine.
        power, loss = 0.0, math.inf
        for probe in (-3.0, -2.0, -1.0, 0.0, 1.0, 2.0):
            misfit = _misfit(factor, changes, -1 / (edge + unit * 10**probe))
            if misfit < loss:
                power, loss = probe, misfit
        near, far = power - 1, power + 1
        for _ in range(16 if loss < least + 0.3 * len(changes) else 0):
            if abs(near - power) > abs(far - power):
                near, far = far, near
            probe = power + _GOLDEN_SECTION * (far - power)
            misfit = _misfit(factor, changes, -1 / (edge + unit * 10**probe))
            if misfit < loss:
                near, power, loss = power, probe, misfit
            else:
                far = probe
        if loss < least:
            best, least = -1 / (edge + unit * 10**power), loss
    return best


@kernel
def _misfit(factor: Floats, changes: Floats, bend: float) -> float:
    """Return the part of the loss that depends on the values, at the likeliest overall variance."""
    warped, jacobian = np.empty(len(changes)), 0.0
    for index in range(len(changes)):
        warped[index] = warp(changes[index], bend)
        jacobian += bend * warped[index]
    squares = whiten(factor, warped)
    return len(changes) / 2 * math.log(squares) + jacobian + (_WARPING_COST if bend else 0.0)


@kernel
def _loss(
    products: Floats, changes: Floats, bend: float, settings: Floats, factor: Floats
) -> float:
    loss = factorize(products, settings, factor)
    if loss == math.inf:
        return loss
    for index in range(len(settings)):
        loss += abs(math.log(settings[index] / PRIOR_MEDIANS[index])) / _PRIOR_WIDTHS[index]
    return loss + _misfit(factor, changes, bend)
