"""Runs many black-box runs and webhook deliveries on one event loop, since they mostly wait."""

import asyncio
import threading
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import uvloop

from genepool.store import outbox
from genepool.store.database import OUTAGES
from genepool.store.leases import Lease
from genepool_worker import quarantine, webhooks
from genepool_worker.addresses import AddressRules
from genepool_worker.black_box import Commons, drive
from genepool_worker.scheduler import Scheduler
from genepool_worker.sockets import Sockets, raise_open_files_limit
from genepool_worker.worker import HEARTBEAT_SECONDS, Worker

MAX_RUNS = 1000
MAX_DELIVERIES = 50


class IoHost:
    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._rules = AddressRules.allowing(worker.settings.allowed_targets or ())
        self._commons = Commons(self._rules, Scheduler(), Sockets(raise_open_files_limit()))
        self._suspect: int | None = None
        self._observing: set[asyncio.Task[None]] = set()
        self._runs: set[asyncio.Task[None]] = set()
        self._deliveries: set[asyncio.Task[None]] = set()
        self._woken = asyncio.Event()
        self._loop = uvloop.new_event_loop()
        self._loop.set_default_executor(ThreadPoolExecutor(64))
        self._thread = threading.Thread(
            target=self._loop.run_until_complete, args=(self._serve(),), name="io", daemon=True
        )
        self._thread.start()

    def wake(self) -> None:
        self._loop.call_soon_threadsafe(self._woken.set)

    def close(self) -> None:
        """Wait until every run has been checkpointed and given up."""
        self.wake()
        self._thread.join()

    async def _serve(self) -> None:
        worker = self._worker
        while not worker.is_stopping:
            self._woken.clear()
            await self._start_runs()
            with suppress(*OUTAGES):
                await self._start_deliveries()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._woken.wait(), HEARTBEAT_SECONDS)
        await asyncio.gather(*self._runs)

    async def _start_runs(self) -> None:
        while len(self._runs) < MAX_RUNS and self._commons.sockets.free > 0:
            if not (lease := await asyncio.to_thread(self._worker.claim, self._suspect)):
                return
            self._start(self._runs, self._drive(lease))
            if lease.is_suspect and self._suspect is None:
                self._suspect = lease.job.number
                self._start(self._observing, self._observe(lease.job.number))

    async def _observe(self, job: int) -> None:
        await quarantine.observe(self._worker, job, self._commons.scheduler.account(job))
        self._suspect = None
        self._woken.set()

    async def _start_deliveries(self) -> None:
        room, seconds = MAX_DELIVERIES - len(self._deliveries), webhooks.TIMEOUT_SECONDS + 5
        due = await asyncio.to_thread(outbox.take_due, self._worker.database, room, seconds)
        for message in due:
            self._start(self._deliveries, webhooks.deliver(self._worker, message, self._rules))

    async def _drive(self, lease: Lease) -> None:
        with self._worker.holding(lease):
            await drive(self._worker, lease, self._commons)
        self._woken.set()  # it may have left work for itself or for its islands

    @staticmethod
    def _start(tasks: set[asyncio.Task[None]], work: Coroutine[Any, Any, None]) -> None:
        tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(tasks.discard)
