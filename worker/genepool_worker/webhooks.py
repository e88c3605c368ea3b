"""Delivers the outbox's messages, signed as Standard Webhooks describes."""

import asyncio
from datetime import UTC, datetime

import aiohttp
import orjson
import structlog
from standardwebhooks import Webhook as Signer
from yarl import URL

from genepool.spec.definition import Webhook
from genepool.store import jobs, outbox
from genepool.store.outbox import Message
from genepool_worker.addresses import AddressRules, is_forbidden
from genepool_worker.evaluators.endpoint import request_headers
from genepool_worker.worker import Worker

TIMEOUT_SECONDS = 10
RETRY_DELAYS = (1, 2, 5, 15, 60, 300, 1800, 7200, 18_000, 36_000, 86_400)

log = structlog.get_logger()


async def deliver(worker: Worker, message: Message, rules: AddressRules) -> None:
    spec = await asyncio.to_thread(worker.read, jobs.load_spec, message.job)
    trouble = await _post(spec.webhook, message, rules) if spec and spec.webhook else None
    gives_up = message.attempts > len(RETRY_DELAYS)
    if trouble:
        job_id = orjson.loads(message.payload)["data"]["id"]
        log.warning("a webhook failed", job_id=job_id, reason=trouble, gives_up=gives_up)
    if trouble and not gives_up:
        delay = RETRY_DELAYS[message.attempts - 1]
        await asyncio.to_thread(worker.write, outbox.postpone, message.id, delay)
    else:
        await asyncio.to_thread(worker.write, outbox.discard, message.id)


async def _post(webhook: Webhook, message: Message, rules: AddressRules) -> str | None:
    """Return what went wrong, if anything did."""
    now, url = datetime.now(UTC), URL(webhook.url)
    headers = request_headers(url, {})
    headers |= {"webhook-id": message.id, "webhook-timestamp": str(int(now.timestamp()))}
    if key := webhook.signing_key():
        headers["webhook-signature"] = Signer(key).sign(message.id, now, message.payload)
    try:
        async with (
            asyncio.timeout(TIMEOUT_SECONDS),
            rules.session(url) as session,
            session.post(
                url.with_user(None),
                data=message.payload.encode(),
                headers=headers,
                allow_redirects=False,
            ) as response,
        ):
            return None if 200 <= response.status < 300 else f"status {response.status}"
    except (aiohttp.ClientError, OSError, ValueError) as error:
        return "the address is not allowed" if is_forbidden(error) else type(error).__name__
