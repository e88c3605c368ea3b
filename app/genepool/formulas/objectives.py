"""A problem whose objectives are formulas."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from genepool.engine.arrays import Floats, Genes
from genepool.engine.core.instance import ProblemInstance
from genepool.formulas.operands import Operand
from genepool.formulas.variables import Variables

if TYPE_CHECKING:
    from genepool.formulas.search.methods import Methods

_WORK_PER_CALL = 20_000_000


@dataclass(eq=False)
class Objectives(ProblemInstance):
    variables: Variables
    operands: list[Operand]
    work: int
    methods: "Methods | None" = field(default=None, init=False)
    """What a search has worked out about the formulas, kept to save doing so at each step."""

    @property
    def objectives(self) -> int:
        return len(self.operands)

    def evaluate(self, values: Genes) -> Floats:
        return self._program(values)

    def rows_at_once(self) -> int:
        return max(1, _WORK_PER_CALL // (self.work + self.encoding.dimensions))

    @cached_property
    def _program(self) -> Callable[[Genes], Floats]:
        return self.variables.program([each.run for each in self.operands], self.work)
