"""The trust region. A step is an offset from the iterate, in shares of each variable's range."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from genepool.engine.arrays import Floats, Genes
from genepool.engine.encodings.subspace import Subspace


@dataclass(frozen=True)
class Region:
    """An ellipsoid for the real variables, and a box for the whole ones."""

    space: Subspace
    centre: Floats
    metric: Floats
    radius: float

    @cached_property
    def span(self) -> Floats:
        return self.space.span

    @cached_property
    def axes(self) -> Floats:
        """The matrix from the unit ball to steps."""
        return np.linalg.inv(self.metric) * self.radius

    def bounds(self, least_reach: int) -> tuple[Floats, Floats]:
        """Return the lowest and highest steps. Whole variables can move at least so far."""
        space, span = self.space, self.span
        reach = np.maximum(np.floor(self.radius * span + 0.75), least_reach)
        reach = np.where(space.whole, reach, np.inf)
        low, high = space.low - self.centre, space.high - self.centre
        return np.maximum(low, -reach) / span, np.minimum(high, reach) / span

    def genes(self, steps: Floats) -> Genes:
        return self.space.genes(self.centre + steps * self.span)

    def steps(self, genes: Genes) -> Floats:
        return (self.space.points(genes) - self.centre) / self.span

    def lengths(self, steps: Floats) -> Floats:
        lengths: Floats = np.linalg.norm(steps @ self.metric.T, axis=-1)
        return lengths
