"""What a formula can do with rows and columns. The rules are NumPy's.

A matrix is held as the list of its entries, row after row.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np

from genepool.engine.arrays import Floats, Indices
from genepool.formulas import terms
from genepool.formulas.operands import Operand, constant, derived, looked_up, take
from genepool.formulas.syntax import FormulaError, Node

MAX_ENTRIES = 10_000_000

Subscript = Operand | slice | None
"""An index or a list of them, a slice, or a new axis."""


def aligned(operands: Sequence[Operand], node: Node) -> list[Operand]:
    """Repeat lists, single rows and single columns, so that all have the shape of one matrix."""
    if not any(each.columns for each in operands):
        return list(operands)
    if any(each.present for each in operands):
        raise FormulaError("A sequence varies in length, so it cannot go with a matrix", node)
    try:
        shape = np.broadcast_shapes(*(each.shape for each in operands))
    except ValueError:
        shapes = " and ".join(dict.fromkeys(described(each) for each in operands if each.length))
        hint = "A list has an entry for each column. For one with an entry for each row, write"
        raise FormulaError(f"These do not match: {shapes}. {hint} list[:, None]", node) from None
    short = [each for each in operands if each.shape not in ((), shape)]
    check_size((*shape, len(short)), node)
    return [
        _arranged(each, np.broadcast_to(_positions(each), shape)) if each in short else each
        for each in operands
    ]


def described(operand: Operand) -> str:
    if operand.columns:
        return f"a matrix of {operand.shape[0]} by {operand.columns}"
    return f"a list of {operand.length}"


def transposed(target: Operand, node: Node) -> Operand:
    if not target.columns:
        raise FormulaError(
            "This needs a matrix. To make a list a column, write list[:, None]", node
        )
    return _arranged(target, _positions(target).T)


def by_axis(target: Operand, axis: int, node: Node) -> Operand:
    """Return the operand with the entries along this axis next to each other."""
    if not -len(target.shape) <= axis < len(target.shape):
        allowed = "0 for each column's result, or 1 for each row's" if target.columns else "0"
        raise FormulaError(f"The axis must be {allowed}", node)
    return transposed(target, node) if target.columns and axis % 2 == 0 else target


def select(target: Operand, subscripts: Sequence[Subscript], node: Node) -> Operand:
    counted = [each for each in subscripts if each is not None]
    if len(counted) > len(target.shape):
        kind = described(target) if target.length else "a single number"
        raise FormulaError(f"There are too many indices for {kind}", node)
    if any(isinstance(each, Operand) and not each.constant for each in counted):
        return _look_up(target, subscripts, node)
    sizes = iter(target.shape)
    key = [each if each is None else _checked(each, next(sizes), node) for each in subscripts]
    lists = [np.shape(each) for each in key if isinstance(each, np.ndarray)]
    try:
        whole_axes = [
            size
            for size, each in zip(target.shape, [*counted, None], strict=False)
            if not isinstance(each, Operand)
        ]
        check_size((*np.broadcast_shapes(*lists), *whole_axes), node)
    except ValueError:
        raise FormulaError("The two lists of indices do not match", node) from None
    if len(lists) == len(key) == len(target.shape):  # x[0] of a million need not list them all
        positions = np.asarray(np.ravel_multi_index(cast(Any, key), target.shape, mode="wrap"))
    else:
        positions = _positions(target)[tuple(key)]
    if positions.ndim > 2:
        raise FormulaError("A matrix has rows and columns, and no third axis", node)
    return _arranged(target, positions)


def _checked(subscript: Operand | slice, size: int, node: Node) -> slice | Indices:
    if isinstance(subscript, slice):
        if subscript.step == 0 or not range(size)[subscript]:
            raise FormulaError(f"This slice of {size} entries is empty", node)
        return subscript
    indices = subscript.value.reshape(subscript.shape)
    if subscript.truth or not ((indices % 1 == 0) & (-size <= indices) & (indices < size)).all():
        raise FormulaError(f"The index must be from 0 to {size - 1}", node)
    return np.asarray(indices, np.int64)


def _look_up(target: Operand, subscripts: Sequence[Subscript], node: Node) -> Operand:
    """Read a table at indices that depend on the candidate. Outside it, the result is undefined."""
    indices = [each for each in subscripts if isinstance(each, Operand)]
    if not target.constant or not len(indices) == len(subscripts) == len(target.shape):
        raise FormulaError(
            "Expected a fixed whole number. Only a fixed list or matrix can be read at variable "
            "indices, with one for each of its axes",
            node,
        )
    if not all(each.whole for each in indices):
        raise FormulaError("An index must be a whole number. Round it", node)
    indices = aligned(indices, node)
    if len({each.length for each in indices} - {None}) > 1:
        raise FormulaError("The two lists of indices do not match", node)

    def run(rows: Floats) -> Floats:
        position = np.zeros(())
        for index, size in zip((each.run(rows) for each in indices), target.shape, strict=True):
            position = position * size + np.where((index >= 0) & (index < size), index, np.nan)
        return position

    widest = max(indices, key=lambda each: (each.length or 0, not each.constant))
    term = terms.Position(tuple(indices), target.shape)
    positions = derived(run, term, widest.length, whole=True, present=widest.present)
    return replace(looked_up(positions, target.value[0]), columns=widest.columns)


def named_constant(numbers: Floats) -> Operand:
    """Return a number, a list or a matrix."""
    if numbers.ndim < 2:
        return constant(numbers)
    return replace(constant(numbers.ravel()), columns=numbers.shape[1])


def _positions(operand: Operand) -> Indices:
    return np.arange(operand.length or 1).reshape(operand.shape)


def _arranged(target: Operand, positions: Indices) -> Operand:
    entries = take(target, positions.ravel(), is_list=positions.ndim > 0)
    return replace(entries, columns=positions.shape[1] if positions.ndim == 2 else None)


def check_size(shape: tuple[int, ...], node: Node) -> None:
    if math.prod(shape) > MAX_ENTRIES:
        raise FormulaError(f"A matrix has at most {MAX_ENTRIES:,} entries", node)
