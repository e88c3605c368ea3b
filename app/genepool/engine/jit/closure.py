"""Lets a kernel call a `partial` of another kernel, which numba alone cannot do.

The call goes through a pointer. So a kernel that takes closures is compiled once for each layout
of genes, and not once more for each choice of operators. Arrays are only lent to the kernel that is
called, so what it returns must be an array of its own.
"""

import inspect
import struct
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.extending import (
    NativeValue,
    is_jitted,
    lower_builtin,
    models,
    register_model,
    unbox,
)

from genepool.engine.arrays import Floats, Genes, Indices, Rng, Scores
from genepool.engine.jit.kernel import Function, kernel

_WORD = ir.IntType(64)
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
        and all(is_compiled(each) for each in bound if callable(each))
    )


class Closure:
    """A compiled call whose open parameters have the types that they are annotated with.

    It is a row of words: the address of its entry, that of the kernel, and the bound arguments.
    """

    def __init__(self, call: Callable[..., Any], genes: Genes) -> None:
        function, bound = _take_apart(call)
        # The words point into these, so they are kept.
        self._bound = [Closure(each, genes) if callable(each) else each for each in bound]
        known = _ANNOTATED | {Genes: numba.typeof(genes)}
        taken = [known[annotation] for annotation in _open_parameters(call)]
        arguments = (*map(numba.typeof, self._bound), *taken)
        if arguments not in function.overloads:
            function.compile(arguments)
        compiled = function.overloads[arguments]
        address = compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)
        words = [word for each in self._bound for word in _words(each)]
        self._row = np.array([_entry(compiled.signature, len(words)), address, *words], np.int64)
        self.address = self._row.ctypes.data
        self._numba_type_ = _ClosureType(compiled.signature.return_type(*taken))


def _take_apart(call: Callable[..., Any]) -> tuple[Any, tuple[Any, ...]]:
    if isinstance(call, partial) and not call.keywords:
        return _take_apart(call.func)[0], call.args
    return getattr(call, "as_kernel", call), ()


def _open_parameters(call: Callable[..., Any]) -> list[Any]:
    """Return the annotations of the parameters that are not bound."""
    function, bound = _take_apart(call)
    parameters = inspect.signature(function.py_func).parameters.values()
    return [parameter.annotation for parameter in parameters][len(bound) :]


def _words(value: Any) -> list[int]:
    """Spell a value out as numba passes it."""
    if isinstance(value, np.ndarray):
        unowned = [0, 0, value.size, value.itemsize, value.ctypes.data]
        return [*unowned, *value.shape, *value.strides]
    if isinstance(value, float):
        return list(struct.unpack("q", struct.pack("d", value)))
    return [value.address if isinstance(value, Closure) else int(value)]


@cache
@global_compiler_lock  # type: ignore[untyped-decorator]
def _entry(signature: Any, words: int) -> int:
    """Compile a function that calls a row's kernel with the row's words and its own arguments."""
    context = cpu_target.target_context
    kernel_type = context.call_conv.get_function_type(signature.return_type, signature.args)
    # Two parameters for the result and for an exception come before a kernel's own.
    results, parameters = kernel_type.args[:2], kernel_type.args[2:]
    bound, taken = parameters[:words], parameters[words:]
    library = context.codegen().create_library("closure")
    module = library.create_ir_module("closure")
    entry_type = ir.FunctionType(kernel_type.return_type, [*results, _WORD, *taken])
    entry = ir.Function(module, entry_type, f"closure_entry_{_entry.cache_info().currsize}")
    builder = ir.IRBuilder(entry.append_basic_block())
    callee, *values = (
        _load(builder, entry.args[2], place, kind)
        for place, kind in enumerate([kernel_type.as_pointer(), *bound], 1)
    )
    builder.ret(builder.call(callee, [*entry.args[:2], *values, *entry.args[3:]]))
    library.add_ir_module(module)
    return int(library.get_pointer_to_function(entry.name))


def _load(builder: Any, row: Any, place: int, kind: Any) -> Any:
    return builder.load(builder.inttoptr(builder.add(row, _WORD(8 * place)), kind.as_pointer()))


class _ClosureType(types.Callable):  # type: ignore[misc]
    def __init__(self, signature: Any) -> None:
        self.signature = signature
        super().__init__(f"closure{signature}")

    def get_call_type(self, *_: Any) -> Any:
        return self.signature.replace(recvr=self)

    def get_call_signatures(self) -> tuple[list[Any], bool]:
        return [self.signature], False

    def get_impl_key(self, signature: Any) -> type:
        return _ClosureType


@register_model(_ClosureType)
class _AsAddress(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _ClosureType) -> None:
        super().__init__(manager, kind, _WORD)


@unbox(_ClosureType)  # type: ignore[untyped-decorator]
def _read_address(kind: _ClosureType, closure: Any, unboxer: Any) -> Any:
    address = unboxer.pyapi.object_getattr_string(closure, "address")
    word = unboxer.pyapi.long_as_longlong(address)
    unboxer.pyapi.decref(address)
    return NativeValue(word)


@lower_builtin(_ClosureType, _ClosureType, types.VarArg(types.Any))  # type: ignore[untyped-decorator]
def _call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    convention, kinds = context.call_conv, (signature.return_type, signature.args)
    entry = _load(builder, values[0], 0, convention.get_function_type(*kinds).as_pointer())
    lent = [_lend(context, builder, *each) for each in zip(signature.args, values, strict=True)]
    status, result = convention.call_function(builder, entry, *kinds, lent)
    with cgutils.if_unlikely(builder, status.is_error):
        convention.return_status_propagate(builder, status)
    return result


def _lend(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """Pass an array without its owner, since counting references would cost as much as the work."""
    if not isinstance(kind, types.Array):
        return value
    array = context.make_array(kind)(context, builder, value)
    array.meminfo = cgutils.get_null_value(array.meminfo.type)
    return array._getvalue()
