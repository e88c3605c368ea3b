"""The decorators that compile a function on first use and cache the result on disk."""

import hashlib
import inspect
import sys
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite.binding import newpassmanagers as passes
from numba.extending import is_jitted
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

_CACHE = Path(numba.config.CACHE_DIR or user_cache_path("genepool")) / version("genepool")

# llvmlite's pass managers inherit an empty `_dispose`, which leaks a megabyte for each kernel.
for _manager in passes.ModulePassManager, passes.FunctionPassManager:
    _manager._dispose = passes.NewPassManager._dispose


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


def vector_kernel(function: Function) -> Function:
    """Compile with leave to reorder sums, which lets reductions use vector instructions."""
    return _compile(function, fastmath={"reassoc", "contract", "nsz"})


def nan_free_kernel(function: Function) -> Function:
    """Compile for arrays known to hold no NaN, which lets minima use vector instructions."""
    return _compile(function, fastmath={"nnan", "nsz"})


def _compile(function: Function, **options: Any) -> Function:
    # numba notices edits to a kernel's own file only, so the folder's name covers its callees.
    numba.config.CACHE_DIR = str(_CACHE / _source_digest(function.__module__))
    # An option that is left out would be inherited from whichever caller compiles first.
    options = {"_nrt": True, "fastmath": False, "nogil": True} | options
    decorate = numba.njit(cache=True, no_cfunc_wrapper=True, error_model="numpy", **options)
    return cast(Function, decorate(function))


@cache
def _source_digest(module_name: str) -> str:
    module = sys.modules[module_name]
    digest = hashlib.sha256(Path(inspect.getfile(module)).read_bytes())
    callees = {
        value.__module__
        for value in vars(module).values()
        if is_jitted(value) or inspect.isfunction(value)
    }
    for name in sorted(callees - {module_name}):
        if name.startswith("genepool."):
            digest.update(_source_digest(name).encode())
    return digest.hexdigest()[:16]
