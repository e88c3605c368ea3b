"""Finds out which of an `io` process's jobs makes it crash.

A crash counts against every run in the process. So runs that have been through two in a row are
suspects, and start one job at a time. A job that comes to rest or makes progress is cleared, and
only the one that keeps crashing reaches the limit.
"""

import asyncio
import time
from contextlib import suppress

from genepool.store import crashes
from genepool.store.database import OUTAGES
from genepool_worker.scheduler import Account
from genepool_worker.worker import HEARTBEAT_SECONDS, Worker

_REST_SECONDS = 1.0


async def observe(worker: Worker, job: int, account: Account) -> None:
    """Return once a suspect job has been cleared, or has left the process."""
    since = time.monotonic()
    while True:
        await asyncio.sleep(HEARTBEAT_SECONDS)
        if worker.is_stopping or job not in (held := worker.jobs_held()):
            return
        rested = time.monotonic() - max(account.stepped_at, since)
        is_at_rest = not account.steps_under_way and rested > _REST_SECONDS
        with suppress(*OUTAGES):
            if not await asyncio.to_thread(worker.read, crashes.is_suspect, job):
                return
            # While it is alone, any crash is its own.
            if is_at_rest and (len(held) > 1 or await asyncio.to_thread(worker.others_wait)):
                await asyncio.to_thread(worker.write, crashes.clear, job)
                return
