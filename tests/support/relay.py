"""A gateway in front of the service, as an `Endpoint`'s handler, that can be made to fail."""

import asyncio

from tests.support.api import Api
from tests.support.endpoint import reply


def relay(url, *, refuses=lambda call: False, loses=lambda call: False):
    """A refused request never arrives. A lost one does, but its answer does not come back."""
    api = Api(url)

    async def handle(call):
        if refuses(call):
            return reply(503)
        request = call.request
        headers = {
            name: request.headers[name] for name in ["Idempotency-Key"] if name in request.headers
        }
        answer = await asyncio.to_thread(
            api.request, request.method, request.path_qs, call.body, headers
        )
        return reply(502) if loses(call) else reply(answer.status, answer.data.decode())

    return handle
