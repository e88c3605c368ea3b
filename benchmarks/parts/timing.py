"""CPU time on the engine alone, and in a peer beside it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from time import perf_counter, process_time
from typing import Any

import numpy as np
from numba.core import event

from benchmarks.parts.instances import Definition
from genepool.engine.arrays import Genes
from genepool.engine.core.task import Task
from genepool.engine.jit.loci import unpack_bits
from genepool.engine.jit.rng import new_rng
from genepool.engine.runs.built_in import BuiltInRun
from genepool.engine.runs.state import RunState
from genepool.spec.tasks import build_task
from tests.support.offline import spec_of

SECONDS = 0.08


@dataclass
class Cost:
    """CPU seconds for one candidate."""

    ours: float
    peers: dict[str, float] = field(default_factory=dict)

    def keep_least(self, other: "Cost") -> None:
        self.ours = min(self.ours, other.ours)
        self.peers = {peer: min(each, other.peers[peer]) for peer, each in self.peers.items()}


def task_of(definition: Definition) -> Task:
    return build_task(spec_of(definition), {}.get)


def peer_rows(task: Task, values: Genes) -> Genes:
    """Return candidates as the peers take them, with a column for each bit."""
    if values.dtype == np.uint64:
        return unpack_bits(values, task.genome.length).astype(bool)
    return values.astype(int) if values.dtype == np.uint16 else values


def seconds_per_call(action: Callable[[], Any]) -> float:
    action()  # compiles
    started, calls, batch = process_time(), 0, 1
    while (spent := process_time() - started) < SECONDS / 4:
        for _ in range(batch):
            action()
        calls, batch = calls + batch, 2 * batch
    return spent / calls


def time_job(definition: Definition) -> tuple[Cost, BuiltInRun]:
    """Time the start of a job, up to its third generation or more. Compiling is left out."""
    spec = spec_of({"stop": {"evaluations": 10**7}} | definition)
    task = build_task(spec, {}.get)
    while True:
        state = RunState.new(task, new_rng(1))
        run = BuiltInRun(spec.algorithm, task, state, perf_counter)
        with event.install_recorder("numba:compiler_lock") as compiling:
            spent = _advance(run)
        if not compiling.buffer:
            return Cost(spent / max(state.evaluations, 1)), run


def _advance(run: BuiltInRun) -> float:
    started = process_time()
    while (spent := process_time() - started) < SECONDS * (1 if run.state.generations > 2 else 10):
        if run.stop_reason():
            break
        run.advance(perf_counter() + 0.002)
    return spent
