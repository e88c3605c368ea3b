"""Watches the ledger for what the callers of `tell` write into it."""

import asyncio
import time
from collections.abc import Collection, Mapping

from sqlalchemy import Connection

from genepool.engine.core.task import Outcome
from genepool.engine.runs.black_box import BlackBoxRun
from genepool.store import leases, ledger
from genepool_worker.runner import Runner

_LINGER_SECONDS = 1.0
"""A quick caller's run stays loaded. After this long without news, it sleeps until a tell."""
_QUICKEST_POLL, _UNHURRIED_POLL = 0.001, 0.02


class ExternalEvaluator:
    def __init__(self, runner: Runner) -> None:
        self._worker, self._lease, self._runner = runner.worker, runner.lease, runner
        self._demand: int | None = None
        self._active_at = time.monotonic()
        self._closed = asyncio.Event()

    @property
    def _run(self) -> BlackBoxRun:
        assert isinstance(self._runner.run, BlackBoxRun)
        return self._runner.run

    def capacity(self) -> int:
        return max(self._run.task.concurrency, self._demand or 0)

    def offer(self, candidates: Mapping[int, bytes], copies: Collection[int]) -> None:
        if candidates or not self._run.is_waiting:
            self._active_at = time.monotonic()

    async def serve(self) -> None:
        await self._closed.wait()

    async def collect(self, seconds: float) -> dict[int, Outcome]:
        deadline = time.monotonic() + seconds
        while not self._closed.is_set():
            await asyncio.sleep(min(self._patience(), deadline - time.monotonic()))
            outcomes = await asyncio.to_thread(self._worker.read, self._look)
            now = time.monotonic()
            if outcomes is not None:
                self._active_at = now
                return outcomes
            if now - self._active_at > _LINGER_SECONDS:
                self.close()
            elif now >= deadline:
                return {}
        await asyncio.sleep(0)  # lets `serve` end
        return {}

    def take_stalled(self) -> list[int]:
        return []

    def finish(self, skipped: Collection[int]) -> None:
        self.close()

    def close(self) -> None:
        self._closed.set()

    def _patience(self) -> float:
        """Return how long to let results gather: longer with candidates in stock, or no news."""
        asks_in_stock = self._run.outstanding // (self._demand or self.capacity())
        silence = time.monotonic() - self._active_at
        return max(
            _QUICKEST_POLL, min(_QUICKEST_POLL * asks_in_stock, _UNHURRIED_POLL), silence / 10
        )

    def _look(self, connection: Connection) -> dict[int, Outcome] | None:
        wake_ups, demand = leases.news(connection, self._lease)
        if wake_ups == self._lease.wake_ups and self._demand is not None:
            return None
        outcomes = ledger.finished(connection, self._lease.run, self._run.awaited())
        self._lease.wake_ups, self._demand = wake_ups, demand
        return outcomes
