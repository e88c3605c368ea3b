"""How the candidates of each encoding appear in a formula."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from genepool.engine.arrays import Floats, Genes
from genepool.engine.core.encoding import Encoding
from genepool.engine.encodings.binary import Binary
from genepool.engine.encodings.items import ItemEncoding
from genepool.engine.encodings.mixed import Mixed
from genepool.engine.encodings.subset import Subset
from genepool.engine.encodings.variables.choices import BooleanVariable, CategoricalVariable
from genepool.engine.encodings.variables.collections import PermutationVariable, SubsetVariable
from genepool.engine.encodings.variables.variable import Variable
from genepool.engine.jit.loci import unpack_bits
from genepool.formulas.operands import Operand, Step, loci

_WORK_AT_ONCE = 250_000
"""Few enough operations that their arrays stay in the processor's cache."""


@dataclass(frozen=True)
class Variables:
    operands: dict[str, Operand]
    to_numbers: Callable[[Genes], Floats]
    """From `encoding.values(genes)` to the rows that the operands read. NaN marks an absence."""

    def program(self, steps: Sequence[Step], work: int) -> Callable[[Genes], Floats]:
        """Return the function that gives a column for each step. A candidate takes `work`."""
        width = max(work, sum(each.length or 1 for each in self.operands.values()))
        at_once = max(1, _WORK_AT_ONCE // width)

        @np.errstate(all="ignore")
        def evaluate(values: Genes) -> Floats:
            results = np.empty((len(values), len(steps)))
            for start in range(0, len(values), at_once):
                rows = self.to_numbers(values[start : start + at_once])
                for column, step in enumerate(steps):
                    results[start : start + at_once, column : column + 1] = step(rows)
            return results

        return evaluate


def variables_of(
    encoding: Encoding, names: Sequence[str] = (), forced: Sequence[str] = ()
) -> Variables:
    """Return the list `x`, or a mixed encoding's variables.

    `names` name the entries of `x`. `forced` are in every subset, though not among its items.
    """
    if isinstance(encoding, Mixed):
        return _mixed(encoding)
    length = encoding.dimensions
    x = loci(slice(0, length), is_list=True, whole=encoding.type != "real")
    if isinstance(encoding, Binary | Subset):
        flags = replace(x, truth=True, items=getattr(encoding, "labels", None), forced=forced)
        return Variables({"x": flags}, lambda values: unpack_bits(values, length).astype(float))
    if isinstance(encoding, ItemEncoding):
        return _items(encoding, x)
    named = {
        name: loci(slice(at, at + 1), is_list=False, whole=x.whole) for at, name in enumerate(names)
    }
    return Variables({"x": x} | named, lambda values: np.asarray(values, float))


def _items(encoding: ItemEncoding, x: Operand) -> Variables:
    count = len(encoding.labels)
    if encoding.type == "sequence":
        x = replace(x, present=lambda rows: ~np.isnan(rows))
    operands = {"x": _labelled(x, encoding.labels)}
    return Variables(operands, lambda values: np.where(values < count, values, np.nan))


def _mixed(encoding: Mixed) -> Variables:
    def to_numbers(values: Floats) -> Floats:
        return np.where(encoding.active(values), values, np.nan)

    variables = encoding.variables
    operands = {name: _variable(variables[name], span) for name, span in encoding.spans.items()}
    is_conditional = any(variable.when for variable in variables.values())
    return Variables(operands, to_numbers if is_conditional else np.asarray)


def _variable(variable: Variable, span: slice) -> Operand:
    if isinstance(variable, SubsetVariable):
        return loci(span, is_list=True, whole=True, truth=True, items=variable.labels)
    if isinstance(variable, PermutationVariable):
        return _labelled(loci(span, is_list=True), variable.labels)
    if isinstance(variable, CategoricalVariable):
        return _labelled(loci(span, is_list=False), variable.choices)
    is_boolean = isinstance(variable, BooleanVariable)
    return loci(span, is_list=False, whole=variable.type != "real", truth=is_boolean)


def _labelled(positions: Operand, labels: Sequence[Any]) -> Operand:
    """Let labels that are all numbers count as those numbers."""
    if not all(type(label) in (int, float) and abs(label) < 1e308 for label in labels):
        return replace(positions, labels=labels, whole=True)
    numbers = np.array([*labels, np.nan], float)

    def run(rows: Floats) -> Floats:
        return numbers[np.fmin(positions.run(rows), len(labels)).astype(np.int64)]

    return replace(positions, run=run, whole=bool((numbers[:-1] % 1 == 0).all()))
