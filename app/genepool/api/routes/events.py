"""A job's progress as server-sent events."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from typing import Annotated, NamedTuple

from fastapi import APIRouter, Header, Query, Request
from fastapi.responses import StreamingResponse
from starlette.exceptions import HTTPException

from genepool.answers import ENDED
from genepool.api.bodies import to_json
from genepool.api.caller import Caller, Context
from genepool.api.routes.records import After, RunNumber
from genepool.jobs import records
from genepool.jobs.service import NotFoundError
from genepool.store.database import OUTAGES
from genepool.store.status import JobRow

router = APIRouter(prefix="/v1/jobs/{id}", tags=["Records"])

_KEEP_ALIVE_SECONDS = 15
_TICK_SECONDS = 0.25


class _Cursor(NamedTuple):
    caller: Context
    job: str
    run: int
    after: int
    points: int


_Reading = tuple[JobRow, bytes, _Cursor]
_recent_reads: dict[tuple[_Cursor, int], asyncio.Task[_Reading]] = {}


class EventStream(StreamingResponse):
    media_type = "text/event-stream"


@router.get("/events", response_class=EventStream)
async def get_events(
    caller: Caller,
    request: Request,
    id: str,
    run: RunNumber = 0,
    after: After = -1,
    points: Annotated[int, Query(ge=2, le=10_000, description="The most rows in one event.")] = 500,
    last_event_id: Annotated[int | None, Header(ge=-1, le=2**53)] = None,
) -> EventStream:
    """Follow a job until it ends.

    A `history` event has `{"items": [...]}`: the new rows, thinned if there are more than `points`.
    A `status` event has the status, and comes at least every 15 seconds. An event's id is the last
    generation sent, from which `Last-Event-ID` resumes. The stream closes once the job has ended,
    or its key is revoked.
    """
    job = await caller.fetch(id)
    records.check_run(job, run)
    after = after if last_event_id is None else last_event_id
    events = _follow(_Cursor(caller, id, run, after, points), job, request.state.check_access)
    return EventStream(events, headers={"Cache-Control": "no-cache", "X-Accel-Buffering": "no"})


async def _follow(
    cursor: _Cursor, job: JobRow, check_access: Callable[[], Awaitable[object]]
) -> AsyncIterator[bytes]:
    with suppress(NotFoundError, HTTPException, *OUTAGES):  # a client reconnects, and learns why
        while True:
            job, events, cursor = await asyncio.shield(_shared_read(cursor, job.version))
            await check_access()
            yield events
            if job.status in ENDED:
                return
            for _ in range(_KEEP_ALIVE_SECONDS):
                if await cursor.caller.watcher.wait(job, 1, eager=False):
                    break
                await check_access()
            # Listeners wake together at the next tick, and so come to share their reads.
            await asyncio.sleep(_TICK_SECONDS - time.time() % _TICK_SECONDS + 0.005)


def _shared_read(cursor: _Cursor, version: int) -> asyncio.Task[_Reading]:
    key = (cursor, version)
    if key not in _recent_reads:
        _recent_reads[key] = asyncio.create_task(asyncio.to_thread(_read, cursor))
        asyncio.get_running_loop().call_later(_TICK_SECONDS / 2, _recent_reads.pop, key)
    return _recent_reads[key]


def _read(cursor: _Cursor) -> _Reading:
    caller, identifier, run, after, points = cursor
    job = caller.job(identifier)
    items = records.history_page(caller.service, job, run, after, points, points)["items"]
    last = items[-1]["generation"] if items else after
    events = _event("history", last, {"items": items}) if items else b""
    events += _event("status", last, *caller.statuses([job]))
    return job, events, cursor._replace(after=last)


def _event(name: str, identifier: int, data: object) -> bytes:
    return b"event: %b\nid: %d\ndata: %b\n\n" % (name.encode(), identifier, to_json(data))
