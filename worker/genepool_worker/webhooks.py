"""Delivers the outbox's messages, signed as Standard Webhooks describes."""

import asyncio
import base64
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

import aiohttp
import orjson
import structlog
from sqlalchemy import Connection
from standardwebhooks import Webhook as Signer

from genepool.spec.definition import Webhook
from genepool.store import jobs, outbox, secrets
from genepool.store.outbox import Message
from genepool.store.status import lock_job, update_job, with_warnings
from genepool_worker.addresses import AddressRules, is_forbidden
from genepool_worker.outbound import request_headers, request_target, retry_after
from genepool_worker.worker import Worker

TIMEOUT_SECONDS = 10
RETRY_DELAYS = (1, 2, 5, 15, 60, 300, 1800, 7200, 18_000, 36_000, 86_400)

log = structlog.get_logger()


class _Failure(NamedTuple):
    reason: str
    is_final: bool = False
    retry_after: float | None = None


async def deliver(worker: Worker, message: Message, rules: AddressRules) -> None:
    spec = await asyncio.to_thread(worker.read, jobs.load_spec, message.job)
    spec = spec and await asyncio.to_thread(
        worker.read, secrets.reveal, message.job, spec, worker.cipher
    )
    failure: _Failure | None
    if spec and (advice := secrets.advice_on_lost(spec, "webhook")):
        await asyncio.to_thread(
            worker.write, _warn, message.job, f"A webhook had to wait. {advice}."
        )
        failure = _Failure("its secret key is missing")
    else:
        failure = await _post(spec.webhook, message, rules) if spec and spec.webhook else None
    if failure:
        gives_up = failure.is_final or message.attempts > len(RETRY_DELAYS)
        job_id = orjson.loads(message.payload)["data"]["id"]
        log.warning("a webhook failed", job_id=job_id, reason=failure.reason, gives_up=gives_up)
        if not gives_up:
            delay = max(RETRY_DELAYS[message.attempts - 1], failure.retry_after or 0)
            await asyncio.to_thread(worker.write, outbox.postpone, message.id, delay)
            return
    await asyncio.to_thread(worker.write, outbox.discard, message.id)


def _warn(connection: Connection, number: int, warning: str) -> None:
    if job := lock_job(connection, number):
        update_job(connection, job, warnings=with_warnings(job.warnings, [warning]))


async def _post(webhook: Webhook, message: Message, rules: AddressRules) -> _Failure | None:
    now, url = datetime.now(UTC), request_target(webhook.url)
    headers = request_headers(webhook.url, {})
    headers |= {"webhook-id": message.id, "webhook-timestamp": str(int(now.timestamp()))}
    if signatures := [Signer(key).sign(message.id, now, message.payload) for key in _keys(webhook)]:
        headers["webhook-signature"] = " ".join(signatures)
    try:
        async with (
            asyncio.timeout(TIMEOUT_SECONDS),
            rules.session(url) as session,
            session.post(
                url, data=message.payload.encode(), headers=headers, allow_redirects=False
            ) as response,
        ):
            if 200 <= response.status < 300:
                return None
            delay = retry_after(response.headers, longest=RETRY_DELAYS[-1])
            return _Failure(f"status {response.status}", response.status == 410, delay)
    except (aiohttp.ClientError, OSError, ValueError) as error:
        return _Failure(
            "the address is not allowed" if is_forbidden(error) else type(error).__name__
        )


def _keys(webhook: Webhook) -> list[bytes]:
    """Without `whsec_`, a secret's bytes are a key. The standard's libraries decode it even so."""
    keys = [webhook.signing_key()]
    if webhook.secret and not webhook.secret.startswith("whsec_"):
        with suppress(ValueError):
            keys.append(base64.b64decode(webhook.secret + "=="))
    return [key for key in keys if key]
