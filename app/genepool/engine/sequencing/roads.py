"""The map that the tour searches work on: distances, and each city's nearest neighbours.

The searches know only circuits. An open path is a circuit through one more city, the depot, which
is at no distance from any other.
"""

from typing import NamedTuple

import numpy as np

from genepool.engine import metric
from genepool.engine.arrays import Floats, Genes
from genepool.engine.kernel import inline_kernel, kernel
from genepool.engine.metric import Metric, distance

NEIGHBOURS = 10

ROUNDING = 1e-12
"""A gain below this share of the lengths involved may be rounding error."""

_NORMS = {metric.MANHATTAN: 1.0, metric.MAXIMUM: np.inf}


class Roads(NamedTuple):
    kind: int
    table: Floats
    near: Genes
    """A row for each city and the depot: the cities that are nearest from it, in order."""
    sweep: Genes
    """The cities in an order that keeps close ones together, where they have coordinates."""
    directed: bool


def build_roads(distances: Metric, closed: bool) -> Roads:
    cities, table = len(distances), distances.table
    count = min(NEIGHBOURS, cities - 1)
    is_matrix = distances.kind == metric.MATRIX
    if is_matrix:
        near, sweep = _nearest_in_rows(table, count), np.arange(cities)
    else:
        near, sweep = _nearest_points(distances, count)
    if not closed:
        near = np.vstack((np.insert(near, 0, cities, axis=1), np.arange(count + 1)))
    directed = is_matrix and not np.array_equal(table, table.T)
    quickest, near = distances.quickest, np.ascontiguousarray(near, np.uint16)
    return Roads(quickest.kind, quickest.table, near, sweep.astype(np.uint16), directed)


def to_circuits(roads: Roads, genes: Genes) -> Genes:
    """Return a copy of the rows, with the depot if there is one."""
    circuits = np.full((len(genes), len(roads.near)), len(roads.table), np.uint16)
    circuits[:, : genes.shape[1]] = genes
    return circuits


def to_genes(roads: Roads, circuit: Genes) -> Genes:
    """Return a path from after the depot, or a tour from city 0."""
    cities = len(roads.table)
    first = circuit.argmin() if len(circuit) == cities else circuit.argmax() + 1
    return np.concatenate((circuit[first:], circuit[:first]))[:cities]


@inline_kernel
def leg(roads: Roads, origin: int, destination: int) -> float:
    return _leg(roads.kind, roads.table, origin, destination)


@kernel
def _leg(kind: int, table: Floats, origin: int, destination: int) -> float:
    # Not inlined: a copy of every kind of distance at every call would take seconds to compile.
    if origin >= len(table) or destination >= len(table):
        return 0.0
    return distance(kind, table, origin, destination)


def _nearest_in_rows(matrix: Floats, count: int) -> Genes:
    near = np.empty((len(matrix), count), np.uint16)
    for city, row in enumerate(matrix):
        # Each row starts after its own city, so that ties do not all go to the same few.
        others = np.concatenate((row[city + 1 :], row[:city]))
        nearest = np.sort(others.argpartition(count - 1)[:count])
        near[city] = (nearest[others[nearest].argsort(kind="stable")] + city + 1) % len(matrix)
    return near


def _nearest_points(distances: Metric, count: int) -> tuple[Genes, Genes]:
    from scipy.spatial import KDTree  # slow to import, and only a running tour needs it

    points = distances.table
    if distances.kind == metric.TSPLIB_GLOBE:
        points = metric.on_sphere(points)
    points = points - points.min(axis=0)
    # A k-d tree takes quadratic time on equal points, so they are nudged apart.
    nudges = np.random.default_rng(0).random(points.shape) * 1e-12
    points = points / (points.max() or 1.0) + nudges
    tree = KDTree(points)
    _, near = tree.query(points, range(1, count + 2), p=_NORMS.get(distances.kind, 2.0))
    return near[:, 1:], tree.indices
