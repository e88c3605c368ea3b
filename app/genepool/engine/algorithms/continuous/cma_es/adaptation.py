"""The update of CMA-ES from one ranked generation, with diagonal decoding.

See Akimoto and Hansen (2020). Each variable's own scale is learnt at a much higher rate than the
correlations. Without correlations the matrices are empty, and this is the separable CMA-ES. The
steps of injected points are clipped, as in Hansen (2011).
"""

import math
from functools import lru_cache

import numpy as np

from genepool.engine.arrays import Flags, Floats, Indices
from genepool.engine.jit.kernel import inline_kernel, vector_kernel

STEP_SIZE, SCALES, CORRELATIONS = range(3)
"""The rows of `paths` and of `rates`: the three things that are learnt."""

DECAY, FROM_PATH, FROM_RANKS = range(3)
"""The columns of `rates`: how fast a path fades, and what is learnt from it. Then follows a weight
for each rank, which in the first row moves the mean."""


@lru_cache(maxsize=64)
def learning_rates(n: int, samples: int) -> Floats:
    raw = math.log((samples + 1) / 2) - np.log(np.arange(1, samples + 1))
    good, bad = raw.clip(min=0), (-raw).clip(min=0)
    good, bad = good / good.sum(), bad / bad.sum()
    mu_eff, mu_eff_negative = 1 / (good @ good), 1 / (bad @ bad)

    def for_shape(freedoms: float) -> Floats:
        path = 1 / (2 * (freedoms / n + 1) * (n + 1) ** 0.75 + mu_eff / 2)
        ranks = min(path * (mu_eff + 1 / mu_eff - 2 + samples / (2 * samples + 10)), 1 - path)
        negative_scale = min(1 + path / ranks, 1 + 2 * mu_eff_negative / (mu_eff + 2))
        return np.append(
            [math.sqrt(mu_eff * path) / 2, path], ranks * (good - negative_scale * bad)
        )

    decay = (mu_eff + 2) / (n + mu_eff + 5)
    damping = 1 + decay + 2 * max(0, math.sqrt((mu_eff - 1) / (n + 1)) - 1)
    for_step = np.append([decay, decay / damping], good)
    return np.array([for_step, for_shape(n), for_shape(n * (n + 1) / 2)])


@inline_kernel
def _decorrelate(rows: Floats, inverse_root: Floats) -> Floats:
    return np.dot(rows, inverse_root) if len(inverse_root) else rows


@vector_kernel
def adapt(
    points: Floats,
    order: Indices,
    injected: Flags,
    rates: Floats,
    path_variance: float,
    axis_ratio: float,
    mean: Floats,
    deviations: Floats,
    paths: Floats,
    inverse_root: Floats,
    change: Floats,
) -> None:
    """Update the mean, the deviations and the paths, and add to the correlations' `change`."""
    # The arrays come one by one: a named tuple would make a small update half as slow again.
    count, n = len(order), len(mean)
    steps = np.empty((count, n))
    for rank in range(count):
        point = points[order[rank]]
        for axis in range(n):
            steps[rank, axis] = (point[axis] - mean[axis]) / deviations[axis]
    z = _decorrelate(steps, inverse_root)
    move, white_move, square_weights = np.zeros(n), np.zeros(n), 0.0
    counted, factors = np.empty(count), np.empty(count)
    for rank in range(count):
        weight, is_injected = rates[STEP_SIZE, FROM_RANKS + rank], injected[order[rank]]
        length = math.sqrt(_square(z[rank])) + 1e-100
        shrink = min((math.sqrt(n) + 2 * n / (n + 2)) / length, 1.0) if is_injected else 1.0
        for axis in range(n if weight else 0):
            move[axis] += weight * shrink * steps[rank, axis]
            white_move[axis] += weight * shrink * z[rank, axis]
        square_weights += weight * weight
        # The worse half only ever shrinks the shape: by bounded steps, and not if injected.
        counted[rank] = weight > 0 or not is_injected
        factors[rank] = counted[rank] * (shrink**2 if weight > 0 else n / length**2)
    growth = _extend_paths(paths, move, white_move, rates, 1 / square_weights, path_variance)
    white = _decorrelate(paths, inverse_root)
    if len(change):
        _learn_correlations(change, z, counted, factors, white[CORRELATIONS], rates[CORRELATIONS])
    exponents = _learn_scales(z, counted, factors, white[SCALES], rates[SCALES])
    for axis in range(n):
        mean[axis] += deviations[axis] * move[axis]
        stretch = math.exp(min(max(exponents[axis], -2.0), 2.0) / (2 * max(1.0, axis_ratio - 1)))
        rescale(deviations, paths, axis, stretch)
        deviations[axis] *= growth


@inline_kernel
def rescale(deviations: Floats, paths: Floats, axis: int, stretch: float) -> None:
    """Stretch one variable's deviation, in which the paths of the shape are measured."""
    deviations[axis] *= stretch
    paths[SCALES, axis] /= stretch
    paths[CORRELATIONS, axis] /= stretch


@vector_kernel
def _extend_paths(
    paths: Floats, move: Floats, white_move: Floats, rates: Floats, mu_eff: float, variance: float
) -> float:
    """Add the mean's move, plain and decorrelated, to the paths. Return the step size's growth."""
    n, square = paths.shape[1], 0.0
    for row in range(len(paths)):
        decay, step = rates[row, DECAY], white_move if row == STEP_SIZE else move
        # While the step size is far too small, the shape must not follow the long path.
        is_steady = square / variance < (2 + 4 / (n + 1)) * n
        pull = math.sqrt(decay * (2 - decay) * mu_eff) * is_steady
        for axis in range(n):
            paths[row, axis] = (1 - decay) * paths[row, axis] + pull * step[axis]
        square = _square(paths[STEP_SIZE])
    expected = math.sqrt(n) * (1 - 1 / (4 * n) + 1 / (21 * n * n))
    excess = math.sqrt(square) / expected - math.sqrt(variance)
    return math.exp(min(rates[STEP_SIZE, FROM_PATH] * excess, 1.0))


@vector_kernel
def _learn_scales(
    z: Floats, counted: Floats, factors: Floats, path: Floats, rates: Floats
) -> Floats:
    """Return the diagonal of the change that the samples and the path ask for.

    A sample that is `counted` adds its square, times its factor, less the square that is expected.
    """
    change = np.empty(len(path))
    for axis in range(len(path)):
        change[axis] = rates[FROM_PATH] * (path[axis] * path[axis] - 1)
    for rank in range(len(z)):
        rate, factor, expected = rates[FROM_RANKS + rank], factors[rank], counted[rank]
        for axis in range(len(path)):
            change[axis] += rate * (factor * z[rank, axis] * z[rank, axis] - expected)
    return change


@vector_kernel
def _learn_correlations(
    change: Floats, z: Floats, counted: Floats, factors: Floats, path: Floats, rates: Floats
) -> None:
    """Add the whole of that change."""
    n = len(path)
    weighted, expected = np.empty((n, len(z))), rates[FROM_PATH]
    for rank in range(len(z)):
        expected += rates[FROM_RANKS + rank] * counted[rank]
        factor = rates[FROM_RANKS + rank] * factors[rank]
        for axis in range(n):
            weighted[axis, rank] = factor * z[rank, axis]
    from_ranks = np.dot(weighted, z)
    for row in range(n):
        pull = rates[FROM_PATH] * path[row]
        for column in range(n):
            change[row, column] += from_ranks[row, column] + pull * path[column]
        change[row, row] -= expected


@vector_kernel
def _square(vector: Floats) -> float:
    total = 0.0
    for index in range(len(vector)):
        total += vector[index] * vector[index]
    return total
