"""The kernel cache, on a small package that is written and imported anew for each check."""

import importlib
import subprocess
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from genepool.engine.jit import fallback
from genepool.engine.jit.process import compile_timer

SOURCES = {
    "limits": "import numpy as np\nSCALE = 2\nSHIFT = 10\nTABLE = np.array([100])\nUNUSED = 0\n",
    "helpers": """
from numba.extending import overload
from genepool.engine.jit.kernel import kernel

@kernel
def callee(x, extra=1000):
    return x + extra

def chosen():
    raise NotImplementedError

@overload(chosen)
def _choose():
    return lambda: 10000
""",
    "main": """
from genepool.engine.jit.kernel import kernel
from . import limits
from .helpers import callee, chosen
from .limits import SCALE, TABLE

@kernel
def total(x):
    return callee(x * SCALE) + limits.SHIFT + TABLE[0] + chosen()

def adder(amount):
    @kernel
    def add(x):
        return x + amount
    return add
""",
}


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(fallback, "_reported", set())
    return tmp_path / "cache" / "kernels"


@pytest.fixture
def load(tmp_path, monkeypatch, cache):
    """Import the package from a new folder, with one edit."""
    package = f"kernels_{uuid.uuid4().hex}"

    def load(old="", new=""):
        folder = tmp_path / uuid.uuid4().hex / package
        folder.mkdir(parents=True)
        (folder / "__init__.py").touch()
        for name, source in SOURCES.items():
            (folder / f"{name}.py").write_text(source.replace(old, new))
        for name in [name for name in sys.modules if name.startswith(package)]:
            del sys.modules[name]
        monkeypatch.syspath_prepend(folder.parent)
        return importlib.import_module(f"{package}.main")

    return load


def was_compiled(kernel):
    return bool(kernel.stats.cache_misses)


def test_only_what_a_kernel_reads_makes_it_compile_again(load):
    assert load().total(1) == 11112
    for old, new in [("", ""), ("UNUSED = 0", "UNUSED = 1"), ("from .", "\nfrom .")]:
        total = load(old, new).total
        assert total(1) == 11112 and not was_compiled(total)
    for old, new, expected in [
        ("SCALE = 2", "SCALE = 3", 11113),
        ("SHIFT = 10", "SHIFT = 20", 11122),
        ("[100]", "[200]", 11212),
        ("extra=1000", "extra=2000", 12112),
        ("x + extra", "extra - x", 11108),
        ("10000", "20000", 21112),
    ]:
        assert load(old, new).total(1) == expected


def test_the_kernels_of_one_factory_are_kept_apart(load):
    assert [load().adder(amount)(1) for amount in (1, 2)] == [2, 3]
    adders = [load().adder(amount) for amount in (2, 1)]
    assert [add(1) for add in adders] == [3, 2] and not any(map(was_compiled, adders))


def test_a_constant_that_changes_in_a_process_spoils_no_other(load):
    main = load()
    main.total(1)
    main.callee.py_func.__defaults__ = (2000,)
    main.SCALE = 3
    main.total(1.0)
    assert load("SCALE = 2", "SCALE = 3").total(1.0) == 11113


@pytest.mark.parametrize(
    "damage",
    [lambda _: b"", lambda data: data[:-9], lambda data: data[:999] + bytes(99) + data[1098:]],
)
def test_a_damaged_file_is_compiled_again(load, cache, damage):
    load().adder(1)(1)
    (path,) = cache.iterdir()
    path.write_bytes(damage(path.read_bytes()))
    for compiles in (True, False):
        add = load().adder(1)
        assert add(1) == 2 and was_compiled(add) == compiles


def test_a_file_of_other_types_is_never_loaded(load, cache):
    add = load().adder(1)
    add(1), add(0.5)
    first, second = cache.iterdir()
    contents = first.read_bytes(), second.read_bytes()
    second.write_bytes(contents[0]), first.write_bytes(contents[1])
    add = load().adder(1)
    assert (add(0.5), add(1)) == (1.5, 2)


def test_without_a_writable_folder_kernels_run_and_the_log_says_so(load, cache, caplog):
    cache.parent.write_text("a file, where the folder should be")
    assert load().total(1) == 11112
    assert caplog.text.count("Kernels cannot be cached") == 1


def test_compiling_is_timed_and_running_is_not(load):
    add, timer = load().adder(1), compile_timer()
    readings = [timer.seconds]
    for _ in range(2):
        add(1)
        readings.append(timer.seconds)
    assert readings[0] < readings[1] == readings[2]


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)


def test_processes_that_compile_for_different_types_at_once_share_both(cache):
    code = """
import numpy as np
from genepool.engine.jit.loci import put_rows
for kind in {}:
    genes = np.zeros((2, 2), kind)
    put_rows(genes, np.array([1]), np.array([[3, 4]], kind))
    assert genes.tolist() == [[0, 0], [3, 4]]
print(len(put_rows.stats.cache_misses))
"""
    with ThreadPoolExecutor() as pool:
        list(pool.map(python, [code.format(["i2"]), code.format(["f8"])]))
    assert python(code.format(["i2", "f8"])).stdout == "0\n"


def test_importing_changes_nothing_for_other_users_of_numba(cache):
    cache.parent.write_text("a file, where the folder should be")
    python("""
import numba
from llvmlite.binding import newpassmanagers as passes
from numba.core import event

def snapshot():
    settings = {name: value for name, value in vars(numba.config).items() if name.isupper()}
    return settings, passes.ModulePassManager._dispose, sum(map(len, event._registered.values()))

before = snapshot()
import genepool.in_process, genepool_worker.process
assert snapshot() == before
""")
