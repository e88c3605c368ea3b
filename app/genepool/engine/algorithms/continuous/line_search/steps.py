"""The steps of Brent-STEP: where to evaluate next on a line whose positions are kept sorted."""

import math
from typing import NamedTuple

import numpy as np

from genepool.engine.arrays import Flags, Floats, Indices
from genepool.engine.jit.kernel import kernel

_TARGET_GAIN = 1e-4
"""By what share of a line's range a new point should beat its best."""


class Lines(NamedTuple):
    """A row per variable: the first `sizes` positions and cost deltas, and its domain."""

    positions: Floats
    deltas: Floats
    sizes: Indices
    low: Floats
    high: Floats
    whole: Flags


@kernel
def choose_steps(
    tried: Lines, is_open: Flags, least_gain: float, turn: int, count: int
) -> tuple[Indices, Floats]:
    """Return the lines and positions of up to `count` steps, taking the open lines in turn."""
    positions, deltas, sizes, low, high, whole = tried
    lines, chosen = np.empty(count, np.int64), np.empty(count)
    found = idle = 0
    while found < len(lines) and idle < len(sizes):
        line, turn, idle = turn % len(sizes), turn + 1, idle + 1
        size = sizes[line]
        if not is_open[line] or size == positions.shape[1]:
            continue
        x, y = positions[line, :size], deltas[line, :size]
        if x[0] > low[line] or x[-1] < high[line]:
            position = low[line] if x[0] > low[line] else high[line]
        else:
            position = _next_position(x, y, whole[line], least_gain)
        if math.isnan(position):
            continue
        while size and positions[line, size - 1] > position:
            positions[line, size], deltas[line, size] = (
                positions[line, size - 1],
                deltas[line, size - 1],
            )
            size -= 1
        positions[line, size], deltas[line, size] = position, math.nan
        sizes[line] += 1
        lines[found], chosen[found] = line, position
        found, idle = found + 1, 0
    return lines[:found], chosen[:found]


@kernel
def record_steps(
    positions: Floats,
    deltas: Floats,
    stagnation: Indices,
    lines: Floats,
    tried: Floats,
    results: Floats,
) -> None:
    for step in range(len(lines)):
        line, index = int(lines[step]), 0
        while positions[line, index] != tried[step]:
            index += 1
        stagnation[line] = (
            0 if results[step] < _finite_range(deltas[line])[0] else stagnation[line] + 1
        )
        deltas[line, index] = results[step]


@kernel
def _finite_range(y: Floats) -> tuple[float, float]:
    best, worst = math.inf, -math.inf
    for delta in y:
        if delta < math.inf:
            best, worst = min(best, delta), max(worst, delta)
    return best, worst


@kernel
def _next_position(x: Floats, y: Floats, whole: bool, least_gain: float) -> float:
    best, worst = _finite_range(y)
    # Now and then a bracketed minimum is followed up although its parabola promises nothing.
    threshold = math.inf if len(x) % 5 == 0 else best - least_gain
    position = _lowest_vertex(x, y, whole, threshold, least_gain)
    if not math.isnan(position):
        return position
    target, ease = best - _TARGET_GAIN * (worst - best) - 1e-300, 0.0
    for left in range(len(x) - 1):
        middle = x[left] + (x[left + 1] - x[left]) / 2
        middle = np.floor(middle) if whole else middle
        if x[left] < middle < x[left + 1]:
            first = y[left] if y[left] < worst else worst
            second = y[left + 1] if y[left + 1] < worst else worst
            width = (x[left + 1] - x[left]) / (x[-1] - x[0])
            here = width / (math.sqrt(first - target) + math.sqrt(second - target))
            if here > ease:
                position, ease = middle, here
    return position


@kernel
def _lowest_vertex(x: Floats, y: Floats, whole: bool, threshold: float, least_gain: float) -> float:
    """Return a position in the bracket whose parabola reaches lowest, if below the threshold."""
    position = math.nan
    for bracket in range(1, len(x) - 1):
        rise_left, rise_right = y[bracket - 1] - y[bracket], y[bracket + 1] - y[bracket]
        if not (rise_left >= 0 and rise_right >= 0):
            continue
        width = x[bracket + 1] - x[bracket - 1]
        left, right = (x[bracket] - x[bracket - 1]) / width, (x[bracket + 1] - x[bracket]) / width
        curvature = rise_left / left + rise_right / right
        shift = (rise_left / left / curvature - left) / 2
        gain = curvature * shift * shift
        if max(left, right) > 8 * min(left, right):
            # In a lopsided bracket the vertex creeps, so the long side is cut down.
            reach = math.sqrt(left * right)
            if not abs(shift) > reach:
                shift = reach if right > left else -reach
        vertex = x[bracket] + shift * width
        vertex = np.rint(vertex) if whole else vertex
        is_new = x[bracket - 1] < vertex < x[bracket + 1] and vertex != x[bracket]
        if is_new and gain > least_gain and y[bracket] - gain < threshold:
            position, threshold = vertex, y[bracket] - gain
    return position
