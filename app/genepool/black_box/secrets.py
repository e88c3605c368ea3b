"""Field types whose values are masked in every dump, unless it asks to reveal them."""

import base64
import html
import json
import re
from typing import Annotated, Any
from urllib.parse import quote, quote_plus

from pydantic import AfterValidator, Field, PlainSerializer, SerializationInfo, ValidationInfo
from yarl import URL

MASK = "********"
REVEAL = "reveal"
"""The serialization context under which secrets are written out."""
STORED = "stored"
"""The validation context under which masks are accepted."""

_SHORTEST_SECRET = 4  # masking every "1" of a reply would hide nothing and garble it
_MANAGED_HEADERS = {"host", "content-length", "transfer-encoding", "connection", "idempotency-key"}


def _refuse_mask(value: str, info: ValidationInfo) -> str:
    if MASK in value and info.context != STORED:
        raise ValueError("This is a masked value. Send the real one")
    return value


def _check_url(text: str) -> str:
    try:
        url = URL(text)
        usable = url.scheme in ("http", "https") and url.host and url.port
    except (ValueError, IndexError):
        usable = False
    if not usable or re.search(r"\s", text):
        raise ValueError("Expected an http or https URL")
    return text


def _check_headers(headers: dict[str, str]) -> dict[str, str]:
    for name, value in headers.items():
        if not re.fullmatch(r"[-!#$%&'*+.^_`|~0-9A-Za-z]+", name):
            # Not quoted, since it may be a whole line with its value.
            raise ValueError("A header's name cannot be empty, or hold a colon, space or the like")
        if name.lower() in _MANAGED_HEADERS:
            raise ValueError(f"The header {name} is set by the service")
        if not re.fullmatch(r"[\t -~]*", value):
            raise ValueError(f"The value of {name} must be one line of ASCII")
    return headers


def mask_url(text: str) -> str:
    url = URL(text)
    if not (url.user or url.password or url.query):
        return text
    if url.user or url.password:
        url = url.with_user(MASK).with_password(None)
    return str(
        url.with_query([(name, MASK) if value else (MASK, "") for name, value in url.query.items()])
    )


def is_same_address(first: str, second: str) -> bool:
    """Whether two URLs differ in nothing but their secrets."""
    return len({(str(url.origin()), url.raw_path) for url in (URL(first), URL(second))}) == 1


def basic_credentials(url: URL) -> str:
    return base64.b64encode(f"{url.user or ''}:{url.password or ''}".encode()).decode()


class Redactor:
    """Masks a request's secrets, in the forms in which an endpoint might echo them."""

    def __init__(self, url: str, headers: dict[str, str]) -> None:
        parts = URL(url)
        found = [parts.user, parts.password, parts.raw_user, parts.raw_password]
        found += [value or name for name, value in parts.query.items()]
        found += [pair.partition("=")[2] for pair in parts.raw_query_string.split("&")]
        if parts.user or parts.password:
            found.append(basic_credentials(parts))
        for value in headers.values():
            found += [value, value.rpartition(" ")[2]]  # a token may come back without its scheme
        secrets = {secret for secret in found if secret and len(secret) >= _SHORTEST_SECRET}
        # Twice, because a gateway may quote an answer that already quotes the request.
        self._forms = sorted(_escaped(_escaped(secrets)), key=len, reverse=True)

    def clean(self, text: str) -> str:
        for form in self._forms:
            text = text.replace(form, MASK)
        return text

    def clean_json(self, value: Any) -> Any:
        if not self._forms:
            return value
        if isinstance(value, dict):
            return {self.clean(key): self.clean_json(each) for key, each in value.items()}
        if isinstance(value, list):
            return [self.clean_json(each) for each in value]
        return self.clean(value) if isinstance(value, str) else value


def _escaped(texts: set[str]) -> set[str]:
    forms = set(texts)
    for text in texts:
        in_json = json.dumps(text)[1:-1]
        forms |= {in_json, in_json.replace("/", "\\/"), html.escape(text)}
        forms |= {quote(text, safe=""), quote_plus(text)}
    return forms


def _dump_text(value: str, info: SerializationInfo) -> str:
    return value if info.context == REVEAL else MASK


def _dump_url(value: str, info: SerializationInfo) -> str:
    return value if info.context == REVEAL else mask_url(value)


SecretText = Annotated[
    str, Field(max_length=8192), AfterValidator(_refuse_mask), PlainSerializer(_dump_text)
]
SecretUrl = Annotated[
    str,
    Field(max_length=8192),
    AfterValidator(_refuse_mask),
    AfterValidator(_check_url),
    PlainSerializer(_dump_url),
]
SecretHeaders = Annotated[
    dict[str, SecretText], Field(max_length=50), AfterValidator(_check_headers)
]
