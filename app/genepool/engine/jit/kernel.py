"""The decorators that compile a function on first use and cache the result on disk."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

import numba
from numba.extending import overload

from genepool.engine.jit.fallback import falling_back

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile with exact IEEE arithmetic, in which a division by zero does not raise."""
    return _compile(function)


def lean_kernel(function: Function) -> Function:
    """Compile as `kernel` does a quick pass that makes and returns no array.

    It counts no references and keeps the GIL, which would cost a small call as much as its work.
    """
    return _compile(function, _nrt=False, nogil=False)


def inline_kernel(function: Function) -> Function:
    """Compile a small step of other kernels, so that calling it costs nothing."""
    return _compile(function, forceinline=True)


def inner_kernel(function: Function) -> Function:
    """Compile as `lean_kernel` does a function that only kernels call. Python cannot.

    Code to unpack a large tuple of arrays from Python takes longer to compile than most functions.
    """
    return _compile(function, _nrt=False, no_cpython_wrapper=True, forceinline=False)


def inner_inline_kernel(function: Function) -> Function:
    """Compile an `inner_kernel` into its callers, which spares copying its arguments."""
    return _compile(function, _nrt=False, no_cpython_wrapper=True, forceinline=True)


def vector_kernel(function: Function) -> Function:
    """Compile with leave to reorder sums, which lets reductions use vector instructions."""
    return _compile(function, fastmath={"reassoc", "contract", "nsz"})


def nan_free_kernel(function: Function) -> Function:
    """Compile for arrays known to hold no NaN, which lets minima use vector instructions."""
    return _compile(function, fastmath={"nnan", "nsz"})


def chooses_code_for(stub: Callable[..., Any]) -> Callable[[Function], Function]:
    """Mark a function that takes numba's types in a call of `stub`, and returns its code."""
    return cast(Any, overload(stub, strict=False, jit_options={"forceinline": True}))


def _compile(function: Function, **options: Any) -> Function:
    # An option that is left out would be inherited from whichever caller compiles first.
    options = {"_nrt": True, "fastmath": False, "nogil": True} | options
    if not _has_nrt_option():
        del options["_nrt"]
    compiled = numba.njit(no_cfunc_wrapper=True, error_model="numpy", **options)(function)
    with falling_back("Kernels cannot be cached with this numba"):
        from genepool.engine.jit.cache import KernelCache

        compiled._cache = KernelCache(compiled)
    return cast(Function, compiled)


@cache
def _has_nrt_option() -> bool:
    with falling_back("Small kernels count references, which is slower"):
        from numba.core.cpu import CPUTargetOptions

        return CPUTargetOptions._nrt is not None
    return False
