"""Lets any number of requests wait for jobs to change, for one query at a time."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass

from genepool.store import jobs
from genepool.store.database import OUTAGES, Database
from genepool.store.status import JobRow

_QUICKEST_POLL, _SLOWEST_POLL = 0.001, 0.02


@dataclass(frozen=True, eq=False)
class _Waiter:
    job: int
    version: int
    changed: asyncio.Event


class Watcher:
    """Polls, since workers may be on other machines and SQLite has no notifications."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._waiters: set[_Waiter] = set()
        self._eager_since = 0.0
        self._polling: asyncio.Task[None] | None = None

    async def wait(self, job: JobRow, seconds: float, *, eager: bool = True) -> bool:
        """Wait up to `seconds` for the job to change or go, and return whether it did.

        An eager waiter expects that soon, so the next polls follow each other closely.
        """
        waiter = _Waiter(job.number, job.version, asyncio.Event())
        self._waiters.add(waiter)
        if eager:
            self._eager_since = time.monotonic()
        if self._polling is None or self._polling.done():
            self._polling = asyncio.create_task(self._poll())
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(waiter.changed.wait(), seconds)
        finally:
            self._waiters.discard(waiter)
        return waiter.changed.is_set()

    async def _poll(self) -> None:
        while self._waiters:
            patience = (time.monotonic() - self._eager_since) / 5
            await asyncio.sleep(min(max(patience, _QUICKEST_POLL), _SLOWEST_POLL))
            if waiters := list(self._waiters):
                versions = await asyncio.to_thread(self._versions, {each.job for each in waiters})
                for waiter in waiters:
                    if versions.get(waiter.job) != waiter.version:
                        self._waiters.discard(waiter)
                        waiter.changed.set()

    def _versions(self, numbers: set[int]) -> dict[int, int]:
        try:
            with self._database.read() as connection:
                return jobs.versions(connection, numbers)
        except OUTAGES:
            return {}  # every waiter then looks for itself, and gets its own answer
