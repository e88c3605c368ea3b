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
from genepool_worker import black_box, webhooks
from genepool_worker.addresses import AddressRules
from genepool_worker.worker import HEARTBEAT_SECONDS, Worker

MAX_RUNS = 1000
MAX_DELIVERIES = 50


class IoHost:
    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._rules = AddressRules.allowing(worker.settings.allowed_targets or ())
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
            while len(self._runs) < MAX_RUNS and (lease := await asyncio.to_thread(worker.claim)):
                self._start(self._runs, self._drive(lease))
            with suppress(*OUTAGES):
                await self._start_deliveries()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._woken.wait(), HEARTBEAT_SECONDS)
        await asyncio.gather(*self._runs)

    async def _start_deliveries(self) -> None:
        room, seconds = MAX_DELIVERIES - len(self._deliveries), webhooks.TIMEOUT_SECONDS + 5
        due = await asyncio.to_thread(outbox.take_due, self._worker.database, room, seconds)
        for message in due:
            self._start(self._deliveries, webhooks.deliver(self._worker, message, self._rules))

    async def _drive(self, lease: Lease) -> None:
        with self._worker.holding(lease):
            await black_box.drive(self._worker, lease, self._rules)
        self._woken.set()  # it may have left work for itself or for its islands

    @staticmethod
    def _start(tasks: set[asyncio.Task[None]], work: Coroutine[Any, Any, None]) -> None:
        tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(tasks.discard)
