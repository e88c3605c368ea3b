"""Distances between cities, from coordinates or a matrix.

They are in the engine because its tour searches compute them inside their kernels.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise

import numpy as np

from genepool.engine.arrays import Floats, Genes
from genepool.engine.jit.kernel import inline_kernel, kernel

MATRIX, EUCLIDEAN, ROUNDED, CEILED, PSEUDO_EUCLIDEAN, MANHATTAN, MAXIMUM = range(7)
GLOBE, TSPLIB_GLOBE = 7, 8

EARTH_RADIUS_KM = 6371.0088

_MOST_TABULATED = 512  # a larger matrix falls out of the cache, and computing is quicker


@dataclass(frozen=True, eq=False)
class Metric:
    kind: int
    table: Floats
    """The matrix, or a row of coordinates per city: `on_sphere` points for `GLOBE`, and radians
    north and east for `TSPLIB_GLOBE`."""

    def __len__(self) -> int:
        return len(self.table)

    @cached_property
    def quickest(self) -> "Metric":
        """The same distances, in the form that is quickest to look up."""
        if self.kind == MATRIX or len(self) > _MOST_TABULATED:
            return self
        return Metric(MATRIX, _tabulate(self.kind, self.table))

    def bind_tour_lengths(self, closed: bool) -> Callable[[Genes], Floats]:
        return partial(_tour_lengths, self.quickest.kind, self.quickest.table, closed)

    def tour_lengths(self, tours: Genes, closed: bool) -> Floats:
        return self.bind_tour_lengths(closed)(tours)

    def legs(self, route: list[int]) -> list[float]:
        """Return the distance from each stop to the next, without compiling anything."""
        interpreted = getattr(distance, "py_func", distance)
        return [interpreted(self.kind, self.table, *ends) for ends in pairwise(route)]


def on_sphere(radians: Floats) -> Floats:
    """Turn rows of latitude and longitude into points on the unit sphere."""
    north, east = radians.T
    return np.column_stack(
        (np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north))
    )


@inline_kernel
def distance(kind: int, table: Floats, origin: int, destination: int) -> float:
    if kind == MATRIX:
        return float(table[origin, destination])
    if kind == TSPLIB_GLOBE:
        east = math.cos(table[origin, 1] - table[destination, 1])
        gap = math.cos(table[origin, 0] - table[destination, 0])
        total = math.cos(table[origin, 0] + table[destination, 0])
        cosine = 0.5 * ((1.0 + east) * gap - (1.0 - east) * total)
        return float(np.floor(6378.388 * math.acos(min(max(cosine, -1.0), 1.0)) + 1.0))
    squares = sides = longest = 0.0
    for axis in range(table.shape[1]):
        side = abs(table[origin, axis] - table[destination, axis])
        squares, sides, longest = squares + side * side, sides + side, max(longest, side)
    if kind == ROUNDED:
        return float(np.floor(math.sqrt(squares) + 0.5))
    if kind == EUCLIDEAN:
        return math.sqrt(squares)
    if kind == GLOBE:
        return 2.0 * EARTH_RADIUS_KM * math.asin(min(0.5 * math.sqrt(squares), 1.0))
    if kind in (MANHATTAN, MAXIMUM):
        return float(np.floor((sides if kind == MANHATTAN else longest) + 0.5))
    return float(np.ceil(math.sqrt(squares if kind == CEILED else squares / 10.0)))


@kernel
def _tabulate(kind: int, table: Floats) -> Floats:
    matrix = np.zeros((len(table), len(table)))
    for origin in range(len(table)):
        for destination in range(origin):
            length = distance(kind, table, origin, destination)
            matrix[origin, destination] = matrix[destination, origin] = length
    return matrix


@kernel
def _tour_lengths(kind: int, table: Floats, closed: bool, tours: Genes) -> Floats:
    lengths = np.empty(len(tours))
    cities = tours.shape[1]
    for row in range(len(tours)):
        tour, total = tours[row], 0.0
        for leg in range(cities - 1):
            total += distance(kind, table, tour[leg], tour[leg + 1])
        if closed and cities > 1:
            total += distance(kind, table, tour[cities - 1], tour[0])
        lengths[row] = total
    return lengths
