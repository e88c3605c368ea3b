"""Loads a leased run, advances it and gathers its slices, for both kinds of fitness."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TypeVar
from weakref import WeakValueDictionary

import orjson
from sqlalchemy import Connection

from genepool.engine.core.task import Outcome, Task
from genepool.engine.runs.black_box import BlackBoxRun
from genepool.engine.runs.checkpoint import dump_run
from genepool.engine.runs.islands import Exchange
from genepool.engine.runs.revision import Revision, misfits
from genepool.spec.definition import Job
from genepool.spec.known import Known
from genepool.spec.runs import open_island
from genepool.spec.stored import require_plugins
from genepool.spec.summary import take_progress
from genepool.spec.tasks import build_task, for_run
from genepool.stopwatch import Stopwatch
from genepool.store import (
    budgets,
    fronts,
    given,
    jobs,
    leases,
    ledger,
    migrants,
    revisions,
    secrets,
    slices,
)
from genepool.store.datasets import datasets_of
from genepool.store.leases import Lease, LeaseLostError
from genepool.store.slices import Slice
from genepool_worker.worker import Worker

Value = TypeVar("Value")

_RESULTS_AT_ONCE = 1000
_QUICKLY_MERGED = 2000
"""Runs' fronts with more candidates than this in all are merged only when the job ends."""
_MERGE_EVERY_SECONDS = 0.2


@dataclass(frozen=True, eq=False)
class LoadedJob:
    spec: Job
    task: Task
    revision: tuple[int, int]


_loaded = WeakValueDictionary[tuple[int, int, int], LoadedJob]()
"""The runs of a black box share one, since its given results can be large."""


@dataclass(frozen=True)
class StoredLedger:
    worker: Worker
    run: int

    def recall(self, texts: list[bytes]) -> dict[bytes, Outcome]:
        return self.worker.read(ledger.recall, self.run, texts)

    def results(self) -> Iterator[tuple[int, bytes, Outcome]]:
        after = -1
        while page := self.worker.read(ledger.results, self.run, after, _RESULTS_AT_ONCE):
            yield from page
            after = page[-1][0]


class Runner:
    def __init__(self, worker: Worker, lease: Lease) -> None:
        self.worker = worker
        self.lease = lease
        self.stopwatch = Stopwatch(lease.seconds)
        self._merged_at = 0.0
        self.load()

    def load(self, *, may_have_calls: bool = False) -> None:
        """Open the run from its checkpoint, with all the corrections and changes so far."""
        worker, lease = self.worker, self.lease
        self._job = self._load_job()
        spec, (number, space_changed_in) = self._job.spec, self._job.revision
        task = (
            self._job.task
            if lease.job.queue != "io"
            else for_run(spec, self._job.task, lease.position)
        )
        revision = None
        if number:
            new_space = task if space_changed_in else None
            waiting, dropped = worker.write(self._find_waiting, new_space, may_have_calls)
            revision = Revision(number, space_changed_in, waiting, dropped)
        self.island, self._warnings = open_island(
            spec,
            task,
            position=lease.position,
            checkpoint=worker.read(slices.load_checkpoint, lease.run),
            clock=self.stopwatch.read,
            ledger=StoredLedger(worker, lease.run),
            revision=revision,
        )
        self.spec, self.run = spec, self.island.run
        if lease.budget is not None:
            self.run.set_budget(lease.budget)

    @property
    def is_behind(self) -> bool:
        return self.run.state.revision < self.lease.revision

    def _load_job(self) -> LoadedJob:
        worker, lease = self.worker, self.lease
        key = (lease.job.number, lease.job.spec_version, lease.revision)
        if loaded := _loaded.get(key):
            return loaded
        spec, known, revision = worker.read(self._read_job)
        require_plugins(spec)
        spec = worker.read(secrets.reveal, lease.job.number, spec, worker.cipher)
        if advice := secrets.advice_on_lost(spec, "fitness"):
            raise secrets.LostKeyError(advice)
        datasets = datasets_of(worker.database, lease.job.project)
        task = worker.outlast_outage(lambda: build_task(spec, datasets, lease.position, known))
        loaded = LoadedJob(spec, task, revision)
        if task.is_black_box:
            _loaded[key] = loaded
        return loaded

    def _read_job(self, connection: Connection) -> tuple[Job, list[Known], tuple[int, int]]:
        """Return the spec and the given results, with the revision that both belong to."""
        job = self.lease.job.number
        while True:
            revision = revisions.current(connection, job)
            if (spec := jobs.load_spec(connection, job)) is None:
                raise LeaseLostError
            if self.lease.job.queue != "io":
                return spec, given.only_in_spec(spec), revision
            known = given.load(connection, job, spec)
            if revisions.current(connection, job) == revision:
                return spec, known, revision

    def _find_waiting(
        self, connection: Connection, new_space: Task | None, may_have_calls: bool
    ) -> tuple[dict[int, bytes], int]:
        """Return the candidates that are still awaited, and how many have been dropped."""
        job, run = leases.hold(connection, self.lease), self.lease.run
        entries = ledger.open_entries(connection, run)
        if new_space and entries:
            unfit = misfits(new_space, {entry.number: entry.x.encode() for entry in entries})
            revisions.retire(connection, entries, set(unfit), may_be_in_flight=may_have_calls)
            budgets.defer_excess(connection, job.number)
            entries = ledger.open_entries(connection, run)
        waiting = {entry.number: entry.x.encode() for entry in entries}
        return waiting, ledger.count_dropped(connection, run)

    def has_had_a_turn(self) -> bool:
        return self.stopwatch.read() - self.lease.seconds >= self.worker.settings.slice_seconds

    def advance(self, seconds: float) -> None:
        if self.island.is_at_migration and (exchange := self.worker.read(self.exchange)):
            self.island.migrate(exchange)
        self.run.advance(self.stopwatch.read() + seconds)

    def exchange(self, connection: Connection) -> Exchange | None:
        return migrants.exchange(connection, self.lease.job.number, self.island.epoch)

    def take_slice(self, *, may_end: bool, is_last: bool = False) -> Slice:
        """Gather all that is new since the last slice. It must be committed before any other."""
        run = self.run
        progress = take_progress(
            self.island, may_end=may_end, is_interrupted=not self.lease.is_live, is_last=is_last
        )
        return Slice(
            progress.tally,
            dump_run(run),
            orjson.dumps(progress.best).decode(),
            run.history.columns,
            progress.history,
            run.take_issued() if isinstance(run, BlackBoxRun) else {},
            self.island.emigrants(),
            self._warnings,
            run.state.revision,
        )

    def commit(self, write: Callable[[Connection, Slice], Value], work: Slice) -> Value:
        """Write a slice, with the job's front if that is quick to merge or the job is ending."""
        is_due = time.monotonic() - self._merged_at > _MERGE_EVERY_SECONDS
        is_last = work.tally.stop_reason or not self.lease.is_live
        if work.tally.front_size and self.spec.runs > 1 and (is_due or is_last):
            work = self._with_front(work, _QUICKLY_MERGED)
        while True:
            try:
                return self.worker.write(write, work)
            except fronts.UnmergedFrontError:
                work = self._with_front(work, math.inf)

    def _with_front(self, work: Slice, most_candidates: float) -> Slice:
        lease, goal = self.lease, self.spec.goal
        assert goal is not None
        rows = self.worker.read(slices.list_runs, lease.job.number)
        others = sum(row.front_size or 0 for row in rows if row.id != lease.run)
        if not others or others + (work.tally.front_size or 0) > most_candidates:
            return work
        own = {lease.position: fronts.StoredBest(work.best, work.tally.violation)}
        stored = {**self.worker.read(fronts.load, lease.job.number), **own}
        merged = fronts.merge(goal, stored, fronts.basis(rows, lease.run))
        self._merged_at = time.monotonic()
        return replace(work, front=merged)
