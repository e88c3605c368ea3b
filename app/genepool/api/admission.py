"""Bounds the memory that requests take: large bodies, pages being built, and unread answers."""

import asyncio
import re
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from weakref import WeakValueDictionary

from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from genepool.api.errors import problem
from genepool.settings import ServiceSettings

SMALL_BYTES = 256_000
"""A body or an answer up to this size never waits."""
UNREAD_BYTES = 128_000_000
STREAM_BYTES = 4_000_000
"""The least that a download in pages counts for."""
PATIENCE_SECONDS = 60.0
_BUILDERS, _BUILDERS_FOR_A_JOB = 8, 2
_RETRY = {"Retry-After": "2"}
_RECORDS = re.compile(r"/v1/(?:jobs/([^/]+)/(?:result|history|evaluations|population)|datasets/.+)")


class Budget:
    """A number of bytes that requests share. One request alone may always pass."""

    def __init__(self, size: int) -> None:
        self._size, self._used = size, 0
        self._freed = asyncio.Event()

    def has_room(self, amount: int) -> bool:
        return not self._used or self._used + amount <= self._size

    async def wait_for_room(self, amount: int) -> None:
        while not self.has_room(amount):
            self._freed.clear()
            await self._freed.wait()

    @contextmanager
    def spending(self, amount: int) -> Iterator[None]:
        self._used += amount
        try:
            yield
        finally:
            self._used -= amount
            self._freed.set()


class AdmissionMiddleware:
    def __init__(self, app: ASGIApp, settings: ServiceSettings) -> None:
        self._app, self._settings = app, settings
        self._uploads = Budget(settings.max_dataset_bytes)
        self._bodies = Budget(settings.max_body_bytes)
        self._unread = Budget(UNREAD_BYTES)
        self._builders = asyncio.Semaphore(_BUILDERS)
        self._builders_by_job = WeakValueDictionary[str | None, asyncio.Semaphore]()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        method = scope.get("method")
        if method in ("POST", "PUT"):
            async with AsyncExitStack() as held:
                await self._app(scope, self._metered(scope, receive, held), send)
        elif method == "GET" and (records := _RECORDS.fullmatch(scope["path"])):
            with suppress(_AbandonedError):
                await self._download(scope, receive, send, records[1])
        else:
            await self._app(scope, receive, send)

    def _metered(self, scope: Scope, receive: Receive, held: AsyncExitStack) -> Receive:
        """Return a `receive` that reads a large body only once there is room for all of it."""
        received, is_admitted, is_complete = 0, False, False

        async def receive_in_turn() -> Message:
            nonlocal received, is_admitted, is_complete
            if received > SMALL_BYTES and not (is_admitted or is_complete):
                await self._admit(scope, held)
                is_admitted = True
            try:
                is_awaited = is_admitted and not is_complete
                async with asyncio.timeout(PATIENCE_SECONDS if is_awaited else None):
                    message = await receive()
            except TimeoutError:
                raise HTTPException(408, "The body stopped arriving") from None
            received += len(message.get("body", b""))
            is_complete = not message.get("more_body")
            return message

        return receive_in_turn

    async def _admit(self, scope: Scope, held: AsyncExitStack) -> None:
        budget, largest = self._bodies, self._settings.max_body_bytes
        if scope["path"] == "/v1/datasets":
            budget, largest = self._uploads, self._settings.max_dataset_bytes
        size = int(dict(scope["headers"]).get(b"content-length", largest))
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                await budget.wait_for_room(size)
        except TimeoutError:
            detail = f"Large requests are read {largest} bytes at a time. Try again"
            raise HTTPException(429, detail, _RETRY) from None
        held.enter_context(budget.spending(size))

    @asynccontextmanager
    async def _building(self, job: str | None) -> AsyncIterator[None]:
        own = self._builders_by_job.setdefault(job, asyncio.Semaphore(_BUILDERS_FOR_A_JOB))
        async with own, self._builders:
            yield

    async def _download(self, scope: Scope, receive: Receive, send: Send, job: str | None) -> None:
        """Build a few answers at a time, and refuse a large one while too much lies unread."""
        start: Message | None = None

        async def send_in_turn(message: Message) -> None:
            nonlocal start
            if message["type"] == "http.response.start":
                start = message
                return
            await building.aclose()
            size, goes_on = len(message.get("body", b"")), message.get("more_body", False)
            reserved = STREAM_BYTES * goes_on
            if start:
                if (goes_on or size > SMALL_BYTES) and not self._unread.has_room(size + reserved):
                    detail = f"Downloads under way are at their limit of {UNREAD_BYTES} bytes"
                    await problem(429, detail, headers=_RETRY)(scope, receive, send)
                    raise _AbandonedError
                held.enter_context(self._unread.spending(reserved))
                await send(start)
                start = None
            with self._unread.spending(max(size - reserved, 0)):
                await _send_in_pieces(send, message.get("body", b""), goes_on)
            if goes_on:
                await building.enter_async_context(self._building(job))

        async with AsyncExitStack() as held, AsyncExitStack() as building:
            await building.enter_async_context(self._building(job))
            await self._app(scope, receive, send_in_turn)


class _AbandonedError(Exception):
    """Ends an answer that the application has begun to give."""


async def _send_in_pieces(send: Send, body: bytes, goes_on: bool) -> None:
    """The server takes a piece of any size at once, and the next only when that has been read."""
    for offset in range(0, len(body) or 1, SMALL_BYTES):
        end = offset + SMALL_BYTES
        piece = {"body": body[offset:end], "more_body": goes_on or end < len(body)}
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                await send({"type": "http.response.body", **piece})
        except TimeoutError:
            raise _AbandonedError from None
