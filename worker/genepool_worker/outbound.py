"""What fitness calls and webhooks share of HTTP (RFC 9110)."""

import email.utils
import re
import time
from collections.abc import Mapping
from urllib.parse import quote, urlsplit

from yarl import URL

from genepool.black_box.secrets import basic_credentials

_ALLOWED_IN_A_URL = "%/:?[]@!$&'()*+,;="
_STRAY_PERCENT = re.compile("%(?![0-9A-Fa-f]{2})")


def request_target(url: str) -> URL:
    """Return the URL without its credentials, and with its path and query as they were written.

    yarl would normalize them, as by turning `%2F` into `/`, which breaks a signature.
    """
    parts = urlsplit(url)
    rest = _STRAY_PERCENT.sub("%25", parts.path + (f"?{parts.query}" if parts.query else ""))
    escaped = quote(rest, safe=_ALLOWED_IN_A_URL, errors="surrogateescape")
    return URL(f"{URL(url).origin()}{escaped}", encoded=True)


def request_headers(url: str, given: dict[str, str]) -> dict[str, str]:
    headers, parts = {"Content-Type": "application/json", "Accept": "application/json"}, URL(url)
    if parts.user or parts.password:
        headers["Authorization"] = f"Basic {basic_credentials(parts)}"
    return headers | {name.title(): value for name, value in given.items()}


def retry_after(headers: Mapping[str, str], longest: float = 3600) -> float | None:
    """Return the seconds that `Retry-After` asks for, as a number or as a date."""
    value = headers.get("Retry-After", "").strip()
    try:
        seconds = float(value)
    except ValueError:
        try:
            date = email.utils.parsedate_tz(value)
            seconds = email.utils.mktime_tz(date) - time.time() if date else 0
        except (ValueError, OverflowError):
            return None
    return min(seconds, longest) if seconds > 0 else None
