"""Runs jobs with built-in fitness, one run at a time, since each needs a whole core."""

from functools import partial
from time import perf_counter

from sqlalchemy import Connection

from genepool.store import leases, slices
from genepool.store.leases import Lease
from genepool.store.slices import Slice
from genepool_worker.runner import Runner
from genepool_worker.worker import Worker

_GLANCE_SECONDS = 0.1
"""How often the engine's loop is left, to look for a cancel or a shutdown."""
_WORK_PER_OVERHEAD = 20
_LONGEST_SLICE_SECONDS = 30
_MOST_GENERATIONS_HELD = 100_000
"""A slice ends early with this much history, which a small population makes in a blink."""


class ComputeHost:
    def __init__(self, worker: Worker) -> None:
        self.worker = worker

    def wake(self) -> None:
        """Work until no run is due."""
        while lease := self.worker.claim():
            with self.worker.holding(lease):
                if lease.is_live:
                    self._run_slices(lease)
                else:
                    self.worker.write(_step_aside, lease)

    def close(self) -> None:
        pass

    def _run_slices(self, lease: Lease) -> None:
        runner, overhead = Runner(self.worker, lease), 0.0
        while True:
            # A young run's slices are short, so that its first results show at once.
            usual = min(max(runner.stopwatch.read(), 0.1), self.worker.settings.slice_seconds)
            worthwhile = min(_WORK_PER_OVERHEAD * overhead, _LONGEST_SLICE_SECONDS)
            self._work(runner, max(usual, worthwhile))
            work = runner.take_slice(may_end=True)
            started = perf_counter()
            keeps_lease, others_wait = runner.commit(partial(self._commit, runner), work)
            overhead = perf_counter() - started
            if others_wait and runner.spec.migration:
                self.worker.notifier.notify("compute", runner.spec.runs - 1)
            if not keeps_lease:
                return

    def _work(self, runner: Runner, seconds: float) -> None:
        deadline = runner.stopwatch.read() + seconds
        while True:
            runner.advance(min(_GLANCE_SECONDS, deadline - runner.stopwatch.read()))
            if (
                runner.island.stop_reason()
                or runner.island.is_at_migration
                or runner.stopwatch.read() >= deadline
                or len(runner.run.history) >= _MOST_GENERATIONS_HELD
            ):
                return
            if not runner.lease.is_live or self.worker.is_stopping:
                return

    def _commit(self, runner: Runner, connection: Connection, work: Slice) -> tuple[bool, bool]:
        """Return whether the lease is kept, and whether other runs wait for a worker."""
        lease = runner.lease
        job = leases.hold(connection, lease)
        if not lease.is_live:
            # The job stays as its user saw it on stopping it. A resumed run redoes this exactly.
            leases.release(connection, lease, has_work=False)
            return False, False
        slices.commit(connection, job, lease, work)
        is_blocked = work.emigrants is not None and not runner.exchange(connection)
        has_work = not (work.tally.stop_reason or is_blocked)
        others_wait = has_work and leases.next_due(connection, "compute", [lease.run]) is not None
        # Islands set each other free at every migration, which is too often to change places.
        takes_turns = others_wait and (work.emigrants is None or runner.has_had_a_turn())
        if has_work and not takes_turns and not self.worker.is_stopping:
            return True, others_wait
        leases.release(connection, lease, has_work=has_work)
        return False, others_wait


def _step_aside(connection: Connection, lease: Lease) -> None:
    leases.hold(connection, lease)
    leases.release(connection, lease, has_work=lease.is_live)
