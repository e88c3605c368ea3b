"""Lets a kernel call a `partial` of another kernel, which numba alone cannot do.

The call goes through a pointer. So a kernel that takes closures is compiled once for each layout
of genes, and not once more for each choice of operators. Arrays are only lent to the kernel that is
called, so what it returns must be an array of its own.
"""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

import numba
import numpy as np
from numba import types
from numba.extending import is_jitted

from genepool.engine.arrays import Floats, Genes, Indices, Rng, Scores
from genepool.engine.jit.kernel import Function, kernel

_ANNOTATED = {
    int: types.int64,
    float: types.float64,
    Floats: types.float64[::1],
    Scores: types.float64[:, ::1],
    Indices: types.int64[::1],
    Rng: types.uint64[::1],
}


def glue(function: Function) -> Function:
    """Leave in Python a function that only passes arrays between the calls that it is given.

    It can then be given any Python function. In a `Closure` the same source runs compiled.
    """
    function.as_kernel = kernel(function)  # type: ignore[attr-defined]
    return function


def is_compiled(call: Callable[..., Any]) -> bool:
    """Whether a `Closure` can be made of a call, and of every call that it binds."""
    function, bound = _take_apart(call)
    return (
        is_jitted(function)
        and all(each == Genes or each in _ANNOTATED for each in _open_parameters(call))
        and all(is_compiled(each) if callable(each) else _is_plain(each) for each in bound)
    )


class Closure:
    """A compiled call whose open parameters have the types that they are annotated with."""

    def __init__(self, call: Callable[..., Any], genes: Genes) -> None:
        # Imported here, so that the engine still starts if numba's insides have changed.
        from genepool.engine.jit.closure_abi import lay_out

        function, bound = _take_apart(call)
        # The row points into these, so they are kept.
        self._bound = tuple(Closure(each, genes) if callable(each) else each for each in bound)
        known = _ANNOTATED | {Genes: numba.typeof(genes)}
        taken = [known[annotation] for annotation in _open_parameters(call)]
        self._row, self._numba_type_ = lay_out(function, self._bound, taken)
        self.address = self._row.ctypes.data


def _is_plain(value: Any) -> bool:
    """Whether a closure can hold the value: None, a number, an array, or a tuple of such."""
    if isinstance(value, tuple):
        return all(map(_is_plain, value))
    is_python_number = type(value) in (bool, int, float, complex)
    return value is None or is_python_number or isinstance(value, np.number | np.bool_ | np.ndarray)


def _take_apart(call: Callable[..., Any]) -> tuple[Any, tuple[Any, ...]]:
    if isinstance(call, partial) and not call.keywords:
        function, bound = _take_apart(call.func)
        return function, bound + call.args
    return getattr(call, "as_kernel", call), ()


def _open_parameters(call: Callable[..., Any]) -> list[Any]:
    """Return the annotations of the parameters that are not bound, or None for an optional one."""
    function, bound = _take_apart(call)
    parameters = inspect.signature(function.py_func, eval_str=True).parameters.values()
    annotations = [each.annotation if each.default is each.empty else None for each in parameters]
    return annotations[len(bound) :]
