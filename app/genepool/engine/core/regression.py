"""A fitness that comes from residuals, which tell a search far more than their sum does."""

from abc import abstractmethod

from genepool.engine.arrays import Floats, Genes
from genepool.engine.core.instance import ProblemInstance

RESIDUALS_AT_ONCE = 2_000_000
"""How many a search asks for in one batch, unless one Jacobian alone has more."""


class Regression(ProblemInstance):
    allows_projection = False  # the probes for derivatives must stay where they are

    @property
    @abstractmethod
    def observations(self) -> int:
        """How many residuals a candidate has."""

    @property
    @abstractmethod
    def is_smooth(self) -> bool:
        """Whether the loss has a gradient at its minimum."""

    @abstractmethod
    def residuals(self, values: Genes) -> Floats:
        """Return a row for each candidate. It costs nothing for those just evaluated."""

    @abstractmethod
    def reweigh(self, residuals: Floats) -> Floats:
        """Return the weights under which a sum of squares stands in for the loss near here."""
