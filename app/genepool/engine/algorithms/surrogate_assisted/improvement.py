"""Expected improvement (Jones, Schonlau and Welch, 1998) and expected hypervolume improvement
(Emmerich, Giannakoglou and Naujoks, 2006), of which it is the case of one objective.

A prediction is taken to follow Student's t with four degrees of freedom. That allows for a model
that is too sure of itself, has a closed form, and leaves evolution no plateau of zeros to cross.
"""

import math

import numpy as np

from genepool.engine.arrays import Floats, Indices
from genepool.engine.jit.kernel import kernel, vector_kernel

_MOST_BOXES = 20_000
"""Over the square of the number of objectives."""


class OpenRegion:
    """What a front has yet to dominate below a reference point, as disjoint boxes."""

    def __init__(self, front: Floats, ideal: Floats, reference: Floats) -> None:
        front = front[(front < reference).all(axis=1)]
        front = front[front[:, 0].argsort(kind="stable")]
        # A box's corners are indices into each objective's levels, of which the first is -inf.
        self._levels = np.vstack((ideal, np.sort(front, axis=0), reference)).clip(ideal).T.copy()
        ranks = front.argsort(axis=0, kind="stable").argsort(axis=0) + 1
        self._boxes = _decompose(np.ascontiguousarray(ranks), _MOST_BOXES // len(reference) ** 2)

    def expected_gains(self, means: Floats, scales: Floats) -> Floats:
        """Return the volume that each candidate, a column of each argument, is expected to add."""
        return _expected_volumes(self._levels, self._boxes, means, scales)


@kernel
def _decompose(ranks: Indices, most: int) -> Indices:
    """Cut what each point dominates out of the boxes that it reaches. Past `most` boxes, which only
    many objectives come to, the smallest are dropped."""
    count, objectives = ranks.shape
    boxes = np.zeros((1, 2, objectives), np.int64)
    boxes[0, 1] = count + 1
    for point in ranks:
        pieces, made = np.empty((len(boxes) * objectives, 2, objectives), np.int64), 0
        for box in boxes:
            is_reached = True
            for axis in range(objectives):
                is_reached &= point[axis] < box[1, axis]
            for axis in range(objectives):
                if not is_reached or point[axis] > box[0, axis]:
                    for other in range(objectives):
                        pieces[made, 0, other] = box[0, other]
                        pieces[made, 1, other] = box[1, other]
                    made += 1
                    if not is_reached:
                        break
                    pieces[made - 1, 1, axis] = box[0, axis] = point[axis]
        boxes = pieces[:made]
        if made > most:
            volumes = np.ones(made)
            for piece in range(made):
                for axis in range(objectives):
                    volumes[piece] *= (boxes[piece, 1, axis] - boxes[piece, 0, axis]) / count
            boxes = boxes[np.argsort(volumes)[-most:]]
    return boxes


@vector_kernel
def _expected_volumes(levels: Floats, boxes: Indices, means: Floats, scales: Floats) -> Floats:
    objectives, count = means.shape
    shortfalls = np.zeros((objectives, levels.shape[1], count))  # E[max(level - cost, 0)]
    for axis in range(objectives):
        for level in range(levels.shape[1]):
            row = shortfalls[axis, level]
            for each in range(count):
                gap, scale = levels[axis, level] - means[axis, each], scales[axis, each]
                z = min(abs(gap) / scale, 1e30)
                root = math.sqrt(z * z + 4)
                row[each] = max(gap, 0.0) + 2 * scale / (root * (z * z + 2 + z * root))
    total, volume = np.zeros(count), np.empty(count)
    for box in boxes:
        volume[:] = 1.0
        for axis in range(objectives):
            lower, upper = shortfalls[axis, box[0, axis]], shortfalls[axis, box[1, axis]]
            for each in range(count):
                volume[each] *= upper[each] - lower[each]
        for each in range(count):
            total[each] += volume[each]
    return total
