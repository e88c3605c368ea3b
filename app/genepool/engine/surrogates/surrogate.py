"""What a search asks of a model."""

from abc import ABC, abstractmethod

from genepool.engine.arrays import Floats, Genes


class Surrogate(ABC):
    """Made from scored candidates, and never stored: what a model learns over many steps is kept
    in a `State` beside it. The models of orders are consulted inside a kernel, as functions."""

    @abstractmethod
    def predict(self, rows: Genes) -> Floats:
        """Return a number for each row, which is lower where a lower cost is expected."""
