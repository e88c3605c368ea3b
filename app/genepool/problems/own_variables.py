"""For a problem whose genes would mean nothing in a formula."""

from abc import abstractmethod

from genepool.engine.core.instance import ProblemInstance
from genepool.formulas.variables import Variables


class OwnVariables(ProblemInstance):
    @abstractmethod
    def variables(self) -> Variables:
        """Return what the job's constraints can name, in place of the encoding's `x`."""
