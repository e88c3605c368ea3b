"""Waits for the results that another run of the job is paying for."""

import asyncio
import time
from collections.abc import Callable, Collection, Sequence

from sqlalchemy import Connection

from genepool.engine.core.task import Outcome
from genepool.store import ledger, sharing
from genepool.store.ledger import Entry
from genepool_worker.evaluators.recorder import Recorder
from genepool_worker.worker import HEARTBEAT_SECONDS, Worker

_QUICKEST_POLL = 0.002


class Copies:
    def __init__(self, worker: Worker, run: int, recorder: Recorder) -> None:
        self.awaited: set[int] = set()
        self._worker, self._run, self._recorder = worker, run, recorder
        self._added = asyncio.Event()
        self._news_at = 0.0

    def add(self, numbers: Collection[int]) -> None:
        if numbers:
            self.awaited.update(numbers)
            self._news_at = time.monotonic()
            self._added.set()

    async def watch(self, send: Callable[[Sequence[Entry]], None]) -> None:
        """Pass on results until cancelled, and `send` what the other run has left to this one."""
        while await self._added.wait():
            outcomes, own = await asyncio.to_thread(self._worker.read, self._look, {*self.awaited})
            if outcomes or own:
                self.awaited -= {*outcomes, *(entry.number for entry in own)}
                self._news_at = time.monotonic()
                self._recorder.announce(outcomes)
                send(own)
            if not self.awaited:
                self._added.clear()
            silence = time.monotonic() - self._news_at
            await asyncio.sleep(min(_QUICKEST_POLL + silence / 10, HEARTBEAT_SECONDS))

    def _look(
        self, connection: Connection, numbers: set[int]
    ) -> tuple[dict[int, Outcome], Sequence[Entry]]:
        outcomes = ledger.finished(connection, self._run, numbers)
        return outcomes, sharing.taken_over(connection, self._run, numbers)
