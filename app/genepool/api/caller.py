"""What a route knows about the request's caller."""

import asyncio
import time
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Request

from genepool.answers import ACTIVE
from genepool.api.watcher import Watcher
from genepool.jobs.exchange import count_told
from genepool.jobs.service import Service
from genepool.store import presence, revisions
from genepool.store.status import JobRow, describe

_PATIENCE_FOR_A_WORKER = 5
_PATIENCE_FOR_A_REBUILD = 30


@dataclass(frozen=True, slots=True)
class Context:
    service: Service
    watcher: Watcher
    project: str

    def job(self, identifier: str) -> JobRow:
        return self.service.job(self.project, identifier)

    async def fetch(self, identifier: str) -> JobRow:
        return await asyncio.to_thread(self.job, identifier)

    async def until_settled(self, job: JobRow, seconds: float) -> JobRow:
        """Return the job as soon as it has ended or paused, or after `seconds`."""
        deadline = time.monotonic() + seconds
        while job.status in ACTIVE and (left := deadline - time.monotonic()) > 0:
            await self.watcher.wait(job, left, eager=time.time() - job.created_at < 0.2)
            job = await self.fetch(job.id)
        return job

    async def until_tells_count(self, job: JobRow) -> JobRow:
        """Give the worker a moment to take in what has been told, so that callers see it."""
        job = await self.until_revised(job)
        if job.fitness_type == "external":
            deadline = time.monotonic() + _PATIENCE_FOR_A_WORKER
            told = await asyncio.to_thread(count_told, self.service, job)
            while job.evaluations < told and await self.watcher.wait(
                job, deadline - time.monotonic()
            ):
                job = await self.fetch(job.id)
        return job

    async def until_revised(self, job: JobRow) -> JobRow:
        """Wait for the runs to take in the corrections and changes so far, if a worker is alive."""
        deadline, revision = time.monotonic() + _PATIENCE_FOR_A_REBUILD, job.revision
        while revision and await asyncio.to_thread(self._is_revising, job, revision):
            if (left := deadline - time.monotonic()) <= 0:
                break
            await self.watcher.wait(job, left)
            job = await self.fetch(job.id)
        return await self.fetch(job.id) if revision else job

    def _is_revising(self, job: JobRow, revision: int) -> bool:
        with self.service.database.read() as connection:
            is_behind = revisions.taken_in(connection, job.number) < revision
            return is_behind and job.queue in presence.count_alive(connection)

    def statuses(self, jobs: list[JobRow]) -> list[dict[str, Any]]:
        """Describe jobs, saying so of any that waits while no worker is alive."""
        described = [describe(job) for job in jobs]
        if any(map(is_overdue, jobs)):
            with self.service.database.read() as connection:
                alive = presence.count_alive(connection)
            for job, status in zip(jobs, described, strict=True):
                if is_overdue(job) and job.queue not in alive:
                    status["error"] = f"No worker is alive for the {job.queue} queue"
        return described


def is_overdue(job: JobRow) -> bool:
    return bool(job.status in ACTIVE and time.time() - job.updated_at > _PATIENCE_FOR_A_WORKER)


async def _context(request: Request) -> Context:
    return Context(request.app.state.service, request.app.state.watcher, request.state.project)


Caller = Annotated[Context, Depends(_context)]
