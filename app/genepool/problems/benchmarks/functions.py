"""The instance of a test problem, which is one function of the genes and has no data."""

from dataclasses import dataclass

from genepool.engine.arrays import Floats, Genes
from genepool.engine.core.instance import Evaluate, ProblemInstance


@dataclass(eq=False)
class FunctionInstance(ProblemInstance):
    function: Evaluate

    def evaluate(self, values: Genes) -> Floats:
        return self.function(values)

    @property
    def kernel(self) -> Evaluate | None:
        return None if getattr(self.encoding, "code", None) else self.function
