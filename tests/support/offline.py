"""Runs a job on the engine alone, with no database or server."""

import json
import random
import time
from dataclasses import dataclass

import numpy as np

from genepool.engine.core.state import dump_state, load_state
from genepool.engine.core.task import Outcome
from genepool.engine.jit.rng import new_rng
from genepool.engine.runs.black_box import BlackBoxRun
from genepool.engine.runs.built_in import BuiltInRun
from genepool.engine.runs.run import Run, RunState, first_state
from genepool.spec.definition import Job
from genepool.spec.resolution import resolve
from genepool.spec.tasks import build_task


@dataclass
class Finished:
    spec: Job
    run: Run
    rows: np.ndarray
    calls: list
    """Every x that the black box was given, in the order of scoring."""

    @property
    def best(self):
        return self.run.describe_best()[0]

    @property
    def report(self):
        task = self.run.task
        return task.instance.report(task.encoding.values(self.run.best().genes))

    def column(self, name):
        return self.rows[:, self.run.history.columns.index(name)]

    def timeless_history(self):
        return np.nan_to_num(np.delete(self.rows, 2, axis=1), nan=-12345.0).tolist()


def spec_of(definition, datasets=None):
    """Resolve a definition, and read the spec back from JSON as a worker would."""
    spec = resolve(Job.model_validate({"seed": 1} | definition), (datasets or {}).get).spec
    return Job.model_validate_json(spec.model_dump_json(context="reveal"))


def optimize(definition, function=None, *, datasets=None, reload=False, disorder=False):
    """Run a job to its end.

    `function(x)` is the black box, and gives a fitness, None or an `Outcome`. With `reload`, the
    run is rebuilt from its checkpoint after every step. With `disorder`, results come back one at
    a time in random order; otherwise the oldest comes first.
    """
    spec = spec_of(definition, datasets)
    task, algorithm = build_task(spec, (datasets or {}).get), spec.algorithm
    started, chance = time.perf_counter(), random.Random(0)
    ledger, waiting, blocks, calls = {}, {}, [], []

    def clock():
        return time.perf_counter() - started

    def recall(texts):
        return {text: ledger[text] for text in texts if text in ledger}

    def open_run(state):
        if function is None:
            return BuiltInRun(algorithm, task, state, clock)
        return BlackBoxRun(algorithm, task, state, clock, recall)

    def answer(number):
        text = waiting.pop(number)
        calls.append(json.loads(text))
        reply = function(calls[-1])
        ledger[text] = reply if isinstance(reply, Outcome) else Outcome(reply)
        return ledger[text]

    run = open_run(first_state(algorithm, task, new_rng(spec.seed)))
    while True:
        run.advance(0 if reload else np.inf)
        blocks += run.history.take()
        if function is not None:
            waiting |= run.take_issued()
        if run.stop_reason() and (function is None or run.is_waiting):
            break
        if function is not None and run.is_waiting:
            assert waiting, "The run waits, but nothing is outstanding"
            numbers = [chance.choice(list(waiting))] if disorder else list(waiting)
            numbers = numbers[:1] if task.asynchronous else numbers
            run.accept({number: answer(number) for number in numbers})
        if reload:
            run = open_run(load_state(RunState, dump_state(run.state)))
    closing = run.closing_row()
    return Finished(
        spec,
        run,
        np.concatenate([run.history.block[:0], *blocks, *[closing] * (closing is not None)]),
        calls,
    )
