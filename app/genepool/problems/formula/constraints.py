"""A job's constraint formulas."""

from collections.abc import Callable

from genepool.engine.arrays import Floats, Genes
from genepool.engine.encoding import Encoding
from genepool.engine.parts import FieldError


def compile_constraints(formulas: list[str], encoding: Encoding) -> Callable[[Genes], Floats]:
    raise FieldError("Constraint formulas are not supported")
