"""The interface of every model."""

from abc import ABC, abstractmethod

from genepool.engine.arrays import Floats, Genes


class Surrogate(ABC):
    """A model is made from scored candidates, and is a value: what it learns for longer than one
    step is kept in a `State` of its own."""

    @abstractmethod
    def predict(self, rows: Genes) -> Floats:
        """Return a number for each row, which is lower where a lower cost is expected."""
