"""A fitness in NumPy, and one as a kernel."""

from functools import partial
from typing import Literal

import numpy as np

from genepool.plugin import ArrayFitness, Field, Floats, Genes, KernelFitness, Real, kernel


class StyblinskiTang(ArrayFitness):
    """A function with many valleys. The deepest is where every variable is about -2.9."""

    type: Literal["styblinski_tang"] = "styblinski_tang"
    goal = "minimize"

    dimensions: int = Field(4, ge=1, le=1000)
    """The number of variables."""

    def default_encoding(self):
        return Real(length=self.dimensions, low=-5, high=5)

    def evaluate(self, x):
        return (x**4 - 16 * x**2 + 5 * x).sum(axis=1) / 2


class Springs(KernelFitness):
    """The energy of weights that hang in a row between two walls. `x` is each one's height."""

    type: Literal["springs"] = "springs"
    goal = "minimize"

    weights: int = Field(5, ge=1, le=1000)
    """How many there are."""
    stiffness: float = Field(10.0, gt=0, le=1e6)
    """Of the spring between two neighbours."""

    def default_encoding(self):
        return Real(length=self.weights, low=-10, high=0)

    def bind(self, encoding):
        return partial(_energies, self.stiffness)


@kernel
def _energies(stiffness: float, genes: Genes) -> Floats:
    energies = np.zeros(len(genes))
    for row in range(len(genes)):
        previous = 0.0
        for height in genes[row]:
            energies[row] += height + stiffness / 2 * (height - previous) ** 2
            previous = height
        energies[row] += stiffness / 2 * previous**2
    return energies
