"""A stable sort by two keys, for kernels. A generation of NSGA-II is mostly short sorts."""

import numpy as np

from genepool.engine.arrays import Floats, Indices
from genepool.engine.core.population import beats
from genepool.engine.jit.kernel import inline_kernel, kernel

_BLOCK = 256
_LANES = 32


@kernel
def sort_order(first: Floats, second: Floats) -> Indices:
    """Return the order by `first`, then by `second`, then by position."""
    count = len(first)
    order = np.empty(count, np.int64)
    for start in range(0, count, _BLOCK):
        _sort_block(first, second, order, start, min(_BLOCK, count - start))
    width = _BLOCK
    while width < count:
        order = _merge_runs(first, second, order, width)
        width *= 2
    return order


@inline_kernel
def _sort_block(first: Floats, second: Floats, order: Indices, start: int, count: int) -> None:
    """Place each key by counting the smaller ones, which takes vectors and no branches."""
    padded = (count + _LANES - 1) // _LANES * _LANES
    rounded, places = np.zeros(padded, np.float32), np.zeros(2 * padded, np.int32)
    for index in range(count):
        rounded[index] = first[start + index]
    for index in range(count):
        key = rounded[index]
        for other in range(padded):
            places[other] += key < rounded[other]
    for index in range(count):
        # Keys that round alike share a place, and are inserted there in their exact order.
        member, lowest = start + index, start + places[index]
        place = lowest + places[padded + places[index]]
        places[padded + places[index]] += 1
        while place > lowest and _precedes(first, second, member, order[place - 1]):
            order[place] = order[place - 1]
            place -= 1
        order[place] = member


@kernel
def _merge_runs(first: Floats, second: Floats, order: Indices, width: int) -> Indices:
    merged = np.empty(len(order), np.int64)
    for start in range(0, len(order), 2 * width):
        middle, stop = min(start + width, len(order)), min(start + 2 * width, len(order))
        left, right = start, middle
        for place in range(start, stop):
            if left == middle or (
                right < stop and _precedes(first, second, order[right], order[left])
            ):
                merged[place] = order[right]
                right += 1
            else:
                merged[place] = order[left]
                left += 1
    return merged


@inline_kernel
def _precedes(first: Floats, second: Floats, one: int, other: int) -> bool:
    return beats(first[one], second[one], first[other], second[other])
