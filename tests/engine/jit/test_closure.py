"""Closures hold any bound value, and the engine does without them where numba will not."""

import subprocess
import sys
from collections import namedtuple
from functools import partial

import numpy as np
import pytest

from genepool.engine.arrays import Genes, Rng
from genepool.engine.jit import closure_abi, fallback
from genepool.engine.jit.closure import Closure, is_compiled
from genepool.engine.jit.kernel import kernel
from genepool.engine.operators.mutation.numeric import Gaussian
from genepool.engine.runs import built_in
from genepool.engine.runs.bursts import Bursts
from tests.support.offline import optimize

Pair = namedtuple("Pair", ["flag", "weights"])
GENES = np.zeros((1, 1))
JOB = {
    "fitness": {"type": "rastrigin", "dimensions": 7},
    "algorithm": {
        "type": "generational",
        "population_size": 11,
        "mutation": [{"type": "gaussian"}],
    },
    "stop": {"generations": 100},
}


@kernel
def give_back(value, last: int, genes: Genes):
    return value, last


@kernel
def call_from_kernel(call, genes):
    return call(genes)


@kernel
def shrink(factor, genes: "Genes", rng: "Rng") -> None:
    genes *= factor


def test_bound_values_arrive_as_they_are():
    numbers = (np.float32(0.5), np.int8(-3), np.uint16(65535), np.uint64(2**64 - 1), 2**63, -0.25)
    others = (np.True_, False, None, (), 1 - 2j, np.complex64(3 + 4j))
    pair = Pair(True, np.arange(6, dtype=np.float32).reshape(2, 3)[:, ::-2])
    call = partial(give_back, (numbers, others, pair), 7)
    assert is_compiled(call)
    np.testing.assert_equal(call_from_kernel(Closure(call, GENES), GENES), call(GENES))


@pytest.mark.parametrize("value", ["text", b"bytes", [1.0], np.datetime64(1, "s"), (1, "text")])
def test_other_values_stay_on_the_python_path(value):
    assert not is_compiled(partial(give_back, value, 7))


def test_a_partial_of_a_partial_keeps_both_values():
    inner = partial(give_back, 1.5)
    inner.note = "keeps Python from merging the two"
    assert call_from_kernel(Closure(partial(inner, 7), GENES), GENES) == (1.5, 7)


def test_an_operator_that_binds_a_float32_has_one_history(monkeypatch):
    monkeypatch.setattr(Gaussian, "bind", lambda *_: partial(shrink, np.float32(0.99)))
    quick = optimize(JOB)
    assert Bursts.of(quick.run)
    monkeypatch.setattr(built_in, "STEPS_BEFORE_BURSTS", np.inf)
    assert quick.timeless_history() == optimize(JOB).timeless_history()


def test_a_closure_that_numba_refuses_leaves_the_history_as_it_is(monkeypatch, caplog):
    expected = optimize(JOB).timeless_history()
    monkeypatch.setattr(fallback, "_reported", set())
    monkeypatch.delattr(closure_abi, "_entry")
    assert optimize(JOB).timeless_history() == expected
    assert caplog.text.count("steps take the slower Python path") == 1


def test_the_engine_starts_and_says_so_when_numbas_insides_have_moved():
    code = """
import sys, numba.core.cpu
del numba.core.cpu.CPUTargetOptions.__base__._nrt
for name in "closure_abi", "fingerprint":
    sys.modules[f"genepool.engine.jit.{name}"] = None  # importing it fails

import numpy as np
import genepool.spec.catalog
from genepool.engine.jit.loci import put_rows

genes = np.zeros((2, 1))
put_rows(genes, np.array([1]), np.ones((1, 1)))
assert genes.tolist() == [[0], [1]]
"""
    ended = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
    assert "cannot be cached" in ended.stderr and "count references" in ended.stderr
