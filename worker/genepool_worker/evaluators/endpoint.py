"""Makes one call to a user's endpoint, and names what went wrong with it."""

import asyncio
import hashlib
import time
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, Protocol
from urllib.parse import urljoin

import aiohttp
from pydantic_core import from_json
from yarl import URL

from genepool.black_box.replies import MissingFitnessError, Reply
from genepool.black_box.settings import Http
from genepool.store.leases import Lease
from genepool.store.ledger import candidate_id
from genepool_worker.addresses import AddressRules, is_forbidden
from genepool_worker.evaluators.messages import Messages, UnreadableReplyError
from genepool_worker.outbound import request_headers, request_target, retry_after

MAX_REPLY_BYTES = 8_000_000
_MOST_REDIRECTS = 5
_LEAST_PATIENCE_SECONDS = 3600
"""How long a request that the endpoint still works on is waited for, if its timeout is less."""


class Trouble(Enum):
    FORBIDDEN = auto()  # the address rules refuse the endpoint
    CREDENTIALS = auto()  # 401 or 403
    MISDIRECTED = auto()  # a redirect, a 404 and the like, or an unreadable reply
    SUSPECT = auto()  # a 400 or no fitness: the candidate's fault, or the set-up's
    UNSCORABLE = auto()  # 422
    THROTTLED = auto()  # 429
    CRASHED = auto()  # any 5xx but 503
    UNAVAILABLE = auto()  # 503, or a 409
    UNREACHABLE = auto()  # no connection
    CUT = auto()  # a timeout or a broken connection, after which the call may have cost


_BY_STATUS = {
    400: Trouble.SUSPECT,
    401: Trouble.CREDENTIALS,
    403: Trouble.CREDENTIALS,
    408: Trouble.CUT,
    409: Trouble.UNAVAILABLE,
    422: Trouble.UNSCORABLE,
    429: Trouble.THROTTLED,
    503: Trouble.UNAVAILABLE,
}


class CallError(Exception):
    def __init__(self, trouble: Trouble, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.trouble = trouble
        self.retry_after = retry_after


@dataclass(eq=False)
class Call:
    """Candidates that travel together, as JSON text by number."""

    candidates: dict[int, bytes]
    poll_url: str | None = None
    failures: float = 0
    first_failed_at: float | None = None
    error: CallError | None = None
    may_be_running: bool = False
    """Whether the endpoint may still work on an earlier attempt."""

    def halves(self) -> list["Call"]:
        items, middle = list(self.candidates.items()), len(self.candidates) // 2
        return [Call(dict(items[:middle])), Call(dict(items[middle:]))]


class CallRecord(Protocol):
    """Stores what a slow call says before its end."""

    async def remember_poll_url(self, call: Call) -> None: ...

    async def report_step(self, call: Call, step: float, score: float) -> Reply | None:
        """Return the candidate's result if it is not worth finishing."""


@dataclass(frozen=True, slots=True)
class _Response:
    method: str
    url: URL
    status: int
    headers: Any
    body: bytes


class Endpoint:
    def __init__(self, settings: Http, lease: Lease, objectives: int, rules: AddressRules) -> None:
        self._job_id, self._position = lease.job.id, lease.position
        self._messages = Messages(settings, self._job_id, objectives)
        self._body_digest, self._key_suffix = settings.body_digest(), ""
        self._had_another_owner = lease.token > 1
        self._url = request_target(settings.url)
        self._headers = request_headers(settings.url, settings.headers)
        self._patience = max(settings.timeout_seconds, _LEAST_PATIENCE_SECONDS)
        self._timeout = aiohttp.ClientTimeout(total=settings.timeout_seconds)
        self.session = rules.session(self._url)

    def renew_keys(self, first_body: str | None) -> None:
        """An `Idempotency-Key` stands for one body, so a changed template needs other keys."""
        if first_body not in (None, self._body_digest):
            self._key_suffix = f"-{self._body_digest}"

    async def score(self, call: Call, record: CallRecord) -> list[Reply]:
        """Post the candidates, or go on polling for them."""
        ids = [candidate_id(self._position, number) for number in call.candidates]
        response = await (self._poll(call) if call.poll_url else self._post(call, ids))
        waiting_since, reported = time.monotonic(), None
        while response.status == 202:
            if (location := self._location(response)) != call.poll_url:
                call.poll_url = location
                await record.remember_poll_url(call)
            if (progress := self._messages.progress(response.body)) and progress != reported:
                reported = progress
                if pruned := await record.report_step(call, *progress):
                    with suppress(CallError):  # at worst the endpoint finishes it for nothing
                        url = URL(location, encoded=True)
                        await self._request("DELETE", url, self._headers, None)
                    return [pruned]
            await _pause(response, waiting_since)
            response = await self._poll(call)
            call.failures = 0 if response.status == 202 else call.failures
        if call.poll_url and response.status in (404, 410):
            call.poll_url = None
            await record.remember_poll_url(call)
            raise self._error(Trouble.CUT, "the evaluation that it had accepted is gone", response)
        return self._read(response, ids)

    async def _post(self, call: Call, ids: list[str]) -> _Response:
        name = ids[0] if len(ids) == 1 else hashlib.sha256(",".join(ids).encode()).hexdigest()[:20]
        body = self._messages.request(dict(zip(ids, call.candidates.values(), strict=True)))
        headers = self._headers | {"Idempotency-Key": f"{self._job_id}-{name}{self._key_suffix}"}
        may_be_running, waiting_since = self._may_be_running(call), time.monotonic()
        response = await self._request("POST", self._url, headers, body)
        # In the IETF's Idempotency-Key draft, a 409 says that the first request still runs.
        while response.status == 409 and may_be_running:
            if time.monotonic() > waiting_since + self._patience:
                raise self._error(Trouble.CUT, "the first request has not ended", response)
            await _pause(response, waiting_since)
            response = await self._request("POST", self._url, headers, body)
        return await self._see_other(response)

    def _may_be_running(self, call: Call) -> bool:
        if call.error and call.error.trouble in (Trouble.CUT, Trouble.CRASHED):
            call.may_be_running = True  # a gateway's timeout is a 504
        return call.may_be_running or self._had_another_owner

    async def _poll(self, call: Call) -> _Response:
        return await self._see_other(await self._get(call.poll_url or ""))

    async def _see_other(self, response: _Response) -> _Response:
        """Follow a 303 to the result."""
        for _ in range(_MOST_REDIRECTS):
            if response.status == 303:
                response = await self._get(self._location(response))
        return response

    async def _get(self, url: str) -> _Response:
        return await self._request("GET", URL(url, encoded=True), self._headers, None)

    async def _request(
        self, method: str, url: URL, headers: dict[str, str], body: bytes | None
    ) -> _Response:
        try:
            async with self.session.request(
                method,
                url,
                data=body,
                headers=headers,
                timeout=self._timeout,
                allow_redirects=False,
            ) as response:
                content = bytearray()
                async for chunk in response.content.iter_any():
                    content += chunk
                    if len(content) > MAX_REPLY_BYTES:
                        limit = f"The reply is larger than the limit of {MAX_REPLY_BYTES} bytes"
                        raise CallError(Trouble.MISDIRECTED, limit)
                return _Response(method, url, response.status, response.headers, bytes(content))
        except aiohttp.ClientConnectorError as error:
            if is_forbidden(error):
                rule = "Workers call only public addresses and those in GENEPOOL_ALLOWED_TARGETS"
                raise CallError(
                    Trouble.FORBIDDEN, f"The address of {url.host} is not allowed. {rule}"
                ) from None
            cause = getattr(error, "certificate_error", None) or error.os_error
            raise CallError(Trouble.UNREACHABLE, f"No connection to {url.host}: {cause}") from None
        except TimeoutError:
            raise CallError(
                Trouble.CUT, f"The call timed out after {self._timeout.total:g} s"
            ) from None
        except (aiohttp.ClientError, OSError) as error:
            # The error's text can quote the URL.
            raise CallError(Trouble.CUT, f"The connection broke ({type(error).__name__})") from None

    def _location(self, response: _Response) -> str:
        if "Location" not in response.headers and response.method == "GET":
            return str(response.url)
        try:
            location = request_target(urljoin(str(response.url), response.headers["Location"]))
            if location.origin() == self._url.origin():
                return str(location)
        except (KeyError, ValueError):
            pass
        raise self._error(Trouble.MISDIRECTED, "it needs a Location on the same origin", response)

    def _read(self, response: _Response, ids: list[str]) -> list[Reply]:
        status = response.status
        if not 200 <= status < 300:
            otherwise = Trouble.CRASHED if status >= 500 else Trouble.MISDIRECTED
            remark = "redirects are not followed" if 300 <= status < 400 else ""
            raise self._error(_BY_STATUS.get(status, otherwise), remark, response)
        try:
            answer = from_json(response.body.decode("utf-8-sig"))
        except ValueError:
            raise self._error(Trouble.MISDIRECTED, "it is not JSON", response) from None
        try:
            return self._messages.replies(answer, ids)
        except UnreadableReplyError as error:
            raise self._error(Trouble.MISDIRECTED, str(error), response) from None
        except MissingFitnessError as error:
            raise self._error(Trouble.SUSPECT, str(error), response) from None

    def _error(self, trouble: Trouble, remark: str, response: _Response) -> CallError:
        start = self._messages.redactor.clean(response.body[:20_000].decode(errors="replace"))[:300]
        summary = f"The endpoint answered {response.status}" + (f", but {remark}" if remark else "")
        return CallError(
            trouble, f"{summary}: {start}".replace("\0", "\ufffd"), retry_after(response.headers)
        )


async def _pause(response: _Response, waiting_since: float) -> None:
    gradual = min(0.05 + (time.monotonic() - waiting_since) / 5, 10)
    await asyncio.sleep(max(retry_after(response.headers) or gradual, 0.05))
