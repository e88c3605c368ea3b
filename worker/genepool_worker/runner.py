"""Loads a leased run, advances it and gathers its slices, for both kinds of fitness."""

from collections.abc import Iterator
from dataclasses import dataclass

from sqlalchemy import Connection

from genepool.engine.core.task import Outcome
from genepool.engine.runs.black_box import BlackBoxRun
from genepool.engine.runs.checkpoint import dump_run
from genepool.engine.runs.islands import Exchange
from genepool.spec.runs import open_island
from genepool.spec.stored import require_plugins
from genepool.spec.summary import take_progress
from genepool.spec.tasks import build_task
from genepool.stopwatch import Stopwatch
from genepool.store import jobs, ledger, migrants, slices
from genepool.store.datasets import datasets_of
from genepool.store.leases import Lease, LeaseLostError
from genepool.store.slices import Slice
from genepool_worker.worker import Worker

_RESULTS_AT_ONCE = 1000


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
        spec = worker.read(jobs.load_spec, lease.job.number)
        if spec is None:
            raise LeaseLostError
        require_plugins(spec)
        self.spec = spec
        self.stopwatch = Stopwatch(lease.seconds)
        datasets = datasets_of(worker.database, lease.job.project)
        self.island, self._warnings = open_island(
            spec,
            worker.outlast_outage(lambda: build_task(spec, datasets, lease.position)),
            position=lease.position,
            checkpoint=worker.read(slices.load_checkpoint, lease.run),
            clock=self.stopwatch.read,
            ledger=StoredLedger(worker, lease.run),
        )
        self.run = self.island.run
        if lease.budget is not None:
            self.run.set_budget(lease.budget)

    def has_had_a_turn(self) -> bool:
        return self.stopwatch.read() - self.lease.seconds >= self.worker.settings.slice_seconds

    def advance(self, seconds: float) -> None:
        if self.island.is_at_migration and (exchange := self.worker.read(self.exchange)):
            self.island.migrate(exchange)
        self.run.advance(self.stopwatch.read() + seconds)

    def exchange(self, connection: Connection) -> Exchange | None:
        return migrants.exchange(connection, self.lease.job.number, self.island.epoch)

    def take_slice(self, *, may_end: bool) -> Slice:
        """Gather all that is new since the last slice. It must be committed before any other."""
        run = self.run
        progress = take_progress(
            self.island, may_end=may_end, is_interrupted=not self.lease.is_live
        )
        return Slice(
            progress.tally,
            dump_run(run),
            progress.best,
            run.history.columns,
            progress.history,
            run.take_issued() if isinstance(run, BlackBoxRun) else {},
            self.island.emigrants(),
            self._warnings,
        )
