"""A whole problem as terms, for the methods that look inside its formulas."""

from dataclasses import dataclass

from genepool.engine.encodings.subset import Subset
from genepool.formulas import terms
from genepool.formulas.domain import Domain
from genepool.formulas.operands import Operand
from genepool.formulas.syntax import parse
from genepool.formulas.variables import Variables


@dataclass(frozen=True, eq=False)
class Structure:
    variables: Variables
    domain: Domain
    objective: Operand
    sign: float
    """What turns the objective into a cost."""
    conditions: list[Operand]
    """What must hold for every entry. None is an `and` of others."""

    @classmethod
    def of(
        cls, variables: Variables, objective: Operand, sign: float, constraints: list[Operand]
    ) -> "Structure | None":
        """Return None for an encoding whose genes are not its variables."""
        encoding = variables.encoding
        if (domain := Domain.of(encoding)) is None:
            return None
        if isinstance(encoding, Subset) and encoding.size is not None:
            size = parse("{} <= sum(x) <= {}".format(*encoding.size_bounds()))
            constraints = [*constraints, variables.scope({}).condition(size)]
        conditions = [part for each in constraints for part in terms.conjuncts(each)]
        return cls(variables, domain, objective, sign, conditions)
