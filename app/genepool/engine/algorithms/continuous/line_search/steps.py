"""Chooses where to look next on a line whose places are kept in rising order."""

import math

import numpy as np

from genepool.engine.arrays import Flags, Floats, Indices
from genepool.engine.jit.kernel import kernel

_HOPE = 1e-4
"""By what share of a line's range a new point should beat its best."""


@kernel
def choose_steps(
    places: Floats,
    levels: Floats,
    sizes: Indices,
    is_open: Flags,
    low: Floats,
    high: Floats,
    whole: Flags,
    least_gain: float,
    turn: int,
    lines: Indices,
    chosen: Floats,
) -> int:
    """Fill `lines` and `chosen` with the lines in turn, and return how many steps there are."""
    found = idle = 0
    while found < len(lines) and idle < len(sizes):
        line, turn, idle = turn % len(sizes), turn + 1, idle + 1
        size = sizes[line]
        if not is_open[line] or size == places.shape[1]:
            continue
        x, y = places[line, :size], levels[line, :size]
        if x[0] > low[line] or x[-1] < high[line]:
            place = low[line] if x[0] > low[line] else high[line]
        else:
            place = _next_place(x, y, whole[line], least_gain)
        if math.isnan(place):
            continue
        while size and places[line, size - 1] > place:
            places[line, size], levels[line, size] = places[line, size - 1], levels[line, size - 1]
            size -= 1
        places[line, size], levels[line, size] = place, math.nan
        sizes[line] += 1
        lines[found], chosen[found] = line, place
        found, idle = found + 1, 0
    return found


@kernel
def record_steps(
    places: Floats, levels: Floats, fruitless: Indices, lines: Floats, tried: Floats, got: Floats
) -> None:
    for step in range(len(lines)):
        line, index = int(lines[step]), 0
        while places[line, index] != tried[step]:
            index += 1
        fruitless[line] = 0 if got[step] < _extremes(levels[line])[0] else fruitless[line] + 1
        levels[line, index] = got[step]


@kernel
def _extremes(y: Floats) -> tuple[float, float]:
    best, worst = math.inf, -math.inf
    for level in y:
        if level < math.inf:
            best, worst = min(best, level), max(worst, level)
    return best, worst


@kernel
def _next_place(x: Floats, y: Floats, whole: bool, least_gain: float) -> float:
    best, worst = _extremes(y)
    # Now and then a dip is followed up although its parabola promises nothing.
    bar = math.inf if len(x) % 5 == 0 else best - least_gain
    place = _lowest_vertex(x, y, whole, bar, least_gain)
    if not math.isnan(place):
        return place
    aim, ease = best - _HOPE * (worst - best) - 1e-300, 0.0
    for left in range(len(x) - 1):
        middle = x[left] + (x[left + 1] - x[left]) / 2
        middle = np.floor(middle) if whole else middle
        if x[left] < middle < x[left + 1]:
            first = y[left] if y[left] < worst else worst
            second = y[left + 1] if y[left + 1] < worst else worst
            width = (x[left + 1] - x[left]) / (x[-1] - x[0])
            here = width / (math.sqrt(first - aim) + math.sqrt(second - aim))
            if here > ease:
                place, ease = middle, here
    return place


@kernel
def _lowest_vertex(x: Floats, y: Floats, whole: bool, bar: float, least_gain: float) -> float:
    """Return a place in the dip whose parabola reaches lowest, if that is below the bar."""
    place = math.nan
    for dip in range(1, len(x) - 1):
        rise_left, rise_right = y[dip - 1] - y[dip], y[dip + 1] - y[dip]
        if not (rise_left >= 0 and rise_right >= 0):
            continue
        width = x[dip + 1] - x[dip - 1]
        left, right = (x[dip] - x[dip - 1]) / width, (x[dip + 1] - x[dip]) / width
        curvature = rise_left / left + rise_right / right
        shift = (rise_left / left / curvature - left) / 2
        gain = curvature * shift * shift
        if max(left, right) > 8 * min(left, right):
            # In a lopsided bracket the vertex creeps, so the long side is cut down.
            reach = math.sqrt(left * right)
            shift = shift if abs(shift) > reach else reach if right > left else -reach
        vertex = x[dip] + shift * width
        vertex = np.rint(vertex) if whole else vertex
        is_new = x[dip - 1] < vertex < x[dip + 1] and vertex != x[dip]
        if is_new and gain > least_gain and y[dip] - gain < bar:
            place, bar = vertex, y[dip] - gain
    return place
