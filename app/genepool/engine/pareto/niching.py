"""NSGA-III's way to thin a front: spread the survivors over evenly spaced directions."""

import itertools
import math
from functools import lru_cache

import numpy as np
from scipy.spatial import KDTree

from genepool.engine.arrays import Floats, Indices, Rng
from genepool.engine.pareto.fronts import normalized
from genepool.engine.rng import draw_units


def fill_niches(costs: Floats, settled: int, size: int, rng: Rng) -> Indices:
    """Choose rows after the first `settled` to make up `size`, emptiest directions first."""
    points = _scale_to_intercepts(normalized(costs))
    lengths = np.linalg.norm(points, axis=1)
    tree = _direction_tree(costs.shape[1], size)
    chords, niches = tree.query(points / np.maximum(lengths, 1e-300)[:, None])
    distances = (lengths * chords * np.sqrt(1.0 - chords**2 / 4.0))[settled:]
    residents, niches = np.bincount(niches[:settled], minlength=tree.n), niches[settled:]
    # An empty niche takes its nearest member, and any other a random one.
    nearest = np.lexsort((distances, niches))
    nearest = nearest[np.diff(niches[nearest], prepend=-1) > 0]
    turns = draw_units(rng, len(niches))
    turns[nearest[residents[niches[nearest]] == 0]] = -1.0
    queue = np.lexsort((turns, niches))
    queued = niches[queue]
    ahead = residents[queued] + np.arange(len(queue)) - np.searchsorted(queued, queued)
    return settled + queue[np.argsort(ahead + draw_units(rng, len(queue)))[: size - settled]]


def directions(objectives: int, most: int) -> Floats:
    """Return Das and Dennis's finest lattice that fits, and the axes at least.

    A coarse one lies wholly on the simplex's boundary, so it gets a second layer inside.
    """
    outer = _lattice(objectives, most)
    spare = most - len(outer)
    if (outer > 0).all(axis=1).any() or spare < objectives:
        return outer
    return np.vstack((outer, 0.5 * _lattice(objectives, spare) + 0.5 / objectives))


def divisions(objectives: int, most: int) -> int:
    """Return into how many parts a lattice of at most so many points can cut each edge."""
    parts = 1
    while math.comb(parts + objectives, objectives - 1) <= most:
        parts += 1
    return parts


def _lattice(objectives: int, most: int) -> Floats:
    parts = divisions(objectives, most)
    places = parts + objectives - 1
    bars = np.array(list(itertools.combinations(range(places), objectives - 1)))
    return (np.diff(bars, axis=1, prepend=-1, append=places) - 1) / parts


@lru_cache(maxsize=8)
def _direction_tree(objectives: int, most: int) -> KDTree:
    lattice = directions(objectives, most)
    return KDTree(lattice / np.linalg.norm(lattice, axis=1, keepdims=True))


def _scale_to_intercepts(points: Floats) -> Floats:
    """Scale by where the plane through the members nearest to the axes cuts them, if it does."""
    # Members that are practically on an axis compete by their cost along it.
    rounded = np.where(points < 1e-3 * np.median(points.max(axis=1)), 0.0, points)
    weights = np.where(np.eye(points.shape[1]), 1.0, 1e6)
    extremes = points[[(rounded * weight).max(axis=1).argmin() for weight in weights]]
    try:
        slopes = np.linalg.solve(extremes, np.ones(len(extremes)))
    except np.linalg.LinAlgError:
        return points
    return points * np.maximum(slopes, 1.0) if ((slopes > 0) & (slopes < 1e100)).all() else points
