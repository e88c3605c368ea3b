"""The hypervolume indicator (Zitzler and Thiele, 1999), and pruning by hypervolume contribution.

Where the exact volume is too expensive, it is estimated along fixed rays from the reference point.
Each ray stands for an equal share of the box up to the best costs. If the front covers it to
the fraction t, it covers t to the power of the number of objectives of that share.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import moocore
import numpy as np

from genepool.engine.algorithms.multiobjective.fronts import normalized
from genepool.engine.algorithms.multiobjective.niching import divisions
from genepool.engine.arrays import Flags, Floats, Genes, Indices, Scores
from genepool.engine.core.instance import ProblemInstance
from genepool.engine.core.population import COST, VIOLATION
from genepool.engine.core.sorting import sort_order
from genepool.engine.core.top_k import LARGEST
from genepool.engine.jit.kernel import inline_kernel, kernel, nan_free_kernel

MOST_THINNED = 1000
"""The largest front that the rays can tell apart."""

# Pruning fits a front to its own rays, so measuring along them would overestimate it.
_PRUNING_RAYS = range(4096)
_MEASURING_RAYS = range(4096, 8192)
_RAYS_AT_ONCE = 512  # their slopes stay in the processor's nearest cache


@dataclass(eq=False)
class KnownFront(ProblemInstance):
    """A problem whose best trade-offs are known to lie before a certain point."""

    reference_point: list[float]


def reference_beyond(costs: Floats) -> Floats:
    """Return a point that is worse than the worst costs by as much as the best are better."""
    best, worst = costs.min(axis=0), costs.max(axis=0)
    with np.errstate(over="ignore"):
        margin = np.where(worst > best, worst - best, np.where(worst == 0, 1.0, np.abs(worst)))
        return np.minimum(worst + margin, LARGEST)


def hypervolume(scores: Floats, reference: Floats) -> float:
    """Measure the feasible members: exactly up to three objectives, and by estimate beyond."""
    if len(reference) == 2:
        return dominated_area(reference, scores)
    gaps, box = _gaps(scores, reference)
    if not len(gaps):
        return 0.0
    if len(reference) == 3:
        share = moocore.hypervolume(-gaps, ref=np.zeros(3))
    else:
        share = _covered_share(gaps.astype(np.float32), _slopes(len(reference), _MEASURING_RAYS))
    return min(LARGEST, math.prod([share, *box.tolist(), 2 ** len(reference)]))


def greatest_contributors(scores: Floats, front: Indices, keep: int) -> Indices:
    """Prune a front by removing, one at a time, the member that adds the least volume."""
    points, objectives = normalized(scores, front).T, len(scores) - COST
    # A few members, barely best in one objective and far out in another, must not set the scale.
    usual = 2.0 * np.sort(points, axis=0)[-1 - len(points) // (11 * objectives)]
    worst = np.where(usual > 0, np.minimum(usual, 1.0), 1.0)
    # One step of an even spacing beyond the worst makes the boundary count as much as the inside.
    reference = worst * (1.0 + 1.0 / divisions(objectives, keep))
    gaps = (np.maximum(reference - points, 0.0) / reference).astype(np.float32, "C")
    return front[_prune(gaps, _slopes(objectives, _PRUNING_RAYS), keep)]


@lru_cache(maxsize=8)
def _slopes(objectives: int, rays: range) -> Genes:
    """Return, a column per ray, the reciprocals of where it leaves the unit box."""
    # The powers of this root step through a cube evenly (Roberts's sequence).
    root = 2.0
    for _ in range(50):
        root = (1.0 + root) ** (1.0 / objectives)
    steps = np.arange(rays.start, rays.start + len(rays) // objectives)
    on_face = (0.5 + np.outer(root ** -np.arange(1.0, objectives), steps)) % 1
    faces = [np.insert(on_face, face, 1.0, axis=0) for face in range(objectives)]
    return np.ascontiguousarray(1.0 / np.maximum(np.hstack(faces), 1e-9), np.float32)


@kernel
def dominated_area(reference: Floats, scores: Scores) -> float:
    area, ceiling = 0.0, reference[1]
    for member in sort_order(scores[COST], scores[COST + 1]):
        first, second = scores[COST, member], scores[COST + 1, member]
        if scores[VIOLATION, member] == 0.0 and first < reference[0] and second < ceiling:
            area += (reference[0] - first) * (ceiling - second)
            ceiling = second
    return min(LARGEST, area)


@kernel
def _gaps(scores: Floats, reference: Floats) -> tuple[Floats, Floats]:
    """Return how far the members that count lie from the reference, as shares of the furthest,
    and half of those furthest gaps. Halving keeps them finite."""
    gaps, box, count = np.empty((scores.shape[1], len(reference))), np.zeros(len(reference)), 0
    for member in range(len(gaps)):
        counts = scores[VIOLATION, member] == 0.0
        for objective in range(len(box)):
            cost = scores[COST + objective, member]
            gaps[count, objective] = 0.5 * reference[objective] - 0.5 * cost
            counts &= gaps[count, objective] > 0.0
        count += counts
    for objective in range(len(box)):
        for member in range(count):
            box[objective] = max(box[objective], gaps[member, objective])
        for member in range(count):
            gaps[member, objective] /= box[objective]
    return gaps[:count], box


@nan_free_kernel
def _fill_reach(gaps: Genes, slopes: Genes, first: int, reach: Genes) -> None:
    """Find how far one member covers each ray, from the `first` on."""
    gap, row = gaps[0], slopes[0, first:]
    for ray in range(len(reach)):
        reach[ray] = gap * row[ray]
    for objective in range(1, len(gaps)):
        gap, row = gaps[objective], slopes[objective, first:]
        for ray in range(len(reach)):
            reach[ray] = min(reach[ray], gap * row[ray])


@nan_free_kernel
def _covered_share(gaps: Genes, slopes: Genes) -> float:
    rays, total = slopes.shape[1], 0.0
    for first in range(0, rays, _RAYS_AT_ONCE):
        count = min(_RAYS_AT_ONCE, rays - first)
        furthest, reach = np.zeros(count, np.float32), np.empty(count, np.float32)
        for member in range(len(gaps)):
            _fill_reach(gaps[member], slopes, first, reach)
            for ray in range(count):
                furthest[ray] = max(furthest[ray], reach[ray])
        for ray in range(count):
            total += np.float64(furthest[ray]) ** len(slopes)
    return total / rays


@nan_free_kernel
def _prune(gaps: Genes, slopes: Genes, keep: int) -> Flags:
    """A member adds volume on the rays that it covers furthest, by its lead over the runner-up."""
    count, rays, power = len(gaps), slopes.shape[1], gaps.shape[1]
    columns = np.empty((power, count), np.float32)
    for member in range(count):
        for objective in range(power):
            columns[objective, member] = gaps[member, objective]
    kept, contributions = np.ones(count, np.bool_), np.zeros(count)
    first, second = np.zeros(rays, np.int32), np.zeros(rays, np.int32)
    lead, reach, slope = np.zeros(rays), np.empty(count, np.float32), np.empty(power, np.float32)
    removed = 0
    for _ in range(count - keep):
        for ray in range(rays):
            if (first[ray] == removed) | (second[ray] == removed):
                for objective in range(power):
                    slope[objective] = slopes[objective, ray]
                _fill_reach(slope, columns, int(np.int64(0)), reach)
                contributions[first[ray]] -= lead[ray]
                first[ray], furthest = _pop_furthest(reach)
                second[ray], next_furthest = _pop_furthest(reach)
                lead[ray] = furthest**power - next_furthest**power
                contributions[first[ray]] += lead[ray]
        removed = -1
        for member in range(count):
            if kept[member] and (removed < 0 or contributions[member] < contributions[removed]):
                removed = member
        kept[removed], columns[0, removed] = False, 0.0
    return kept


@inline_kernel
def _pop_furthest(reach: Genes) -> tuple[int, float]:
    # Positive floats order as their bits do, so one integer maximum finds value and member.
    bits, top = reach.view(np.int32), 0
    for member in range(len(bits)):
        top = max(top, int(np.int64(bits[member]) << 32 | member))
    member = top & 0xFFFFFFFF
    furthest, reach[member] = float(reach[member]), 0.0
    return member, furthest
