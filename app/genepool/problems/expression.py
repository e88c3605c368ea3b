"""A fitness written as a formula."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from genepool.data.dataset import Datasets
from genepool.engine.arrays import Floats, Genes
from genepool.engine.core.encoding import Encoding
from genepool.engine.core.instance import ProblemInstance
from genepool.engine.core.parts import FieldError, within
from genepool.formulas.binding import Scope
from genepool.formulas.data import Constants
from genepool.formulas.matrices import described
from genepool.formulas.operands import Step
from genepool.formulas.variables import variables_of
from genepool.problems.fitness import Problem

_WORK_PER_CALL = 20_000_000


@dataclass(eq=False)
class Formulas(ProblemInstance):
    program: Callable[[Genes], Floats]
    count: int
    work: int

    @property
    def objectives(self) -> int:
        return self.count

    def evaluate(self, values: Genes) -> Floats:
        return self.program(values)

    def rows_at_once(self) -> int:
        return max(1, _WORK_PER_CALL // (self.work + self.encoding.dimensions))


class Expression(Problem):
    """A formula over the list or matrix `x`, or over a `mixed` encoding's names.

    The job must give its `goal` and its `encoding`. In a formula, a subset is a 0 or 1 for each
    item. An inactive variable has no value, so guard it, as in `if(kernel == "poly", degree, 0)`.
    """

    type: Literal["expression"] = "expression"
    formula: str | Annotated[list[str], Field(min_length=1, max_length=15)]
    """Such as "sum(x^2) + sin(x[0])", or a list of formulas for several objectives."""

    def load(self, encoding: Encoding | None, datasets: Datasets) -> ProblemInstance:
        return self.load_with_data(encoding, datasets, {})

    def load_with_data(
        self, encoding: Encoding | None, datasets: Datasets, data: Constants
    ) -> ProblemInstance:
        if encoding is None:
            raise FieldError("Required with expression fitness", "encoding")
        variables = variables_of(encoding)
        scope = variables.scope(data)
        with within("formula"):
            if isinstance(self.formula, str):
                steps = [_objective(scope, self.formula)]
            else:
                steps = [_objective(scope, each, at) for at, each in enumerate(self.formula)]
        return Formulas(
            encoding, None, variables.program(steps, scope.work), len(steps), scope.work
        )


def _objective(scope: Scope, formula: str, *loc: int) -> Step:
    with within(*loc):
        operand = scope.formula(formula)
        if (operand.length or 1) > 1:
            raise FieldError(
                f"This gives {described(operand)} numbers, where one is needed. "
                "Take an entry, as in x[0], or a sum, as in sum(x^2)"
            )
        return operand.run
