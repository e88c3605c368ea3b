"""A user's fitness endpoint on loopback, whose behaviour a test writes as a function."""

import asyncio
import inspect
import json
import threading
import time
from dataclasses import dataclass, field

from aiohttp import web

from tests.support.servers import free_port


@dataclass
class Call:
    request: web.Request
    body: object
    at: float = field(default_factory=time.monotonic)

    @property
    def x(self):
        return self.body["x"]


def reply(status, body="", **headers):
    headers = {name.replace("_", "-"): str(value) for name, value in headers.items()}
    return web.Response(status=status, text=body, headers=headers)


class Endpoint:
    """`handler(call)` may be a coroutine function. It returns a JSON value or a `reply`."""

    def __init__(self, handler, tls=None):
        self.handler, self._tls = handler, tls
        self.calls = []
        self.in_flight = self.most_in_flight = 0
        self.port = free_port()
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}/score"
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self.start()

    def start(self):
        async def listen():
            self._runner = web.ServerRunner(web.Server(self._handle), shutdown_timeout=0.05)
            await self._runner.setup()
            await web.TCPSite(self._runner, "127.0.0.1", self.port, ssl_context=self._tls).start()

        asyncio.run_coroutine_threadsafe(listen(), self._loop).result()

    def stop(self):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()

    def close(self):
        self.stop()
        self._loop.call_soon_threadsafe(self._loop.stop)

    async def _handle(self, request):
        call = Call(request, json.loads(await request.read() or "null"))
        self.calls.append(call)
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            answer = self.handler(call)
            answer = await answer if inspect.isawaitable(answer) else answer
        finally:
            self.in_flight -= 1
        return answer if isinstance(answer, web.StreamResponse) else web.json_response(answer)
