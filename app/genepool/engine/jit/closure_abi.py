"""How a closure is laid out and called, in terms of numba's private calling convention."""

from functools import cache
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.extending import NativeValue, lower_builtin, models, register_model, unbox

from genepool.engine.arrays import Indices

_WORD = ir.IntType(64)


def lay_out(function: Any, bound: tuple[Any, ...], taken: list[Any]) -> tuple[Indices, Any]:
    """Compile a kernel for its bound values and the types that it takes after them.

    Return the closure's row of words, and its numba type. The row holds the address of an entry,
    that of the kernel, and the bound values.
    """
    arguments = (*map(numba.typeof, bound), *taken)
    if arguments not in function.overloads:
        function.compile(arguments)
    compiled = function.overloads[arguments]
    address = compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)
    words = _words(bound)
    entry = _entry(compiled.signature, len(bound), len(words))
    row = np.frombuffer(b"".join(_words((entry, address)) + words), np.int64).copy()
    return row, _ClosureType(compiled.signature.return_type(*taken))


def _words(value: Any) -> list[bytes]:
    """Spell a value out as numba passes it, with each number at the start of its own word."""
    if isinstance(value, tuple):
        return [word for each in value for word in _words(each)]
    if isinstance(value, np.ndarray):
        unowned = 0, 0, value.size, value.itemsize, value.ctypes.data
        return _words((unowned, value.shape, value.strides))
    if isinstance(value, complex | np.complexfloating):
        return _words((value.real, value.imag))
    if isinstance(getattr(value, "_numba_type_", None), _ClosureType):
        return _words(value.address)
    return [np.array(0 if value is None else value).tobytes().ljust(8, b"\0")]


@cache
@global_compiler_lock  # type: ignore[untyped-decorator]
def _entry(signature: Any, count: int, words: int) -> int:
    """Compile a function that calls a row's kernel with the row's words and its own arguments.

    The words stand for the first `count` of the kernel's arguments.
    """
    context = cpu_target.target_context
    if len(context.get_arg_packer(signature.args[:count]).argument_types) != words:
        raise TypeError(f"numba passes the arguments of {signature} in an unknown way")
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
