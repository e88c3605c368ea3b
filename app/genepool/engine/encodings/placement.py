"""Gives genes to results from outside the search space, so that models can learn from them.

A number keeps its true place, beyond its bounds or between its steps. A variable that a result
lacks is put in the middle, and one that the space lacks is passed over.
"""

import math
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from genepool.engine.arrays import Genes
from genepool.engine.core.encoding import Encoding
from genepool.engine.core.parts import FieldError
from genepool.engine.core.task import Outcome, Task
from genepool.engine.encodings.genomes import Numbers
from genepool.engine.encodings.mixed import Mixed
from genepool.engine.encodings.numbers import NumberEncoding
from genepool.engine.encodings.variables.numbers import NumberVariable
from genepool.engine.encodings.variables.variable import Variable

_FARTHEST = 2.0
"""In widths of its range beyond a bound. A result from farther away would only distort a model."""


def inside(task: Task, x: Any) -> Genes | None:
    """Return the genes of a candidate, or None if the space does not hold it."""
    try:
        genes = task.encode(x)
    except FieldError:
        return None
    is_rounded = isinstance(task.encoding, NumberEncoding) and task.encoding.code
    return None if is_rounded and not np.allclose(task.decode(genes)[0], x, 1e-12, 0) else genes


def place(task: Task, x: Any, outcome: Outcome) -> tuple[Genes, Outcome] | None:
    """Return a result as a search can use it, or None if it has no place near the space."""
    if (genes := inside(task, x)) is not None:
        return genes, outcome
    genes = _near(task.encoding, x)
    return None if genes is None else (genes, replace(outcome, is_estimate=True))


def check_form(task: Task, x: Any) -> None:
    """Raise a `FieldError` for any fault but a number that is out of range or off its steps."""
    encoding = task.encoding
    if isinstance(encoding, Mixed) and isinstance(x, dict):
        x = {name: _allowed(encoding.variables.get(name), value) for name, value in x.items()}
    elif isinstance(encoding, NumberEncoding) and all(
        map(_is_number, encoding.entries(x, "numbers"))
    ):
        return
    task.encode(x)


def _allowed(variable: Variable | None, value: Any) -> Any:
    if isinstance(variable, NumberVariable) and _is_number(value):
        try:
            variable.encode(value)
        except FieldError:
            return variable.low
    return value


def _near(encoding: Encoding, x: Any) -> Genes | None:
    genome = encoding.genome
    if not isinstance(genome, Numbers):
        return None
    genes = (genome.low + genome.high) / 2
    genes = np.where(genome.whole, np.floor(genes), genes)
    with suppress(FieldError):
        if isinstance(encoding, Mixed) and isinstance(x, dict) and x.keys() & encoding.spans:
            for name in (name for name in x if name in encoding.spans):
                genes[encoding.spans[name]] = _genes_of(encoding.variables[name], x[name])
        elif isinstance(encoding, NumberEncoding) and isinstance(x, list):
            given = encoding.entries(x, "numbers") if encoding.shape else x[: len(genes)]
            genes[: len(given)] = [value if _is_number(value) else math.nan for value in given]
        else:
            return None
        width = genome.high - genome.low
        genes = np.where(width > 0, genes, genome.low)
        is_near = np.maximum(genome.low - genes, genes - genome.high) <= _FARTHEST * width
        return genes[None] if is_near.all() else None
    return None


def _genes_of(variable: Variable, value: Any) -> list[float]:
    if not (isinstance(variable, NumberVariable) and _is_number(value)):
        return variable.encode(value)
    if variable.log:
        return [math.log(value) if value > 0 else math.nan]
    return [(value - variable.low) / variable.step if variable.step else value]


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) <= 1e300
