"""Loads a leased run, advances it and commits its slices, for both kinds of fitness."""

import math
from functools import reduce

from sqlalchemy import Connection

from genepool.engine.core.population import FOREIGN, ID, Population
from genepool.engine.core.state import dump_state, load_state
from genepool.engine.core.stop import StopReason
from genepool.engine.core.task import Outcome
from genepool.engine.jit.rng import new_rng
from genepool.engine.runs.black_box import BlackBoxRun
from genepool.engine.runs.built_in import BuiltInRun
from genepool.engine.runs.run import Run, RunState, first_state
from genepool.spec.tasks import build_task
from genepool.store import jobs, ledger, migrants, slices
from genepool.store.datasets import datasets_of
from genepool.store.leases import Lease, LeaseLostError
from genepool.store.slices import Slice, Tally
from genepool_worker.stopwatch import Stopwatch
from genepool_worker.worker import Worker


class Runner:
    def __init__(self, worker: Worker, lease: Lease) -> None:
        self.worker = worker
        self.lease = lease
        spec = worker.read(jobs.load_spec, lease.job.number)
        if spec is None:
            raise LeaseLostError
        self.spec = spec
        self.stopwatch = Stopwatch(lease.seconds)
        self.run = self._open()
        self._islands_stopped = False
        self._plan_migration()

    def stop_reason(self) -> StopReason | None:
        return "target" if self._islands_stopped else self.run.stop_reason()

    @property
    def is_at_migration(self) -> bool:
        return self.run.state.generations > self.run.hold_after and not self.stop_reason()

    def has_had_a_turn(self) -> bool:
        return self.stopwatch.read() - self.lease.seconds >= self.worker.settings.slice_seconds

    def advance(self, seconds: float) -> None:
        if self.is_at_migration and (gathering := self.worker.read(self.gathering)):
            self._migrate(gathering)
        self.run.advance(self.stopwatch.read() + seconds)

    def gathering(self, connection: Connection) -> migrants.Gathering | None:
        return migrants.gathering(connection, self.lease.job.number, self.run.state.migrations + 1)

    def take_slice(self, *, may_end: bool) -> Slice:
        """Gather all that is new since the last slice. It must be committed before any other."""
        run, state = self.run, self.run.state
        reason = self.stop_reason() if may_end else None
        blocks, generation = run.history.take(), max(state.generations - 1, 0)
        if (reason or not self.lease.is_live) and (closing := run.closing_row()) is not None:
            blocks, generation = [*blocks, closing], state.generations
        seconds = self.stopwatch.read()
        tally = Tally(
            generation=generation,
            evaluations=state.evaluations,
            cache_hits=state.cache_hits,
            failures=state.failures,
            seconds=seconds,
            progress=1.0
            if reason
            else run.task.stop.progress(generation, state.evaluations, seconds),
            migrations=state.migrations,
            stop_reason=reason,
        )
        return Slice(
            tally,
            dump_state(state),
            run.describe_best(),
            run.history.columns,
            blocks,
            run.take_issued() if isinstance(run, BlackBoxRun) else {},
            self._emigrants(),
        )

    def _open(self) -> Run:
        worker, lease, spec = self.worker, self.lease, self.spec
        datasets = datasets_of(worker.database, lease.job.project)
        task = worker.outlast_outage(lambda: build_task(spec, datasets, lease.position))
        algorithm = spec.resolved_algorithm()
        checkpoint = worker.read(slices.load_checkpoint, lease.run)
        if checkpoint is None:
            state = first_state(algorithm, task, new_rng(spec.seed or 0, lease.position))
        else:
            state = load_state(RunState, checkpoint)
        if task.is_black_box:
            return BlackBoxRun(algorithm, task, state, self.stopwatch.read, self._recall)
        return BuiltInRun(algorithm, task, state, self.stopwatch.read)

    def _recall(self, texts: list[bytes]) -> dict[bytes, Outcome]:
        return self.worker.read(ledger.recall, self.lease.run, texts)

    def _plan_migration(self) -> None:
        interval = self.spec.migration.interval if self.spec.migration else math.inf
        self.run.hold_after = (self.run.state.migrations + 1) * interval

    def _emigrants(self) -> bytes | None:
        if not (self.spec.migration and self.is_at_migration):
            return None
        emigrants = self.run.population().fittest(self.spec.migration.migrants)
        emigrants.scores[ID] = FOREIGN
        return dump_state(emigrants)

    def _migrate(self, gathering: migrants.Gathering) -> None:
        if gathering.target_met:
            self._islands_stopped = True
            return
        assert self.spec.migration is not None
        here, islands = self.lease.position, self.spec.runs
        upstream = [(here - step) % islands for step in range(1, islands)]
        senders = [island for island in upstream if island in gathering.members]
        if self.spec.migration.topology == "ring":
            senders = senders[:1]
        if senders:
            arrivals = [load_state(Population, gathering.members[island]) for island in senders]
            self.run.adopt(reduce(Population.join, arrivals))
        self.run.state.migrations += 1
        self._plan_migration()
