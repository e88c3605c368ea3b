"""Requests to the service, with retries."""

import json
import logging
from collections.abc import Iterator, KeysView, Mapping, ValuesView
from contextlib import contextmanager
from numbers import Number
from typing import Any, TypeVar
from urllib.parse import urlencode

import urllib3
from pydantic import BaseModel, TypeAdapter, ValidationError

from genepool.answers import Page, Problem
from genepool.client.errors import ApiError, GenepoolError, UnavailableError

Model = TypeVar("Model", bound=BaseModel)

_OUTAGES = (502, 503, 504)
_TIMEOUT = urllib3.Timeout(connect=10, read=120)  # the service holds a request for 60 s at most
_MOST_CONNECTIONS = 1024
_OBJECT = TypeAdapter(dict[str, Any])

log = logging.getLogger("genepool.client")


class Transport:
    """Any request may be repeated: a submission has a key, and the first score told wins."""

    def __init__(self, url: str, api_key: str | None, retries: int) -> None:
        if not url.startswith(("http://", "https://")):
            raise GenepoolError(f"The service's URL must start with http:// or https://: {url}")
        self.url = url.rstrip("/")
        self._headers = {"Authorization": f"Bearer {api_key.strip()}"} if api_key else {}
        # A 429 is retried too if it has a Retry-After, which one for a full quota has not.
        self._retry = urllib3.Retry(
            total=retries,
            allowed_methods=None,
            status_forcelist=_OUTAGES,
            raise_on_status=False,
            backoff_factor=0.25,
            backoff_jitter=0.1,
            backoff_max=10,
        )
        self._pool = urllib3.PoolManager(maxsize=_MOST_CONNECTIONS, timeout=_TIMEOUT)

    def close(self) -> None:
        self._pool.clear()

    def send(
        self,
        method: str,
        path: str,
        body: Any = None,
        *,
        query: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
        stream: bool = False,
    ) -> urllib3.BaseHTTPResponse:
        """Return a successful response. The body is a file's bytes, or a value to send as JSON."""
        given = {name: value for name, value in (query or {}).items() if value is not None}
        is_json = not (body is None or isinstance(body, bytes))
        kind = {"Content-Type": "application/json" if is_json else "application/octet-stream"}
        with self._reaching():
            response = self._pool.request(
                method,
                self.url + path + (f"?{urlencode(given, doseq=True)}" if given else ""),
                body=to_json(body) if is_json else body,
                headers={**self._headers, **({} if body is None else kind), **(headers or {})},
                retries=self._retry,
                redirect=False,
                preload_content=not stream,
            )
            if response.status >= 300:
                raise self._refusal(response)
        return response

    def call(
        self, answer: type[Model], method: str, path: str, body: Any = None, **options: Any
    ) -> Model:
        response = self.send(method, path, body, **options)
        with self._reading():
            return answer.model_validate_json(response.data)

    def document(self, method: str, path: str, body: Any = None) -> dict[str, Any]:
        response = self.send(method, path, body)
        with self._reading():
            return _OBJECT.validate_json(response.data)

    def items(self, page_of: type[Page[Model]], path: str, **query: Any) -> Iterator[Model]:
        while True:
            page = self.call(page_of, "GET", path, query=query)
            yield from page.items
            if page.next is None:
                return
            query["after"] = page.next

    def chunks(self, path: str, **query: Any) -> Iterator[bytes]:
        with self.send("GET", path, query=query, stream=True) as response, self._reaching():
            yield from response.stream()

    def _refusal(self, response: urllib3.BaseHTTPResponse) -> GenepoolError:
        try:
            problem = Problem.model_validate_json(response.data)
            error = ApiError(response.status, problem.detail, problem.errors)
        except ValidationError:
            error = ApiError(response.status, f"{self.url} answered: {response.reason}")
        is_passing = response.status in _OUTAGES or "Retry-After" in response.headers
        return UnavailableError(str(error)) if is_passing else error

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except urllib3.exceptions.HTTPError as error:
            reason = getattr(error, "reason", error)
            raise UnavailableError(
                f"Cannot reach Genepool at {self.url}: {reason.__cause__ or reason}"
            ) from None

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except ValidationError as error:
            raise GenepoolError(f"The answer from {self.url} is not Genepool's") from error


def to_json(value: Any) -> bytes:
    return json.dumps(value, default=_plain).encode()


def _plain(value: Any) -> Any:
    """Turn what `json` does not know into what it does. Arrays are known by their method."""
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json")
    if hasattr(value, "tolist") and type(plain := value.tolist()) is not type(value):
        return plain
    if isinstance(value, Number) and hasattr(value, "__float__"):
        return float(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, range | Iterator | KeysView | ValuesView):
        return list(value)
    raise TypeError(f"A {type(value).__name__} cannot be sent as JSON")
