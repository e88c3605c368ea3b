"""How genes are laid out. Operators know a genome, and nothing of what its genes mean."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from genepool.engine.arrays import Floats, Genes, Rng
from genepool.engine.jit.kernel import lean_kernel

Diversity = Callable[[Genes], float]
Repair = Callable[[Genes], None]


@dataclass(frozen=True, eq=False)
class Genome(ABC):
    length: int
    """The number of loci."""
    kind: str
    """The name by which an operator says that it fits."""

    @abstractmethod
    def empty(self, count: int = 0) -> Genes:
        """Return uninitialized genes."""

    @abstractmethod
    def sample(self, count: int, rng: Rng) -> Genes:
        """Draw individuals uniformly."""

    @property
    @abstractmethod
    def diversity(self) -> Diversity:
        """Estimates the mean distance between members, from 0 to 1, without random draws."""

    @cached_property
    def repair(self) -> Repair:
        """Brings varied genes back into the genome, in place."""
        return _accept

    def as_lists(self, genes: Genes) -> list[list[Any]]:
        return list(genes.tolist())

    @cached_property
    def scales(self) -> Floats:
        """What a difference of 1 in each column adds to the distance between two individuals."""
        return np.ones(self.empty().shape[1])


@lean_kernel
def _accept(genes: Genes) -> None:
    pass
