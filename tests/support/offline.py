"""Runs a job as `genepool.optimize` does, with a view of the engine and with ways to upset it."""

import random
from dataclasses import asdict

import numpy as np

from genepool.engine.core.task import Outcome
from genepool.engine.runs.checkpoint import dump_run
from genepool.in_process import LocalJob, LocalRun
from genepool.spec.definition import Job
from genepool.spec.resolution import resolve


class UpsetRun(LocalRun):
    def __init__(self, job, position):
        super().__init__(job, position)
        self.blocks, self._chance = [], random.Random(0)

    def step(self):
        if not self.job.reload:
            return super().step()
        goes_on = super().step(until=0)
        if goes_on:
            self.reopen()
        return goes_on

    def reopen(self):
        self.blocks += self.island.run.history.take()
        self.island = self.open(dump_run(self.island.run))

    def next_numbers(self):
        if self.job.disorder:
            return [self._chance.choice(list(self.ledger.waiting))]
        return super().next_numbers()

    def finish(self):
        progress = super().finish()
        progress.history[:0] = self.blocks
        return progress


class Finished(LocalJob):
    """A job that has been run. Its properties describe the first run."""

    run_class = UpsetRun

    def __init__(self, spec, function, datasets, reload, disorder):
        self.reload, self.disorder = reload, disorder
        self.calls = []
        """Every x that the black box was given, in the order of scoring."""

        def score(x):
            self.calls.append(x)
            reply = function(x)
            return asdict(reply) if isinstance(reply, Outcome) else {"fitness": reply}

        super().__init__(spec, function and score, datasets.get)
        self.work()
        self.run = self.runs[0].island.run
        self.rows = np.concatenate([self.run.history.block[:0], *self.runs[0].finish().history])

    @property
    def front(self):
        return self.run.describe(self.run.best())

    @property
    def best(self):
        return self.front[0]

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
    run is loaded from its checkpoint after every step. With `disorder`, results come back one at
    a time in random order; otherwise the oldest comes first.
    """
    return Finished(spec_of(definition, datasets), function, datasets or {}, reload, disorder)
