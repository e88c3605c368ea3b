"""Box constraints and integers for CMA-ES: a rank penalty, and bounds on the deviations."""

import numpy as np

from genepool.engine.arrays import Flags, Floats, Indices
from genepool.engine.jit.kernel import inline_kernel, kernel, lean_kernel


@kernel
def penalized_ranks(
    points: Floats, order: Indices, low: Floats, high: Floats, whole: Flags, deviations: Floats
) -> Floats:
    """A sample outside the box was scored on its surface, and loses rank for the distance.

    Return the new rank for each old one, or nothing if their order stands.
    """
    ranks, is_reordered = np.empty(len(order)), False
    for rank in range(len(order)):
        point, penalty = points[order[rank]], 0.0
        for axis in range(len(low)):
            outside = max(low[axis] - point[axis], point[axis] - high[axis]) - whole[axis] / 2
            if outside > 0.0:
                penalty += (outside / deviations[axis]) ** 2
        ranks[rank] = rank + len(order) / len(low) * penalty
        is_reordered |= rank > 0 and ranks[rank] < ranks[rank - 1]
    return ranks if is_reordered else ranks[:0]


@lean_kernel
def confine(deviations: Floats, mean: Floats, low: Floats, high: Floats, whole: Flags) -> bool:
    """Bound the deviations, and return whether any is still above the resolution of its gene."""
    can_move = False
    for axis in range(len(mean)):
        span = high[axis] - low[axis] + whole[axis] if low[axis] < high[axis] else 1.0
        least = whole[axis] * least_deviation(len(mean)) + 1e-17 * abs(mean[axis]) + 1e-300
        deviations[axis] = max(min(deviations[axis], span / 2), least)
        can_move |= deviations[axis] > 1e-15 * abs(mean[axis]) + 1e-20 * span
    return can_move


@inline_kernel
def least_deviation(n: int) -> float:
    """A whole number must keep a chance to change."""
    return min(0.2, 2 / n)
