"""Whitened coordinates, in which a model of the costs is well conditioned."""

from dataclasses import dataclass

import numpy as np

from genepool.engine.arrays import Floats
from genepool.engine.core.state import State
from genepool.engine.jit.kernel import kernel


@dataclass(slots=True)
class Frame(State):
    """The coordinates in which a distribution is the standard normal one."""

    mean: Floats
    deviations: Floats
    root: Floats
    """The symmetric square root of the correlation matrix. Empty if none is learnt."""
    inverse_root: Floats

    def place(self, z: Floats) -> Floats:
        return _place(z, self.mean, self.deviations, self.root)

    def whiten(self, points: Floats) -> Floats:
        steps = (points - self.mean) / self.deviations
        return steps @ self.inverse_root if len(self.root) else steps


@kernel
def _place(z: Floats, mean: Floats, deviations: Floats, root: Floats) -> Floats:
    points = np.dot(z, root) if len(root) else z.copy()
    for row in range(len(points)):
        for axis in range(len(mean)):
            points[row, axis] = mean[axis] + deviations[axis] * points[row, axis]
    return points
