"""Reads a PostgreSQL URL as libpq does, where SQLAlchemy would not."""

import re
from urllib.parse import unquote

from sqlalchemy import URL, make_url

_PARTS = re.compile(r"(?P<start>[\w+]+://(?:[^:/]*(?::[^@]*)?@)?)(?P<hosts>[^/?]*)(?P<rest>.*)")
_ADDRESS = re.compile(r"\[?(?P<host>(?<=\[)[^]]*|[^:]*)]?(?::(?P<port>\d*))?")
_DEFAULTS = {"connect_timeout": "3", "keepalives_idle": "10", "tcp_user_timeout": "20000"}


def connection_url(text: str) -> URL:
    """The hosts may be several, joined by commas, and one may be a socket's escaped folder."""
    options = dict(_DEFAULTS)
    parts = _PARTS.fullmatch(text)
    if parts and re.search("[,%]", parts["hosts"]):
        hosts, ports = zip(*map(_host_and_port, parts["hosts"].split(",")), strict=True)
        options |= {"host": ",".join(hosts), "port": ",".join(ports)}
        if len(hosts) > 1:
            options["target_session_attrs"] = "read-write"  # never a standby
        text = parts["start"] + parts["rest"]
    url = make_url(text)
    query = {**options, **url.query, "client_encoding": "utf8"}
    return url.set(drivername="postgresql+psycopg", query=query)


def check_encoding(encoding: str | None) -> None:
    """SQL_ASCII keeps whatever bytes it is given, and so holds UTF-8 too."""
    if encoding not in ("UTF8", "SQL_ASCII"):
        raise ValueError(
            f"Its encoding is {encoding}, which cannot hold all text. Make one with"
            " `createdb --encoding UTF8 --template template0`, and restore any dump into that"
        )


def _host_and_port(address: str) -> tuple[str, str]:
    if not (found := _ADDRESS.fullmatch(address)):
        raise ValueError("Its URL has a port that is not a number")
    return unquote(found["host"]), found["port"] or "5432"
