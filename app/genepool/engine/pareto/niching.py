"""NSGA-III's way to thin a front: spread the survivors over evenly spaced directions."""

import itertools
import math
from functools import lru_cache

import numpy as np
from scipy.spatial import KDTree

from genepool.engine.arrays import Floats, Indices, Rng
from genepool.engine.kernel import kernel
from genepool.engine.pareto.fronts import normalized
from genepool.engine.partition import highest
from genepool.engine.rng import draw_units, shuffle


def fill_niches(costs: Floats, settled: int, size: int, rng: Rng) -> Indices:
    """Choose rows after the first `settled` to make up `size`, emptiest directions first."""
    points = _scale_to_intercepts(normalized(costs))
    lengths = np.sqrt(np.einsum("ij,ij->i", points, points))
    tree = _direction_tree(costs.shape[1], size)
    chords, niches = tree.query(points / np.maximum(lengths, 1e-300)[:, None])
    waits = _count_waits(niches, lengths, chords, settled, tree.n, rng)
    return settled + highest(-waits, draw_units(rng, len(waits)), size - settled)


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
    usual = np.sort(points.max(axis=1))[len(points) // 2]
    extremes = points[_nearest_to_axes(points, 1e-3 * usual)]
    try:
        slopes = np.linalg.solve(extremes, np.ones(len(extremes)))
    except np.linalg.LinAlgError:
        return points
    return points * np.maximum(slopes, 1.0) if ((slopes > 0) & (slopes < 1e100)).all() else points


@kernel
def _nearest_to_axes(points: Floats, negligible: float) -> Indices:
    """Members that are practically on an axis compete by their cost along it."""
    nearest = np.zeros(points.shape[1], np.int64)
    for axis in range(len(nearest)):
        least = np.inf
        for member in range(len(points)):
            reach = 0.0
            for objective in range(len(nearest)):
                cost = points[member, objective] if points[member, objective] >= negligible else 0.0
                reach = max(reach, cost if objective == axis else 1e6 * cost)
            if reach < least:
                nearest[axis], least = member, reach
    return nearest


@kernel
def _count_waits(
    niches: Indices, lengths: Floats, chords: Floats, settled: int, count: int, rng: Rng
) -> Floats:
    """Return how many would be in its niche before each member that is not settled.

    An empty niche takes its nearest member first. All others come in random order.
    """
    residents, least = np.zeros(count), np.empty(count)
    for member in range(settled):
        residents[niches[member]] += 1
    first_in, queue = np.zeros(count, np.int64), np.empty(len(niches) - settled, np.int64)
    for place in range(len(queue)):
        queue[place], niche, chord = place, niches[settled + place], chords[settled + place]
        distance = lengths[settled + place] * chord * math.sqrt(1.0 - chord * chord / 4.0)
        if not residents[niche] and (not first_in[niche] or distance < least[niche]):
            first_in[niche], least[niche] = 1 + place, distance
    shuffle(rng, queue)
    waits = np.zeros(len(queue))
    for turn in range(len(queue)):
        place = int(queue[turn])
        niche = niches[settled + place]
        if first_in[niche] != 1 + place:
            waits[place] = residents[niche] + (first_in[niche] > 0)
            residents[niche] += 1
    return waits
