"""Commits results as they arrive, in groups."""

import asyncio
from contextlib import suppress

from sqlalchemy import Connection

from genepool.black_box.replies import Reply
from genepool.engine.core.task import Outcome
from genepool.store import leases, ledger
from genepool.store.leases import Lease
from genepool_worker.evaluators.endpoint import Call
from genepool_worker.worker import Worker


class Recorder:
    def __init__(self, worker: Worker, lease: Lease) -> None:
        self._worker, self._lease = worker, lease
        self._writing = asyncio.Lock()
        self._unwritten: dict[int, Reply] = {}
        self._committed: dict[int, Outcome] = {}
        self.news = asyncio.Event()

    async def record(self, replies: dict[int, Reply]) -> None:
        """Return once these are committed, together with all that arrive during another commit."""
        group = self._unwritten
        group |= replies
        async with self._writing:
            if group is self._unwritten:
                self._unwritten = {}
                await asyncio.to_thread(self._worker.write, self._write, group)
                self._committed |= {number: reply.outcome for number, reply in group.items()}
                self.news.set()

    async def remember_poll_url(self, call: Call) -> None:
        def write(connection: Connection) -> None:
            leases.hold(connection, self._lease)
            rows = [(number, call.poll_url) for number in call.candidates]
            ledger.update_open(connection, self._lease.run, ("poll_url",), rows)

        await asyncio.to_thread(self._worker.write, write)

    async def collect(self, seconds: float) -> dict[int, Outcome]:
        with suppress(TimeoutError):
            await asyncio.wait_for(self.news.wait(), seconds)
        self.news.clear()
        committed, self._committed = self._committed, {}
        return committed

    def _write(self, connection: Connection, replies: dict[int, Reply]) -> None:
        leases.hold(connection, self._lease)
        ledger.record(connection, self._lease.run, replies)
